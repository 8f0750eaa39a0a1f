/** The `output` of a value that JSON cannot hold exactly. */
import {
  charCodeAt,
  create,
  isArray,
  isObject,
  SafeString,
  SafeUint8Array,
  stringify,
  tagOf,
} from '../protocol/primordials.js';
import { characters } from '../protocol/value/characters.js';
import { Tag } from '../protocol/value/format.js';

/** With only these in a value, `stringify` needs no help, and is many times faster. */
const JSON_COPES = (1 << Tag.Undefined) | (1 << Tag.Number) | (1 << Tag.Date) | (1 << Tag.Array);
const { isView } = ArrayBuffer;
const { from } = Array;
const DIGITS = 'ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/';

function base64(bytes: Uint8Array): string {
  const { length } = bytes;
  const digits = ((length * 4 + 2) / 3) | 0;
  const text = characters(digits, (index) => {
    const bit = (index & 3) * 6;
    const at = (index >> 2) * 3 + (bit >> 3);
    const pair = ((bytes[at] as number) << 8) | (at + 1 < length ? (bytes[at + 1] as number) : 0);
    return charCodeAt(DIGITS, (pair >> (10 - (bit & 7))) & 63);
  });
  return text + (digits % 4 === 2 ? '==' : digits % 4 === 3 ? '=' : '');
}

/** What stands in JSON for a value that has no form there. */
function standIn(value: unknown): unknown {
  if (typeof value === 'bigint') return `${value}`;
  if (!isObject(value)) return value;
  if (isView(value)) return base64(new SafeUint8Array(value.buffer, value.byteOffset, value.byteLength));
  switch (tagOf(value)) {
    case '[object ArrayBuffer]':
    case '[object SharedArrayBuffer]':
      return base64(new SafeUint8Array(value as ArrayBuffer));
    case '[object Map]':
    case '[object Set]':
      return from(value as Set<unknown>);
    case '[object RegExp]':
    case '[object BigInt]':
      return SafeString(value);
    case '[object Error]':
      return { name: (value as Error).name, message: (value as Error).message, ...value };
    default:
      return value;
  }
}

/** JSON, with stand-ins; a primitive is its own text. Undefined if it would be longer than `limit`. `tags` are those of its wire. */
export function valueText(root: unknown, tags: number, limit: number): string | undefined {
  if (!isObject(root)) return SafeString(root);
  // The host writes this one itself, many times faster.
  if (isView(root)) return '';
  // The objects being written, outermost first, and what stands in for each.
  const open: Record<number, unknown> = create(null);
  const holders: Record<number, unknown> = create(null);
  let depth = 0;
  let size = 0;

  function replace(this: unknown, key: string, value: unknown): unknown {
    while (depth > 0 && holders[depth - 1] !== this) depth--;
    for (let i = 0; isObject(value) && i < depth; i++) if (open[i] === value) return '[Circular]';
    // A Buffer's own toJSON has been called by now, and lists every byte.
    const held = isObject(value) ? (this as Record<string, unknown>)[key] : value;
    const shown = standIn(isView(held) ? held : value);
    size += 1 + (typeof shown === 'string' ? shown.length : 0) + (isArray(this) ? 0 : key.length);
    if (size > limit) throw open;
    if (isObject(shown)) {
      open[depth] = value;
      holders[depth++] = shown;
    }
    return shown;
  }

  try {
    const text = stringify(root, tags & ~JSON_COPES ? replace : undefined) ?? '';
    return text.length > limit ? undefined : text;
  } catch (thrown) {
    if (thrown === open) return undefined;
    throw thrown;
  }
}
