/**
 * `util.inspect`, by the cheapest way that gives Node's text. What fits on one line is written here, other small JSON
 * data goes to the worker's own `inspect`, and the rest to a port of it.
 */
import { MAX_INSPECTED_JSON } from '../../../protocol/library-limits.js';
import type * as Port from '../inspect.js';
import { INSPECT } from '../shared/platform.js';

/** Node never breaks a line this short, of this many levels, unless it has an array of more items than this. */
const LINE = { length: 71, levels: 3, items: 6 };
const MAX_JSON_LEVELS = 16;
/** Printable ASCII and letters that need no escape, without the quote. */
const SIMPLE_TEXT = /^[ -&(-[\]-~\xa0-\ud7ff]*$/;
const BARE_KEY = /^[a-zA-Z_][a-zA-Z_0-9]*$/;
const NO_FAST_WAY = undefined;

export const port = (): typeof Port => kernel.library('inspect');

/** The keys of a plain object or a dense array that has nothing else to show: no accessor, symbol or class. */
function plainKeys(value: object, maxKeys: number): string[] | undefined {
  const isArray = Array.isArray(value);
  if (Object.getPrototypeOf(value) !== (isArray ? Array.prototype : Object.prototype)) return NO_FAST_WAY;
  if ((isArray && value.length > maxKeys) || INSPECT in value || Symbol.toStringTag in value) return NO_FAST_WAY;
  const keys = Object.keys(value);
  if (keys.length > maxKeys || Reflect.ownKeys(value).length !== keys.length + (isArray ? 1 : 0)) return NO_FAST_WAY;
  if (isArray && (keys.length !== value.length || (keys.length > 0 && keys.at(-1) !== `${keys.length - 1}`))) {
    return NO_FAST_WAY;
  }
  const isData = (key: string): boolean => Object.getOwnPropertyDescriptor(value, key)?.writable !== undefined;
  return keys.every((key) => isData(key) && key !== '__proto__' && key !== 'constructor') ? keys : NO_FAST_WAY;
}

function primitive(value: unknown): string | undefined {
  if (typeof value === 'string')
    return value.length <= LINE.length && SIMPLE_TEXT.test(value) ? `'${value}'` : NO_FAST_WAY;
  if (typeof value === 'bigint') return `${value}n`;
  if (Object.is(value, -0)) return '-0';
  return Object(value) === value ? NO_FAST_WAY : String(value);
}

function oneLine(value: unknown, level: number): string | undefined {
  if (typeof value !== 'object' || value === null) return primitive(value);
  const isArray = Array.isArray(value);
  const keys = level < LINE.levels ? plainKeys(value, isArray ? LINE.items : LINE.length) : NO_FAST_WAY;
  if (!keys) return NO_FAST_WAY;
  let line = '';
  for (const key of keys) {
    const label = isArray || BARE_KEY.test(key) ? key : primitive(key);
    const item = oneLine((value as Record<string, unknown>)[key], level + 1);
    if (label === NO_FAST_WAY || item === NO_FAST_WAY || item.includes('\n')) return NO_FAST_WAY;
    line += `${line && ','} ${isArray ? '' : `${label}: `}${item}`;
    if (line.length + 3 > LINE.length) return NO_FAST_WAY;
  }
  return isArray ? `[${line && `${line} `}]` : `{${line && `${line} `}}`;
}

function viaWorker(root: unknown): string | undefined {
  let room = MAX_INSPECTED_JSON;
  const isJson = (value: unknown, level: number): boolean => {
    room -= typeof value === 'string' ? value.length + 2 : 2;
    if (room < 0) return false;
    if (typeof value === 'number') return Number.isFinite(value) && !Object.is(value, -0);
    if (typeof value !== 'object' || value === null)
      return value === null || typeof value === 'string' || typeof value === 'boolean';
    if (level > MAX_JSON_LEVELS || 'toJSON' in value) return false;
    return !!plainKeys(value, room)?.every((key) => isJson((value as Record<string, unknown>)[key], level + 1));
  };
  if (!isJson(root, 0)) return NO_FAST_WAY;
  const json = JSON.stringify(root);
  return json.length <= MAX_INSPECTED_JSON ? kernel.call('inspect-json', json) : NO_FAST_WAY;
}

/** An error of a built-in class, with frames and nothing of its own, is shown as its stack. */
function bareStack(value: unknown): string | undefined {
  if (!(value instanceof Error) || INSPECT in value || value.constructor.name !== value.name) return NO_FAST_WAY;
  if (Object.keys(value).length > 0 || Reflect.ownKeys(value).some((key) => key !== 'stack' && key !== 'message')) {
    return NO_FAST_WAY;
  }
  const { name, message, stack } = value;
  return typeof stack === 'string' && stack.startsWith(`${name}: ${message}\n    at `) ? stack : NO_FAST_WAY;
}

export const show = (value: unknown): string =>
  oneLine(value, 0) ?? bareStack(value) ?? viaWorker(value) ?? port().inspect(value);

/** With any of `util.inspect`'s options but those that change a primitive. */
export const showWith = (value: unknown, options: object): string => primitive(value) ?? port().inspect(value, options);
