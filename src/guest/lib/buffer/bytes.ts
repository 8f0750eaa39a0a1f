/** The instances of Buffer. */
import { bytesOf } from '../shared/bytes.js';
import { coded, integer, invalidType, outOfRange } from '../shared/errors.js';
import { INSPECT } from '../shared/platform.js';
import { encodingFor, utf16le } from './encodings.js';

export const INSPECT_MAX_BYTES = 50;

const { set } = Uint8Array.prototype;

export function checkBytes(value: unknown, name: string): Uint8Array {
  if (!(value instanceof Uint8Array)) throw invalidType(name, 'an instance of Buffer or Uint8Array', value);
  return value;
}

export function compare(a: Uint8Array, b: Uint8Array): number {
  const shared = Math.min(a.length, b.length);
  for (let i = 0; i < shared; i++) if (a[i] !== b[i]) return (a[i] as number) < (b[i] as number) ? -1 : 1;
  return Math.sign(a.length - b.length);
}

function search(bytes: Uint8Array, value: unknown, from: unknown, encodingName: unknown, step: 1 | -1): number {
  const encoding = typeof from === 'string' ? from : encodingName;
  let needle = value;
  if (typeof value === 'number') needle = Uint8Array.of(value);
  else if (typeof value === 'string') needle = encodingFor(encoding).toBytes(value);
  if (!(needle instanceof Uint8Array)) {
    throw invalidType('value', 'one of type number or string or an instance of Buffer or Uint8Array', value);
  }
  let start = typeof from === 'string' ? Number.NaN : Math.trunc(Number(from));
  if (Number.isNaN(start)) start = step > 0 ? 0 : bytes.length;
  if (start < 0) start += bytes.length;
  if (needle.length === 0) return Math.min(Math.max(start, 0), bytes.length);

  const unit = typeof value === 'string' && encodingFor(encoding) === utf16le ? 2 : 1;
  const { length } = needle;
  const last = bytes.length - length;
  start = step > 0 ? Math.max(start, 0) : Math.min(start, last);
  if (start < 0) return -1;
  for (let at = start - (start % unit); at >= 0 && at <= last; at += step * unit) {
    let same = 0;
    while (same < length && bytes[at + same] === needle[same]) same++;
    if (same === length) return at;
  }
  return -1;
}

function swap<Swapped extends Uint8Array>(bytes: Swapped, size: number): Swapped {
  if (bytes.length % size !== 0) {
    throw coded(new RangeError(`Buffer size must be a multiple of ${size * 8}-bits`), 'ERR_INVALID_BUFFER_SIZE');
  }
  for (let at = 0; at < bytes.length; at += size) {
    for (let low = at, high = at + size - 1; low < high; low++, high--) {
      const byte = bytes[low] as number;
      bytes[low] = bytes[high] as number;
      bytes[high] = byte;
    }
  }
  return bytes;
}

function position(value: unknown, name: string, max = Number.POSITIVE_INFINITY): number {
  const number = Number(value);
  const whole = Number.isFinite(number) ? Math.floor(number) : 0;
  if (whole < 0 || whole > max) throw outOfRange(name, max < Infinity ? `>= 0 && <= ${max}` : '>= 0', whole);
  return whole;
}

function patternOf(value: unknown, encoding: unknown): Uint8Array {
  if (typeof value !== 'string') return (ArrayBuffer.isView(value) && bytesOf(value)) || Uint8Array.of(Number(value));
  if (encoding !== undefined && encoding !== null && typeof encoding !== 'string') {
    throw invalidType('encoding', 'of type string', encoding);
  }
  const pattern = encodingFor(encoding || undefined).toBytes(value);
  return value === '' ? new Uint8Array(1) : pattern;
}

export class Bytes extends Uint8Array {
  override toString(encoding?: string, start?: number, end?: number): string {
    const from = Math.max(0, Math.trunc(start as number) || 0);
    const to = end === undefined ? this.length : Math.min(this.length, Math.trunc(end) || 0);
    if (to <= from) return '';
    return encodingFor(encoding).toText(to - from === this.length ? this : this.subarray(from, to));
  }

  override toLocaleString(...args: unknown[]): string {
    return this.toString(...(args as []));
  }

  toJSON(): { type: 'Buffer'; data: number[] } {
    return { type: 'Buffer', data: Array.from(this) };
  }

  write(text: unknown, offset?: unknown, length?: unknown, encodingName?: unknown): number {
    if (length === undefined && typeof offset === 'string') return this.write(text, 0, undefined, offset);
    if (offset !== undefined && typeof length === 'string') return this.write(text, offset, undefined, length);
    const start = offset === undefined ? 0 : integer(offset, 'offset', 0, this.length);
    const wanted = offset === undefined || length === undefined ? Infinity : integer(length, 'length', 0, this.length);
    const encoding = encodingFor((offset !== undefined && encodingName) || undefined);
    if (typeof text !== 'string') throw coded(new TypeError('argument must be a string'), 'ERR_INVALID_ARG_TYPE');
    const bytes = encoding.toBytes(text);
    const room = Math.min(wanted, this.length - start, bytes.length);
    const count = encoding.fit?.(bytes, room) ?? room;
    this.set(count === bytes.length ? bytes : bytes.subarray(0, count), start);
    return count;
  }

  /** A view, where a typed array would make a copy. */
  override slice(start?: number, end?: number): Bytes {
    return this.subarray(start, end) as Bytes;
  }

  equals(other: unknown): boolean {
    return checkBytes(other, 'otherBuffer').length === this.length && compare(this, other as Uint8Array) === 0;
  }

  compare(given: unknown, targetStart = 0, targetEnd?: number, sourceStart = 0, sourceEnd = this.length): number {
    const target = checkBytes(given, 'target');
    const theirs = target.subarray(
      integer(targetStart, 'targetStart'),
      integer(targetEnd === undefined ? target.length : targetEnd, 'targetEnd', 0, target.length),
    );
    const ours = this.subarray(integer(sourceStart, 'sourceStart'), integer(sourceEnd, 'sourceEnd', 0, this.length));
    return compare(ours, theirs);
  }

  copy(given: unknown, targetStart = 0, sourceStart = 0, sourceEnd = this.length): number {
    const target = ArrayBuffer.isView(given) ? (bytesOf(given) as Uint8Array) : checkBytes(given, 'target');
    const at = position(targetStart, 'targetStart');
    const start = position(sourceStart, 'sourceStart', this.length);
    const count = Math.min(Math.min(position(sourceEnd, 'sourceEnd'), this.length) - start, target.length - at);
    if (count <= 0) return 0;
    set.call(target, this.subarray(start, start + count), at);
    return count;
  }

  override fill(value: unknown, offset?: unknown, end?: unknown, encoding?: unknown): this {
    if (typeof value === 'string' && typeof offset === 'string') return this.fill(value, 0, undefined, offset);
    if (typeof value === 'string' && typeof end === 'string') return this.fill(value, offset, undefined, end);
    const pattern = patternOf(value, encoding);
    const start = offset === undefined ? 0 : integer(offset, 'offset');
    const stop = offset === undefined || end === undefined ? this.length : integer(end, 'end', 0, this.length);
    if (start >= stop) return this;
    if (pattern.length === 0) {
      throw coded(new TypeError(`The argument 'value' is invalid. Received '${value}'`), 'ERR_INVALID_ARG_VALUE');
    }
    set.call(this, pattern.length > stop - start ? pattern.subarray(0, stop - start) : pattern, start);
    for (let done = pattern.length; start + done < stop; done *= 2) {
      this.copyWithin(start + done, start, Math.min(start + done, stop - done));
    }
    return this;
  }

  override indexOf(value: unknown, from?: unknown, encoding?: unknown): number {
    return search(this, value, from, encoding, 1);
  }

  override lastIndexOf(value: unknown, from?: unknown, encoding?: unknown): number {
    return search(this, value, from, encoding, -1);
  }

  override includes(value: unknown, from?: unknown, encoding?: unknown): boolean {
    return search(this, value, from, encoding, 1) !== -1;
  }

  swap16(): this {
    return swap(this, 2);
  }

  swap32(): this {
    return swap(this, 4);
  }

  swap64(): this {
    return swap(this, 8);
  }

  inspect(): string {
    const shown = this.toString('hex', 0, INSPECT_MAX_BYTES).replace(/..(?!$)/g, '$& ');
    const more = this.length - INSPECT_MAX_BYTES;
    return `<Buffer ${shown}${more > 0 ? ` ... ${more} more byte${more > 1 ? 's' : ''}` : ''}>`;
  }

  [INSPECT](): string {
    return this.inspect();
  }
}
