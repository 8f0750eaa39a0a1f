/**
 * What the runtime gives a library. A library is a file of `lib/`. It is loaded when a snippet first touches it,
 * and its top level runs again in every run that does, so nothing in it outlives a run. It lives among built-ins
 * that the snippet may have patched, so the snippet may get hold of its library host: nothing here is a privilege.
 */
import type { ModuleHost } from '../protocol/modules.js';
import type { LogLine } from '../protocol/types.js';

export interface LibraryHost extends ModuleHost {
  /** Another library's exports, for this run. Importing its file instead would bundle a second copy. */
  library<Exports>(name: string): Exports;
  /** Calls a value service of the worker (src/worker/services/) and waits. Arguments and result are cloned. */
  call<Result>(service: string, ...args: unknown[]): Result;
  /**
   * Calls the function whose text a code service writes for `key`, with no arguments. The function is kept, out of
   * the guest's reach, for the life of the context; so it must be strict, and depend on nothing but `key`.
   */
  load<Result>(service: string, key: string): Result;
  log(level: LogLine['level'], text: string): void;
  /** Asks the host's gateway. Only when `hasNetwork()`. */
  network(...args: unknown[]): Promise<unknown>;
  hasNetwork(): boolean;
  /** Fails the run, as an exception that nothing catches does. */
  fail(thrown: unknown): void;
  /** Makes this the run's value, whatever the code goes on to complete with. */
  setValue(value: unknown): void;
  /** `Date.now`, whatever the snippet has done to that. */
  now(): number;
  /** Milliseconds since the run began. */
  elapsed(): number;
  setClock(clock: Clock): void;
  allowEval: boolean;
  miniapps: boolean;
}

/** The run's timers. */
export interface Clock {
  /** Milliseconds until the next timer is due, or -1 if there is none. */
  next(): number;
  /** Whether any timer keeps the run going. */
  holdsRun(): boolean;
  /** Runs one timer, if one is due. */
  fire(): void;
  clear(): void;
  isTimer(value: unknown): boolean;
}

declare global {
  /** In a library, the parameter of the function that wraps its bundle. */
  const libraryHost: LibraryHost;
}
