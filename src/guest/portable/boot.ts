/** Runs before the guest runtime on the portable engine, and gives QuickJS what that expects of V8. */
import { Op, type ThreadFunction } from '../../protocol/portable.js';
import {
  defineProperty,
  deleteProperty,
  getPrototypeOf,
  indexOf,
  isObject,
  SafeString,
  setOwn,
  slice,
  stringify,
  uncurry,
} from '../../protocol/primordials.js';
import {
  type Answer,
  ContextFlag,
  type PostFunction,
  type ServiceFunction,
  type TurnFunction,
} from '../../protocol/turns.js';
import { getTime, installDates } from './dates.js';
import type { Locales } from './intl.js';
import { installLastMatch } from './last-match.js';
import { setMethod } from './members.js';
import { runtimeStringify } from './stringify.js';
import { thread } from './thread.js';

type Runtime = (
  post: PostFunction,
  service: ServiceFunction,
  claim: () => boolean,
  contextFlags: number,
) => TurnFunction;

/** The function that wraps the bundle returns this. */
declare var EXPORTS: (runtime: Runtime, contextFlags: number) => [TurnFunction, (reason: unknown) => string];

const SOURCE_URL = '\n//# sourceURL=';
const MAX_CHARACTERS = 8000;
const lastIndexOf = uncurry(String.prototype.lastIndexOf);
const { isError } = Error;
const syntaxErrors = SyntaxError.prototype;

/** An indirect `eval` that heeds the `sourceURL` with which the runtime ends its code. */
function evaluate(code: string): unknown {
  const url = slice(code, lastIndexOf(code, SOURCE_URL) + SOURCE_URL.length);
  const isSnippet = slice(url, 0, 7) === 'snippet';
  // A module's text may be held by the thread.
  const mayReadLastMatch = isSnippet ? indexOf(code, 'RegExp') >= 0 : url !== 'glovebox';
  if (mayReadLastMatch && thread(Op.ReadsLastMatch, code)) installLastMatch();
  try {
    return thread(Op.Evaluate, code, url);
  } catch (thrown) {
    // As on V8, code that does not parse has no frame, and the runtime asks the worker's parser for the place.
    const isSyntaxError = isSnippet && isError(thrown) && getPrototypeOf(thrown) === syntaxErrors;
    if (isSyntaxError && !thread(Op.Parses, code)) setOwn(thrown, 'stack', `${thrown}`, false);
    throw thrown;
  }
}

interface Site {
  getFunction(): { prototype?: unknown };
  getFunctionName(): string | null;
  isConstructor(): boolean;
}

const inherits = uncurry(Object.prototype.isPrototypeOf);
const shift = uncurry(Array.prototype.shift);
const errors = Error as { prepareStackTrace?: (error: unknown, sites: unknown[]) => unknown };

function tameCallSites(): void {
  errors.prepareStackTrace = (_error: unknown, sites: unknown[]) => sites[0];
  const prototype = getPrototypeOf(new Error().stack as never) as Site;
  const functionOf = uncurry(prototype.getFunction);
  const isConstructor = uncurry(prototype.isConstructor);
  // QuickJS gives out the function of every frame, even a strict one: that would be the runtime's, and `thread`.
  setMethod(prototype, 'getFunction', 0, () => undefined);
  const nameOf = uncurry(prototype.getFunctionName);
  setMethod(prototype, 'getFunctionName', 0, (site) => (nameOf(site) === '<eval>' ? 'eval' : nameOf(site)));
  // QuickJS keeps the hook behind an accessor. V8 reads it as an ordinary property, which the runtime makes it.
  errors.prepareStackTrace = (error, sites) => {
    // As on V8, an error's own constructors are not where it happened.
    while (
      sites.length > 0 &&
      isConstructor(sites[0]) &&
      inherits(functionOf(sites[0]).prototype ?? sites, error as object)
    )
      shift(sites);
    const hook = errors.prepareStackTrace;
    return typeof hook === 'function' ? hook(error, sites) : `${error}`;
  };
}

/** `Intl` and the methods that depend on it load when a snippet first uses one. */
function installLocales(): void {
  let locales: Locales | undefined;
  const load = (): Locales => {
    locales ??= (thread(Op.LoadIntl) as (link: ThreadFunction) => Locales)(thread);
    return locales;
  };
  const settle = (value: unknown): unknown => {
    setOwn(globalThis, 'Intl', value, false);
    return value;
  };
  defineProperty(globalThis, 'Intl', { configurable: true, get: () => settle(load().makeIntl()), set: settle });

  for (const { prototype } of [Number, BigInt]) {
    const unwrap = uncurry(prototype.valueOf);
    setMethod(prototype, 'toLocaleString', 0, (self, args) => load().formatNumber(unwrap(self), args));
  }
  for (const name of ['toLocaleString', 'toLocaleDateString', 'toLocaleTimeString']) {
    setMethod(Date.prototype, name, 0, (self, args) => load().formatDate(name, getTime(self), args));
  }
  for (const name of ['toLocaleLowerCase', 'toLocaleUpperCase']) {
    setMethod(String.prototype, name, 0, (self, args) => load().changeCase(name, self, args));
  }
  setMethod(String.prototype, 'localeCompare', 1, (self, args) => load().compare(self, args));
  // QuickJS does not pass the locale on to the elements.
  setMethod(Array.prototype, 'toLocaleString', 0, (self, args) => load().formatList(self, args));
  const typedArrays = getPrototypeOf(Uint8Array.prototype) as Uint8Array;
  const checkTypedArray = uncurry(typedArrays.keys);
  setMethod(typedArrays, 'toLocaleString', 0, (self, args) => checkTypedArray(self) && load().formatList(self, args));
}

/** A rejected value, as a `Rejected` in JSON. It is built by hand, since a snippet may have given arrays a `toJSON`. */
function describe(reason: unknown): string {
  const quote = (value: unknown): string => stringify(slice(SafeString(value), 0, MAX_CHARACTERS));
  try {
    if (!isObject(reason)) return `[${quote(reason)}]`;
    const { name = 'Error', message, stack = `${name}: ${message}` } = reason as Partial<Error>;
    if (message !== undefined) return `[${quote(message)},${quote(name)},${quote(stack)}]`;
  } catch {
    // Its getters threw.
  }
  return '["Unhandled rejection"]';
}

EXPORTS = (runtime, contextFlags) => {
  // biome-ignore lint/security/noGlobalEval: it is put back only for a snippet that may use it
  const realEval = eval;
  for (const name of ['InternalError', Symbol.toStringTag]) deleteProperty(globalThis, name);
  tameCallSites();
  installDates();
  installLocales();
  // The runtime takes the global `eval` for its own as it starts, and replaces it unless the snippet may have it.
  setOwn(globalThis, 'eval', evaluate, false);
  // It takes this too, and the snippet gets the engine's own back.
  setOwn(JSON, 'stringify', runtimeStringify, false);
  const takeTurn = runtime(
    (post, number, note, head, tail) => void thread(Op.Post, post, number, note, head, tail),
    (name, head, tail) => thread(Op.Service, name, head, tail) as Answer,
    // The thread has claimed the run already.
    () => true,
    contextFlags | ContextFlag.QuickJs,
  );
  setOwn(JSON, 'stringify', stringify, false);
  if (contextFlags & ContextFlag.AllowEval) setOwn(globalThis, 'eval', realEval, false);
  return [takeTurn, describe];
};
