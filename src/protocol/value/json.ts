/**
 * `JSON.parse` without a fault that V8 has from Node 24 on (nodejs/node#63785): a key with an escape in it can come out
 * as another key, one that has been parsed before, even in another run's value.
 */
import { charCodeAt, create, indexOf, isArray, keys, parse, setOwn, slice } from '../primordials.js';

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

function hasEscapedKey(json: string): boolean {
  for (let at = indexOf(json, '\\'); at >= 0; at = indexOf(json, '\\', at)) {
    at = closingQuote(json, at);
    if (at < 0) return false;
    if (endsKey(json, at)) return true;
  }
  return false;
}

/** Parses with a plain name in the place of each key, and then puts the keys back. */
function parseRenamed(json: string): unknown {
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
  return parse(renamed + slice(json, copied), (_, value) => {
    if (typeof value !== 'object' || value === null || isArray(value)) return value;
    const object = {};
    const numbers = keys(value);
    for (let i = 0; i < numbers.length; i++)
      setOwn(object, names[numbers[i] as string] as string, value[numbers[i] as string]);
    return object;
  });
}

export const parseJson = (json: string): unknown => (hasEscapedKey(json) ? parseRenamed(json) : parse(json));
