/** Data on its way to the worker's `crypto`, and back. */
import type { Piece } from '../../../protocol/crypto-calls.js';
import { DATA_SLICE } from '../../../protocol/library-limits.js';
import type { Bytes } from '../buffer/bytes.js';
import type * as Keyed from '../crypto-keyed.js';
import { bytesOf } from '../shared/bytes.js';
import { invalidType } from '../shared/errors.js';
import { platform } from '../shared/platform.js';

export const ask = <Result>(operation: string, ...args: unknown[]): Result =>
  libraryHost.call('crypto', operation, ...args);

export const keyed = (): typeof Keyed => libraryHost.library('crypto-keyed');

/** Every OpenSSL has these. Of any other name the worker is asked at once, since Node refuses a bad one at once. */
export const isCommonHash = (algorithm: string): boolean => /^(md5|(rsa-)?sha(1|224|256|384|512))$/i.test(algorithm);

export const asBuffer = (bytes: Uint8Array): Bytes => platform.Buffer.from(bytes.length > 64 ? bytes.buffer : bytes);

/** What the worker gave for an encoding, which is bytes if it knew none of that name. */
export const asOutput = (output: string | Uint8Array): string | Bytes =>
  typeof output === 'string' ? output : asBuffer(output);

export const outputEncoding = (encoding: unknown): string => (encoding ? `${encoding}` : 'buffer');

export function toPiece(value: unknown, name: string, encoding?: unknown): Piece {
  if (typeof value === 'string') return [value, typeof encoding === 'string' ? encoding : null];
  const bytes = bytesOf(value);
  if (!bytes) throw invalidType(name, 'of type string or an instance of Buffer, TypedArray, or DataView', value);
  return bytes;
}

/** For a piece that is sent later, when its bytes may have changed. */
export const copyOf = (piece: Piece): Piece => (piece instanceof Uint8Array ? new Uint8Array(piece) : piece);

export const lengthOf = (piece: Piece): number => (piece instanceof Uint8Array ? piece : piece[0]).length;

/** Calls `take` with each part of the data, none too long for one call. */
export function eachSlice(data: unknown, encoding: unknown, take: (piece: Piece) => void): void {
  const piece = toPiece(data, 'data', encoding);
  if (lengthOf(piece) <= DATA_SLICE) take(piece);
  else if (piece instanceof Uint8Array) {
    for (let at = 0; at < piece.length; at += DATA_SLICE) take(piece.subarray(at, at + DATA_SLICE));
  } else if (/^(hex|base64(url)?)$/i.test(`${encoding}`)) eachSlice(platform.Buffer.from(data, encoding), null, take);
  else {
    const [text] = piece;
    for (let at = 0, end = 0; at < text.length; at = end) {
      end = at + DATA_SLICE;
      // Not between the halves of a surrogate pair.
      if ((text.charCodeAt(end - 1) & 0xfc00) === 0xd800) end--;
      take([text.slice(at, end), piece[1]]);
    }
  }
}
