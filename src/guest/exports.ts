/** Takes a run's value from what its code exports, once the code's top level has finished. */
import type { Scope } from '../protocol/compiled-code.js';
import { apply, getOwnPropertyDescriptor, hasOwn, isObject, keys, setOwn } from '../protocol/primordials.js';
import { ContextFlag } from '../protocol/turns.js';
import { makeError } from '../protocol/value/build.js';
import { library } from './libraries.js';
import { setValue } from './outcome.js';
import { contextFlags } from './port.js';

type Callable = (params: unknown) => unknown;

/** miniApps scripts have no `module`, and their value is never that of a call which they did not make. */
export const callsLastFunction = (contextFlags & ContextFlag.Miniapps) === 0;

/** Of all functions, only a class has a `prototype` that cannot be replaced. */
const isClass = (fn: object): boolean => getOwnPropertyDescriptor(fn, 'prototype')?.writable === false;

/** For a run with no `entry`, whose code has reached its end with this completion value. */
export function callMain(scope: Scope, completion: unknown, params: unknown, wasCalled: boolean): void {
  const hasDefault = 'default' in scope;
  const main = hasDefault ? scope.default : callsLastFunction ? scope.main : undefined;
  if (typeof main === 'function' && !isClass(main) && !wasCalled) setValue((main as Callable)(params), true);
  else if (hasDefault && typeof main !== 'function') setValue(main, true);
  else setValue(completion, false);
}

function exportsOf(scope: Scope | undefined): object {
  if (scope && (scope.exports || 'default' in scope)) {
    const exports = scope.exports?.() ?? {};
    if ('default' in scope) setOwn(exports, 'default', scope.default);
    return exports;
  }
  const { exports } = library('require').module as { exports: unknown };
  return isObject(exports) ? exports : {};
}

function noSuchEntry(entry: string, exports: object): Error {
  const names = keys(exports);
  let list = '';
  for (let i = 0; i < names.length; i++) list += `${i > 0 ? ', ' : ''}${names[i]}`;
  const message = hasOwn(exports, entry)
    ? `The export '${entry}' is not a function`
    : `The snippet has no export named '${entry}'. It exports ${list || 'nothing'}`;
  const error = makeError('TypeError', message);
  setOwn(error, 'code', 'GLOVEBOX_NO_ENTRY');
  return error;
}

/** `scope` is undefined for code that was not compiled to a function. */
export function callEntry(entry: string, scope: Scope | undefined, params: unknown): void {
  const exports = exportsOf(scope);
  // After `module.exports = fn`, that function is the default export.
  const whole = entry === 'default' ? exports : undefined;
  const exported = hasOwn(exports, entry) ? (exports as Record<string, unknown>)[entry] : whole;
  if (typeof exported !== 'function') throw noSuchEntry(entry, exports);
  setValue(apply(exported, exports, [params]), true);
}
