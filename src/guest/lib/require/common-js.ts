/** A CommonJS or built-in module. To `import`, its properties are the named exports, and it is itself the default. */
import { emptyNamespace, fill, type Module } from './module.js';

interface ModuleObject {
  id: string;
  exports: unknown;
}

/** Its exports are getters, as esbuild writes them, so they follow the module and cannot be assigned. */
function isBundled(exports: Record<string, unknown>): boolean {
  return exports.__esModule === true && Object.getOwnPropertyDescriptor(exports, 'default')?.get !== undefined;
}

export function commonJs(id: string, run: (record: ModuleObject) => void): Module {
  let record: ModuleObject | undefined;
  let namespace: object | undefined;
  const properties = (): Record<string, unknown> => Object(record?.exports);

  /** One that was compiled from an ES module keeps the default that it had. */
  const main = (): unknown =>
    properties().__esModule && 'default' in properties() ? properties().default : record?.exports;

  const module: Module = {
    link() {},
    evaluate() {
      if (record) return;
      record = { id, exports: {} };
      try {
        run(record);
      } catch (thrown) {
        // As in Node, the next `require` tries again.
        record = undefined;
        throw thrown;
      }
      if (namespace) fill(namespace, module);
    },
    exports: () => record?.exports,
    namespace() {
      // What a bundler made of an ES module is a namespace already, and to copy hundreds of names would slow each run.
      if (!namespace && isBundled(properties())) return properties();
      if (!namespace) {
        namespace = emptyNamespace();
        fill(namespace, module);
      }
      return namespace;
    },
    names: () => ['default', ...Object.getOwnPropertyNames(properties())],
    reader(name) {
      if (name === 'default') return main;
      const descriptor = Object.getOwnPropertyDescriptor(properties(), name);
      // A bundled ES module's namespace may be a proxy, which is slow for a loop to read through.
      if (descriptor?.get && !descriptor.configurable) return descriptor.get.bind(properties());
      return descriptor && (() => properties()[name]);
    },
  };
  return module;
}
