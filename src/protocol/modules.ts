/** What a compiled ES module tells the guest's `require` library. */

export interface ModuleRequest {
  name: string;
  /** It is an `export * from`. */
  isStar: boolean;
}

/** An export of one of the requests, or with `null` its namespace. */
export type ImportedName = [request: number, name: string | null];

export interface ModuleLinks {
  requests: ModuleRequest[];
  imports: ImportedName[];
  /** Exports that are another module's. */
  passedOn: [exported: string, ImportedName][];
  own: [exported: string, read: () => unknown][];
}

/**
 * It has three steps. The first yields its links, with its functions hoisted. The second takes what it imports: each a
 * namespace, or an object with `get()` and `value`. The third evaluates it.
 */
export interface EsModule {
  start(require: unknown): Generator<ModuleLinks, void, unknown[]>;
}

export type CommonJsModule = (exports: unknown, require: unknown, module: unknown) => void;
