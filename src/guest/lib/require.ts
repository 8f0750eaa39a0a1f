/** `require` and `import`, over the `modules` option and then the built-in modules. */
import { builtInModules } from '../built-in-modules.js';

type Exports = Record<string, unknown>;

const builtIn = builtInModules(kernel.miniapps);
const loaded = new Map<string, { exports: unknown }>();
const namespaces = new Map<unknown, Exports>();

/** `./b` from the module `pkg/a` is `pkg/b`. */
function relativeTo(parent: string, name: string): string {
  const parts = parent.split('/').slice(0, -1);
  for (const part of name.split('/')) {
    if (part === '..') parts.pop();
    else if (part !== '.' && part !== '') parts.push(part);
  }
  return parts.join('/');
}

function namesFor(name: string, parent: string): string[] {
  if (!/^\.\.?(\/|$)/.test(name)) return [name];
  const path = relativeTo(parent, name);
  const spellings = [path, `${path}.js`, `${path}/index.js`];
  return [...spellings, ...spellings.map((spelling) => `./${spelling}`)];
}

function load(name: unknown, parent: string): unknown {
  if (typeof name !== 'string') throw new TypeError('The name of a module must be a string');
  for (const id of namesFor(name, parent)) {
    const known = loaded.get(id);
    if (known) return known.exports;
    const evaluate = kernel.module(id);
    if (!evaluate) continue;
    const module = { id, exports: {} };
    loaded.set(id, module);
    try {
      Reflect.apply(evaluate, module.exports, [module.exports, (inner: unknown) => load(inner, id), module]);
    } catch (thrown) {
      loaded.delete(id);
      throw thrown;
    }
    return module.exports;
  }
  const library = builtIn.get(name);
  if (library) return kernel.library<{ default: unknown }>(library).default;
  throw Object.assign(new Error(`Cannot find module '${name}'`), { code: 'MODULE_NOT_FOUND' });
}

const requireModule = (name: unknown): unknown => load(name, '');

export { requireModule as require };

/** A CommonJS module is the default export, and its properties are the named ones. */
export function importModule(name: string, names: string[] = [], parent = ''): Exports {
  const exports = load(name, parent) as Exports | undefined;
  const isEsModule = exports?.__esModule === true;
  const namespace: Exports = isEsModule ? exports : (namespaces.get(exports) ?? namespaceOf(exports));
  const missing = names.find((wanted) => !(wanted in namespace));
  if (missing) throw new SyntaxError(`The requested module '${name}' does not provide an export named '${missing}'`);
  return namespace;
}

function namespaceOf(exports: unknown): Exports {
  const namespace: Exports = Object.create(null);
  const source = Object(exports) as Exports;
  for (const key of Object.getOwnPropertyNames(source)) {
    Object.defineProperty(namespace, key, { get: () => source[key], enumerable: true, configurable: true });
  }
  Object.defineProperty(namespace, 'default', { value: exports, enumerable: true });
  namespaces.set(exports, namespace);
  return namespace;
}
