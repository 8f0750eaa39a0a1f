/** The module `handlebars`: its runtime, with a `compile` that asks the worker. No compiler is in the guest's reach. */
import runtime, { type Environment, type Template } from 'untyped/handlebars/lib/handlebars.runtime.js';

type Options = Record<string, unknown>;

function keyOf(method: string, template: unknown, options: Options): string {
  if (typeof template !== 'string') {
    throw new runtime.Exception(`You must pass a string to Handlebars.${method}. You passed ${template}`);
  }
  const switches = Object.keys(options).filter((name) => options[name]);
  if (!('data' in options)) switches.push('data');
  const helpers = Object.entries(options.knownHelpers ?? {}).map(
    ([name, known]) => `${JSON.stringify(name)}:${!!known}`,
  );
  // Written out, since a script may have given arrays a `toJSON`.
  return `[[${switches.map((name) => JSON.stringify(name))}],{${helpers}}]\n${template}`;
}

function compile(environment: Environment, template: unknown, options: Options): Template {
  const key = keyOf('compile', template, options);
  let compiled: Template | undefined;
  // As in Handlebars, a template is compiled when first used, and its options apply to the partials that it calls.
  const ready = (): Template => {
    compiled ??= environment.template({ ...libraryHost.load<object>('handlebars', key), compilerOptions: options });
    return compiled;
  };
  function render(this: unknown, context: unknown, runtimeOptions: unknown): unknown {
    return ready().call(this, context, runtimeOptions);
  }
  render._setup = (...args: unknown[]): unknown => ready()._setup(...args);
  render._child = (...args: unknown[]): unknown => ready()._child(...args);
  return render;
}

const ask = (method: string, template: unknown, options?: Options): string =>
  libraryHost.call('template-data', method, keyOf(method, template, { ...options }));

const createRuntime = runtime.create;

function withCompiler(environment: Environment): Environment {
  return Object.assign(environment, {
    compile: (template: unknown, options?: Options) => compile(environment, template, { ...options }),
    precompile: (template: unknown, options?: Options) => ask('precompile', template, options),
    parse: (template: unknown, options?: Options) => JSON.parse(ask('parse', template, options)),
  });
}

runtime.create = () => withCompiler(createRuntime());

export default withCompiler(runtime);
