/** What the worker's compiler writes, and what the guest runtime gives that code to call. */
import type { Binding, CommonJsModule, EsModule, ModuleScope, PackageFile } from './modules.js';
import type { Positions } from './place.js';

/** A syntax error. Line and column count from 1. */
export interface Fault {
  message: string;
  line: number;
  column: number;
}

/** What compiled code calls its Scope. */
export const SCOPE = '$gb';

/** The link between a snippet that is compiled to a function and the runtime. */
export interface Scope {
  /** Set when the code reaches its end without a `return`. */
  end?: { completion: unknown };
  /** Present after `export default`. */
  default?: unknown;
  /** What the code assigned to `module.exports`, or the function expression that is its last statement. */
  main?: unknown;
  /** Gives an ES module's named exports. Absent if the code has no `export`. */
  exports?: () => Record<string, unknown>;
  /** Notes that the code is about to call its main function itself. The result passes its argument through. */
  callingMain(): (value: unknown) => unknown;
  /** Evaluates a module, and gives its namespace. */
  import(name: string): unknown;
  /** Evaluates a module, and gives one of its exports. */
  bind(name: string, exported: string): Binding;
  load(name: unknown): Promise<unknown>;
  /** Makes a top-level function a global. */
  declare(name: string, fn: unknown): void;
  /** Makes a global that stands for a top-level name, as a session's later runs need for a `let`, `const` or class. */
  bindGlobal(name: string, get: () => unknown, set: (value: unknown) => void): void;
}

/** What a module's source evaluates to. */
export interface CompiledModule {
  positions: Positions;
  /** A guest can reach what this makes, so it is new in each run. */
  make(scope: ModuleScope): CommonJsModule | EsModule;
}

export interface CompiledPackageFile extends Omit<PackageFile, 'make'> {
  module: CompiledModule;
}
