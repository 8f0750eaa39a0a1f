/** Between compiled modules and the guest's `require` library. */

export interface ModuleRequest {
  name: string;
  /** It is an `export * from`. */
  isStar: boolean;
}

/** An export of one of the requests, or with `null` its namespace. */
export type ImportedName = [request: number, name: string | null];

/** What compiled code holds for an imported name, which follows its module. */
export interface Binding {
  /** Gives the value, for a call. */
  get: () => unknown;
  value: unknown;
}

export interface ModuleLinks {
  requests: ModuleRequest[];
  imports: ImportedName[];
  /** Exports that are another module's. */
  passedOn: [exported: string, ImportedName][];
  own: [exported: string, read: () => unknown][];
}

/**
 * It has three steps. The first yields its links, with its functions hoisted. The second takes what it imports: each a
 * namespace, or a Binding. The third evaluates it.
 */
export interface EsModule {
  start(require: unknown): Generator<ModuleLinks, void, unknown[]>;
}

export type CommonJsModule = (exports: unknown, require: unknown, module: unknown) => void;

/** What a module's compiled code has under the name SCOPE. */
export interface ModuleScope {
  /** `import()`. */
  load(name: unknown): Promise<unknown>;
  /** For a package: what it reads in place of Node's globals. */
  node?: object;
}

export interface PackageFile {
  /** The same, by whatever name the file was asked for. */
  id: string;
  path: string;
  /** The JSON of a BundledFile's `imports`. */
  imports: string;
  make(scope: ModuleScope): CommonJsModule | EsModule;
}

/** The part of the LibraryHost that the `require` library uses. */
export interface ModuleHost {
  /** One of the `modules` option, not yet evaluated, or undefined if there is none of that name. */
  module(name: string): CommonJsModule | EsModule | undefined;
  /** A file of one of the run's packages. Undefined if the run has no such package; throws if that has no such file. */
  packageFile(packageName: string, specifier: string): PackageFile | undefined;
  /** Says that the snippet's own code goes on, so that its time is charged again: see worker/compile/allowance.ts. */
  loaded(): void;
  /** Whether the run calls an export of the snippet, which is then a library and not the main module. */
  hasEntry(): boolean;
}
