/** The `output` of a value that JSON cannot hold exactly. */
import {
  apply,
  charCodeAt,
  create,
  fromCharCode,
  isArray,
  isObject,
  SafeString,
  SafeUint8Array,
  stringify,
  tagOf,
} from '../protocol/primordials.js';

const { isView } = ArrayBuffer;
const { from } = Array;
const DIGITS = 'ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/';

function base64(bytes: Uint8Array): string {
  const digit = (bits: number): number => charCodeAt(DIGITS, bits & 63);
  const { length } = bytes;
  let text = '';
  for (let start = 0; start < length; start += 6144) {
    const end = start + 6144 < length ? start + 6144 : length;
    const codes = new SafeUint8Array((((end - start + 2) / 3) | 0) * 4);
    for (let i = start, at = 0; i < end; i += 3) {
      const bits = ((bytes[i] as number) << 16) | ((bytes[i + 1] ?? 0) << 8) | (bytes[i + 2] ?? 0);
      codes[at++] = digit(bits >> 18);
      codes[at++] = digit(bits >> 12);
      codes[at++] = i + 1 < end ? digit(bits >> 6) : 61;
      codes[at++] = i + 2 < end ? digit(bits) : 61;
    }
    text += apply(fromCharCode, undefined, codes);
  }
  return text;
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

/** JSON, with stand-ins; a primitive is its own text. Undefined if it would be longer than `limit`. */
export function valueText(root: unknown, limit: number): string | undefined {
  if (!isObject(root)) return SafeString(root);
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
    const text = stringify(isView(root) ? standIn(root) : root, replace) ?? '';
    return text.length > limit ? undefined : text;
  } catch (thrown) {
    if (thrown === open) return undefined;
    throw thrown;
  }
}
