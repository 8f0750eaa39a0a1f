/**
 * `util.inspect`, by the cheapest way that gives Node's text. What fits on one line is written here, other small JSON
 * data goes to the worker's own `inspect`, and the rest to a port of it.
 */
import type * as Port from '../inspect.js';
import { exactJson, plainKeys } from '../shared/plain.js';
import { INSPECT } from '../shared/platform.js';

/** Node never breaks a line this short, of this many levels, unless it has an array of more items than this. */
const LINE = { length: 71, levels: 3, items: 6 };
/** Printable ASCII and letters that need no escape, without the quote. */
const SIMPLE_TEXT = /^[ -&(-[\]-~\xa0-\ud7ff]*$/;
const BARE_KEY = /^[a-zA-Z_][a-zA-Z_0-9]*$/;
const NO_FAST_WAY = undefined;

export const port = (): typeof Port => kernel.library('inspect');

function primitive(value: unknown): string | undefined {
  if (typeof value === 'string')
    return value.length <= LINE.length && SIMPLE_TEXT.test(value) ? `'${value}'` : NO_FAST_WAY;
  if (typeof value === 'bigint') return `${value}n`;
  if (Object.is(value, -0)) return '-0';
  return Object(value) === value ? NO_FAST_WAY : String(value);
}

const isBareDate = (value: object): value is Date =>
  Object.getPrototypeOf(value) === Date.prototype && Reflect.ownKeys(value).length === 0 && !Number.isNaN(+value);

function oneLine(value: unknown, level: number): string | undefined {
  if (typeof value !== 'object' || value === null) return primitive(value);
  if (isBareDate(value)) return value.toISOString();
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

function viaWorker(value: unknown): string | undefined {
  const json = exactJson(value);
  return json && kernel.call<string>('inspect-json', json);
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
