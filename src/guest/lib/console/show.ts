/**
 * `util.inspect`, by the cheapest way that gives Node's text. What fits on one line is written here, other small
 * data goes to the worker's own `inspect`, and the rest to a port of it. The port is evaluated anew in each run, so
 * without the worker's share a run that logs a few rows would be five times slower.
 */
import type * as Port from '../inspect.js';
import { INSPECT } from '../shared/platform.js';
import { inspectTreeOf } from './inspect-tree.js';
import { isObject, shapeOf } from './shape.js';

/** Node never breaks a line this short, of this many levels, unless it has an array of more items than this. */
const LINE = { length: 71, levels: 3, items: 6 };
/** Printable ASCII and letters that need no escape, without the quote. */
const SIMPLE_TEXT = /^[ -&(-[\]-~\xa0-\ud7ff]*$/;
const BARE_KEY = /^[a-zA-Z_][a-zA-Z_0-9]*$/;
const NO_FAST_WAY = undefined;

export const port = (): typeof Port => libraryHost.library('inspect');

function primitive(value: unknown): string | undefined {
  if (typeof value === 'string')
    return value.length <= LINE.length && SIMPLE_TEXT.test(value) ? `'${value}'` : NO_FAST_WAY;
  if (typeof value === 'bigint') return `${value}n`;
  if (Object.is(value, -0)) return '-0';
  return isObject(value) ? NO_FAST_WAY : String(value);
}

/** `part` gives the text of each item. */
function joined<Item>(
  open: string,
  items: Item[],
  close: string,
  part: (item: Item) => string | undefined,
): string | undefined {
  let line = open;
  for (let index = 0; index < items.length; index++) {
    const text = part(items[index] as Item);
    if (text === NO_FAST_WAY || text.includes('\n')) return NO_FAST_WAY;
    line += index === 0 ? ` ${text}` : `, ${text}`;
    if (line.length + 2 > LINE.length) return NO_FAST_WAY;
  }
  return items.length > 0 ? `${line} ${close}` : open + close;
}

const pair = (left: string | undefined, between: string, right: string | undefined): string | undefined =>
  left === NO_FAST_WAY || right === NO_FAST_WAY ? NO_FAST_WAY : left + between + right;

function oneLine(value: unknown, level: number): string | undefined {
  if (!isObject(value)) return primitive(value);
  const shape = shapeOf(value, Array.isArray(value) ? LINE.items : LINE.length);
  if (shape?.kind === 'Text') return shape.text;
  if (!shape || shape.kind === 'Error' || level >= LINE.levels) return NO_FAST_WAY;
  const inner = (item: unknown): string | undefined => oneLine(item, level + 1);
  switch (shape.kind) {
    case 'Array':
      return joined('[', shape.items, ']', inner);
    case 'Set':
      return joined(`Set(${shape.items.length}) {`, shape.items, '}', inner);
    case 'Map':
      return joined(`Map(${shape.entries.length}) {`, shape.entries, '}', ([key, item]) =>
        pair(inner(key), ' => ', inner(item)),
      );
    case 'Object':
      return joined(shape.className === 'Object' ? '{' : `${shape.className} {`, shape.keys, '}', (key) =>
        pair(BARE_KEY.test(key) ? key : primitive(key), ': ', inner((value as Record<string, unknown>)[key])),
      );
  }
}

function viaWorker(value: unknown): string | undefined {
  const json = inspectTreeOf(value);
  return json && libraryHost.call<string>('inspect', json);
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
