/** `Buffer`, `atob` and `btoa`, and the module `buffer`. No buffer is pooled: each has memory of its own, zeroed. */
import type * as Blobs from './blob.js';
import { Bytes, checkBytes, compare, INSPECT_MAX_BYTES } from './buffer/bytes.js';
import { encodingFor, findEncoding, utf8 } from './buffer/encodings.js';
import { NUMBER_METHODS } from './buffer/numbers.js';
import { transcodeBytes } from './buffer/transcode.js';
import { bytesOf, isAnyArrayBuffer } from './shared/bytes.js';
import { coded, integer, invalidType, needArguments, outOfRange } from './shared/errors.js';
import { platform } from './shared/platform.js';

const MAX_LENGTH = Number.MAX_SAFE_INTEGER;
const MAX_STRING_LENGTH = 2 ** 29 - 24;
/** Up to this length a typed array lives on the heap, and is cheaper to copy than to view. */
const SMALL_BYTES = 64;

function alloc(size: unknown, fill?: unknown, encoding?: unknown): Bytes {
  if (typeof size !== 'number') throw invalidType('size', 'of type number', size);
  if (!(size >= 0 && size <= MAX_LENGTH)) throw outOfRange('size', `>= 0 && <= ${MAX_LENGTH}`, size);
  const bytes = new Bytes(size);
  return fill === undefined || size === 0 ? bytes : bytes.fill(fill, 0, bytes.length, encoding);
}

function view(buffer: ArrayBuffer, byteOffset: unknown, length: unknown): Bytes {
  const outside = (name: string): Error =>
    coded(new RangeError(`"${name}" is outside of buffer bounds`), 'ERR_BUFFER_OUT_OF_BOUNDS');
  const start = Number(byteOffset) || 0;
  const room = buffer.byteLength - start;
  if (room < 0) throw outside('offset');
  if (Number(length) > room) throw outside('length');
  return new Bytes(buffer, start, length === undefined ? undefined : Math.max(0, Number(length) || 0));
}

function from(value: unknown, encodingOrOffset?: unknown, length?: unknown): Bytes {
  if (typeof value === 'string') {
    const bytes = encodingFor((typeof encodingOrOffset === 'string' && encodingOrOffset) || undefined).toBytes(value);
    return bytes.length <= SMALL_BYTES ? new Bytes(bytes) : new Bytes(bytes.buffer as ArrayBuffer);
  }
  if (typeof value === 'object' && value !== null) {
    if (value instanceof Uint8Array) return new Bytes(value);
    if (isAnyArrayBuffer(value)) return view(value, encodingOrOffset, length);
    const object = value as Record<PropertyKey, unknown> & { [Symbol.toPrimitive]?(hint: string): unknown };
    const inner: unknown = object.valueOf?.();
    if (inner !== value && (typeof inner === 'string' || (typeof inner === 'object' && inner !== null))) {
      return from(inner, encodingOrOffset, length);
    }
    if (object.length !== undefined || isAnyArrayBuffer(object.buffer)) {
      return typeof object.length === 'number' && object.length > 0 ? new Bytes(value as number[]) : new Bytes(0);
    }
    if (object.type === 'Buffer' && Array.isArray(object.data)) return new Bytes(object.data);
    const primitive = object[Symbol.toPrimitive]?.('string');
    if (typeof primitive === 'string') return from(primitive, encodingOrOffset);
  }
  throw invalidType(
    'value',
    'of type string or an instance of Buffer, ArrayBuffer, or Array or an Array-like Object',
    value,
  );
}

function concat(list: unknown, length?: unknown): Bytes {
  if (!Array.isArray(list)) throw invalidType('list', 'an instance of Array', list);
  if (list.length === 0) return new Bytes(0);
  let total = 0;
  for (let i = 0; i < list.length; i++) total += checkBytes(list[i], `list[${i}]`).length;
  const joined = new Bytes(length === undefined ? total : integer(length, 'length'));
  for (let i = 0, at = 0; i < list.length && at < joined.length; at += list[i++].length) {
    joined.set(list[i].length > joined.length - at ? list[i].subarray(0, joined.length - at) : list[i], at);
  }
  return joined;
}

function byteLength(value: unknown, encodingName?: unknown): number {
  if (typeof value === 'string') {
    const encoding = findEncoding(encodingName) ?? utf8;
    return encoding.measure?.(value) ?? encoding.toBytes(value).length;
  }
  const bytes = bytesOf(value);
  if (!bytes) throw invalidType('string', 'of type string or an instance of Buffer or ArrayBuffer', value);
  return bytes.length;
}

function copyBytesFrom(array: Uint8Array, offset = 0, length?: number): Bytes {
  if (!ArrayBuffer.isView(array) || array instanceof DataView)
    throw invalidType('view', 'an instance of TypedArray', array);
  const end = length === undefined ? undefined : offset + integer(length, 'length');
  return new Bytes(bytesOf(array.subarray(integer(offset, 'offset'), end)) as Uint8Array);
}

/** Old scripts call it, with or without `new`. */
function Buffer(value: unknown, encodingOrOffset?: unknown, length?: unknown): Bytes {
  if (typeof value !== 'number') return from(value, encodingOrOffset, length);
  if (typeof encodingOrOffset === 'string') throw invalidType('string', 'of type string', value);
  return alloc(value);
}

Buffer.prototype = Object.assign(Bytes.prototype, NUMBER_METHODS);
Buffer.prototype.constructor = Buffer;
Buffer.poolSize = 8192;
Buffer.from = from;
Buffer.copyBytesFrom = copyBytesFrom;
Buffer.of = (...items: number[]): Bytes => new Bytes(items);
Buffer.alloc = alloc;
Buffer.allocUnsafe = (size: unknown): Bytes => alloc(size);
Buffer.allocUnsafeSlow = Buffer.allocUnsafe;
Buffer.isBuffer = (value: unknown): value is Bytes => value instanceof Bytes;
Buffer.compare = (a: unknown, b: unknown): number => compare(checkBytes(a, 'buf1'), checkBytes(b, 'buf2'));
Buffer.isEncoding = (name: unknown): boolean => typeof name === 'string' && findEncoding(name) !== undefined;
Buffer.concat = concat;
Buffer.byteLength = byteLength;
Object.defineProperty(Buffer, Symbol.species, { value: Bytes, configurable: true });
Object.setPrototypeOf(Buffer, Uint8Array);

export { Buffer };

const invalidCharacter = (message: string): Error => new platform.DOMException(message, 'InvalidCharacterError');

export function btoa(...args: unknown[]): string {
  needArguments(args.length, 'input');
  const text = `${args[0]}`;
  if (/[^\0-\xff]/.test(text)) throw invalidCharacter('Invalid character');
  return from(text, 'latin1').toString('base64');
}

export function atob(...args: unknown[]): string {
  needArguments(args.length, 'input');
  const text = `${args[0]}`.replace(/[\t\n\f\r ]+/g, '');
  const digits = text.length % 4 === 0 ? text.replace(/==?$/, '') : text;
  if (/[^A-Za-z0-9+/]/.test(digits)) throw invalidCharacter('Invalid character');
  if (digits.length % 4 === 1) throw invalidCharacter('The string to be decoded is not correctly encoded.');
  return from(digits, 'base64').toString('latin1');
}

function input(value: unknown): Uint8Array {
  const bytes = bytesOf(value);
  if (!bytes) throw invalidType('input', 'an instance of ArrayBuffer, Buffer, or TypedArray', value);
  return bytes;
}

const blobs = (): typeof Blobs => libraryHost.library('blob');

export default {
  Buffer,
  atob,
  btoa,
  isAscii: (value: unknown): boolean => input(value).every((byte) => byte < 0x80),
  isUtf8: (value: unknown): boolean => compare(utf8.toBytes(utf8.toText(input(value))), input(value)) === 0,
  transcode: (source: unknown, fromEncoding: unknown, toEncoding: unknown): Bytes =>
    new Bytes(transcodeBytes(checkBytes(source, 'source'), fromEncoding, toEncoding)),
  constants: { MAX_LENGTH, MAX_STRING_LENGTH },
  kMaxLength: MAX_LENGTH,
  kStringMaxLength: MAX_STRING_LENGTH,
  INSPECT_MAX_BYTES,
  get Blob() {
    return blobs().Blob;
  },
  get File() {
    return blobs().File;
  },
};
