/** What the two kinds of module have in common. */
import type { Binding } from '../../../protocol/modules.js';

export type Reader = () => unknown;

export interface Module {
  /** Finds all that it imports, and what those import, and evaluates none of it. */
  link(): void;
  /** Does nothing if it has begun already. */
  evaluate(): void;
  /** What `require` gives. */
  exports(): unknown;
  /** What `import *` gives: always the same object, which has all its names once the module is evaluated. */
  namespace(): object;
  /** `seen` are the modules that have been asked, since `export *` can go round in a circle. */
  names(seen: Set<Module>): string[];
  reader(name: string, seen: Set<Module>): Reader | undefined;
}

export function readerOf(module: Module, requestedAs: string, name: string): Reader {
  const read = module.reader(name, new Set());
  if (read) return read;
  throw new SyntaxError(`The requested module '${requestedAs}' does not provide an export named '${name}'`);
}

const BINDING = {
  get value(): unknown {
    return (this as Binding).get();
  },
  set value(_value: unknown) {
    throw new TypeError('Assignment to constant variable.');
  },
};

export const bind = (get: Reader): Binding => ({ __proto__: BINDING, get }) as unknown as Binding;

export const emptyNamespace = (): object => Object.create(null, { [Symbol.toStringTag]: { value: 'Module' } });

/** Gives the namespace the module's names as they now stand, in order. */
export function fill(namespace: object, module: Module): void {
  for (const name of [...new Set(module.names(new Set()))].sort()) {
    Reflect.deleteProperty(namespace, name);
    const get = module.reader(name, new Set());
    if (get) Object.defineProperty(namespace, name, { get, enumerable: true, configurable: true });
  }
}
