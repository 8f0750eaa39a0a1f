/** Random values, all from the worker's generator. */
import { DATA_SLICE } from '../../../protocol/library-limits.js';
import type { Bytes } from '../buffer/bytes.js';
import { bytesOf } from '../shared/bytes.js';
import { integer, invalidType, outOfRange } from '../shared/errors.js';
import { platform } from '../shared/platform.js';
import { ask } from './pieces.js';

const MAX_RANGE = 2 ** 48;

/** Bytes fetched ahead. Each fetch is twice the last, so a run that wants few pays little and one that wants many asks seldom. */
let pool: Uint8Array = new Uint8Array(0);
let used = 0;

function fill<Filled extends Uint8Array>(bytes: Filled): Filled {
  for (let at = 0; at < bytes.length; ) {
    if (used === pool.length) {
      pool = ask('random', Math.min(DATA_SLICE, Math.max(64, 2 * pool.length, bytes.length - at)));
      used = 0;
    }
    while (at < bytes.length && used < pool.length) bytes[at++] = pool[used++] as number;
  }
  return bytes;
}

export function randomBytes(size: unknown): Bytes {
  const whole = typeof size === 'number' && size >= 0 ? Math.floor(size) : size;
  return fill(platform.Buffer.alloc(integer(whole, 'size', 0, 2 ** 31 - 1)));
}

export function randomFillSync<Target>(target: Target, offset: unknown = 0, size?: unknown): Target {
  const bytes = bytesOf(target);
  if (!bytes) throw invalidType('buf', 'an instance of ArrayBuffer or ArrayBufferView', target);
  const unit = (target as Uint8Array).BYTES_PER_ELEMENT ?? 1;
  const start = unit * integer(offset, 'offset', 0, bytes.length / unit);
  fill(
    bytes.subarray(
      start,
      size === undefined ? undefined : start + unit * integer(size, 'size', 0, (bytes.length - start) / unit),
    ),
  );
  return target;
}

export function getRandomValues<Target>(array: Target): Target {
  if (!ArrayBuffer.isView(array) || !/(Int|Uint)\d/.test(Object.prototype.toString.call(array))) {
    throw new platform.DOMException('The data argument must be an integer-type TypedArray', 'TypeMismatchError');
  }
  if (array.byteLength > 65536) {
    throw new platform.DOMException('The requested length exceeds 65,536 bytes', 'QuotaExceededError');
  }
  return randomFillSync(array);
}

export function randomUUID(): string {
  const bytes = fill(new Uint8Array(16));
  let uuid = '';
  for (let i = 0; i < 16; i++) {
    const random = bytes[i] as number;
    // The version, 4, and the variant.
    const byte = i === 6 ? (random & 0x0f) | 0x40 : i === 8 ? (random & 0x3f) | 0x80 : random;
    uuid += (i === 4 || i === 6 || i === 8 || i === 10 ? '-' : '') + (byte + 256).toString(16).slice(1);
  }
  return uuid;
}

export function randomInt(first: unknown, second?: unknown): number {
  const [min, max] = (second === undefined ? [0, first] : [first, second]) as [number, number];
  if (!Number.isSafeInteger(min)) throw invalidType('min', 'a safe integer', min);
  if (!Number.isSafeInteger(max)) throw invalidType('max', 'a safe integer', max);
  if (max <= min) throw outOfRange('max', `greater than the value of "min" (${min})`, max);
  const range = max - min;
  if (range >= MAX_RANGE) throw outOfRange('max - min', `<= ${MAX_RANGE - 1}`, range);
  // A draw from the last, partial round of the range would favour small results.
  for (const limit = MAX_RANGE - (MAX_RANGE % range); ; ) {
    const drawn = fill(new Uint8Array(6)).reduce((sum, byte) => sum * 256 + byte, 0);
    if (drawn < limit) return min + (drawn % range);
  }
}
