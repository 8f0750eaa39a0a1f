import type { Piece } from '../../../protocol/crypto-calls.js';
import { DATA_SLICE } from '../../../protocol/library-limits.js';
import { overLimit, text } from '../arguments.js';

/** The name of an algorithm or encoding. */
export const name = (untrusted: unknown): string => text(untrusted, 256, 'A name');

export function bytesOf(untrusted: Piece, what: string, maxLength = DATA_SLICE): Buffer {
  if (untrusted instanceof Uint8Array) {
    if (untrusted.length > maxLength) throw overLimit(what, `${maxLength} bytes`);
    return Buffer.from(untrusted.buffer, untrusted.byteOffset, untrusted.length);
  }
  const encoding = name(untrusted[1] ?? 'utf8');
  return Buffer.from(text(untrusted[0], maxLength, what), Buffer.isEncoding(encoding) ? encoding : 'utf8');
}

/** Node's own functions say what is wrong with a number. This only keeps a large one from them. */
export function size(untrusted: unknown, what: string): number {
  if ((untrusted as number) > DATA_SLICE) throw overLimit(what, `${DATA_SLICE} bytes`);
  return untrusted as number;
}
