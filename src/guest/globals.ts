/** Injected names. Each is an accessor over the run's own storage, so a snippet may assign or redeclare it freely. */
import { defineProperty, deleteProperty, setOwn } from '../protocol/primordials.js';
import { ContextFlag } from '../protocol/turns.js';
import { LIBRARY_GLOBALS } from './global-table.js';
import { library } from './libraries.js';
import { contextFlags } from './port.js';
import { retireIsolate } from './recycle/suspicion.js';
import { state } from './state.js';

const global = globalThis as Record<string, unknown>;

/**
 * One function is both the getter and the setter. There are some seventy of these names, and each function is made
 * in every new context, kept by every idle isolate, and audited after every run.
 */
function inject(name: string, make: (name: string) => unknown): void {
  const access = (...assigned: unknown[]): unknown => {
    const { globals } = state.world;
    if (assigned.length > 0) globals[name] = assigned[0];
    else if (!(name in globals)) globals[name] = make(name);
    return globals[name];
  };
  defineProperty(global, name, { configurable: true, enumerable: false, get: access, set: access });
}

/** WebAssembly's memory is off the heap and its objects are not audited, so an isolate that reads it is not reused. */
function guardWebAssembly(): void {
  const namespace = global.WebAssembly as object | undefined;
  if (!namespace || !(contextFlags & ContextFlag.AllowEval)) {
    deleteProperty(global, 'WebAssembly');
    return;
  }
  inject('WebAssembly', () => {
    retireIsolate();
    return namespace;
  });
}

export function installGlobals(): void {
  const miniapps = (contextFlags & ContextFlag.Miniapps) !== 0;
  // `start` gives these two their values. `params` is a plain property, as a getter would slow loops several times.
  setOwn(global, 'params', undefined, false);
  if (miniapps) inject('ocpvars', () => undefined);
  for (const [from, names, only] of LIBRARY_GLOBALS) {
    if (only && (only === 'miniapps') !== miniapps) continue;
    const load = (name: string): unknown => library(from)[name];
    for (const name of names) inject(name, load);
  }
  // Packages look for this before they fall back on `Function('return this')()`.
  setOwn(global, 'global', global, false);
  guardWebAssembly();
}
