/**
 * `JSON.parse` without a fault that V8 has from Node 24 on (nodejs/node#63785). To reuse an object shape, its parser
 * compares a key's raw text, cut to the key's decoded length, with the keys that it has met before, even in another
 * run. So after `{"\\":1}`, the key of `{"\n":1}` comes out as a backslash. Only a key with an escape can be
 * mistaken, and only for a key that holds a backslash, so all other JSON takes the engine's own parser.
 *
 * This file can go when no supported Node has the fault.
 */
import { charCodeAt, create, indexOf, isArray, keys, parse, setOwn, slice } from '../primordials.js';

type Fields = Record<string, unknown>;

const BACKSLASH = 92;
const SPACE = 32;
const COLON = 58;

/** Of the string that `inside` is in or opens, or -1. */
export function closingQuote(json: string, inside: number): number {
  for (let at = indexOf(json, '"', inside + 1); at >= 0; at = indexOf(json, '"', at + 1)) {
    let before = at - 1;
    while (charCodeAt(json, before) === BACKSLASH) before--;
    if ((at - before) % 2 === 1) return at;
  }
  return -1;
}

function endsKey(json: string, quote: number): boolean {
  let at = quote + 1;
  while (charCodeAt(json, at) <= SPACE) at++;
  return charCodeAt(json, at) === COLON;
}

export function hasEscapedKey(json: string): boolean {
  for (let at = indexOf(json, '\\'); at >= 0; at = indexOf(json, '\\', at)) {
    at = closingQuote(json, at);
    if (at < 0) return false;
    if (endsKey(json, at)) return true;
  }
  return false;
}

function hasBackslashKey(value: unknown): boolean {
  const containers: Record<number, Fields> = create(null);
  let count = 0;
  const add = (part: unknown): void => {
    if (typeof part === 'object' && part !== null) containers[count++] = part as Fields;
  };
  for (add(value); count > 0; ) {
    const container = containers[--count] as Fields;
    if (isArray(container)) for (let i = 0; i < container.length; i++) add(container[i]);
    else {
      const names = keys(container);
      for (let i = 0; i < names.length; i++) {
        if (indexOf(names[i] as string, '\\') >= 0) return true;
        add(container[names[i] as string]);
      }
    }
  }
  return false;
}

/** The text with a number in the place of each key, and the key that each number stands for. */
function renameKeys(json: string): { renamed: string; names: Record<string, string> } {
  const names: Record<string, string> = create(null);
  let renamed = '';
  let copied = 0;
  let count = 0;
  for (let start = indexOf(json, '"'); start >= 0; ) {
    const end = closingQuote(json, start);
    if (end < 0) break;
    if (endsKey(json, end)) {
      names[count] = parse(slice(json, start, end + 1));
      renamed += `${slice(json, copied, start)}"${count++}"`;
      copied = end + 1;
    }
    start = indexOf(json, '"', end + 1);
  }
  return { renamed: renamed + slice(json, copied), names };
}

/** Hears of each member of each container. `source` is the text of a primitive. */
type OnMember = (container: object, key: string, value: unknown, source: string | undefined) => void;

/** The slow way, which is exact for any key: it parses with the keys renamed, and then puts them back. */
export function parseRenamed(json: string, onMember?: OnMember): unknown {
  const { renamed, names } = renameKeys(json);
  /** By a key's number, which is unique in the whole text. */
  const sources: Record<string, string | undefined> = create(null);
  function restoreKeys(this: object, key: string, value: unknown, context?: { source?: string }): unknown {
    const isContainer = typeof value === 'object' && value !== null;
    if (onMember && !isContainer) {
      if (isArray(this)) onMember(this, key, value, context?.source);
      else sources[key] = context?.source;
    }
    if (!isContainer || isArray(value)) return value;
    const object = {};
    const numbers = keys(value);
    for (let i = 0; i < numbers.length; i++) {
      const number = numbers[i] as string;
      setOwn(object, names[number] as string, (value as Fields)[number]);
      onMember?.(object, names[number] as string, (value as Fields)[number], sources[number]);
    }
    return object;
  }
  return parse(renamed, restoreKeys);
}

export function parseJson(json: string): unknown {
  const value: unknown = parse(json);
  return hasEscapedKey(json) && hasBackslashKey(value) ? parseRenamed(json) : value;
}
