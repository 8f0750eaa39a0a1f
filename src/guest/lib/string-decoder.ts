/** The module `string_decoder`. The package of that name lacks base64url, and reads bad UTF-8 unlike today's Node. */
import type { Bytes } from './buffer/bytes.js';
import { bytesOf } from './shared/bytes.js';
import { coded, invalidType } from './shared/errors.js';
import { platform } from './shared/platform.js';

const { Buffer } = platform;
const ALIASES: Record<string, string | undefined> = { ucs2: 'utf16le', binary: 'latin1' };

function unfinishedUtf8(bytes: Uint8Array): number {
  for (let back = 1; back <= Math.min(3, bytes.length); back++) {
    // The first byte of a character has as many leading ones as the character has bytes. A later byte has one.
    const leadingOnes = Math.clz32(~((bytes.at(-back) as number) << 24));
    if (leadingOnes !== 1) return leadingOnes > back && leadingOnes <= 4 ? back : 0;
  }
  return 0;
}

/** How many of the last bytes must wait for more, before they can be written as text. */
function unfinished(bytes: Uint8Array, encoding: string): number {
  if (encoding === 'utf8') return unfinishedUtf8(bytes);
  if (encoding.startsWith('base64')) return bytes.length % 3;
  if (encoding !== 'utf16le') return 0;
  const odd = bytes.length % 2;
  const endsInHighSurrogate = ((bytes[bytes.length - odd - 1] ?? 0) & 0xfc) === 0xd8;
  return odd + (endsInHighSurrogate ? 2 : 0);
}

const HELD = Symbol('held');

interface Decoder {
  encoding: string;
  [HELD]: Bytes;
  write(chunk: unknown): string;
}

/** A function, since packages inherit from it with `StringDecoder.call(this)`. */
function StringDecoder(this: Decoder, given?: string): void {
  if (given && !Buffer.isEncoding(given))
    throw coded(new TypeError(`Unknown encoding: ${given}`), 'ERR_UNKNOWN_ENCODING');
  const name = (given || 'utf8').toLowerCase().replace('-', '');
  this.encoding = ALIASES[name] ?? name;
  this[HELD] = Buffer.alloc(0);
}

StringDecoder.prototype.write = function (this: Decoder, chunk: unknown): string {
  if (typeof chunk === 'string') return chunk;
  if (!ArrayBuffer.isView(chunk)) throw invalidType('buf', 'an instance of Buffer, TypedArray, or DataView', chunk);
  const bytes = Buffer.concat([this[HELD], bytesOf(chunk)]);
  const end = bytes.length - unfinished(bytes, this.encoding);
  this[HELD] = Buffer.from(bytes.subarray(end));
  return bytes.toString(this.encoding, 0, end);
};

StringDecoder.prototype.end = function (this: Decoder, chunk?: unknown): string {
  const text = (chunk === undefined ? '' : this.write(chunk)) + this[HELD].toString(this.encoding);
  this[HELD] = Buffer.alloc(0);
  return text;
};

export default { StringDecoder };
