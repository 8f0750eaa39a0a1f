/** What a codec may take of the worker's memory. Its options decide that, so only those with a known cost are passed on. */
import { constants } from 'node:zlib';
import { MIB } from '../../../protocol/limits.js';
import type { CodecKind } from '../../../protocol/zlib-calls.js';
import { overLimit } from '../arguments.js';

export type Params = Record<string, number>;

/** Brotli's buffers grow with the data, up to a size that its window sets. The others are taken at once. */
export interface Footprint {
  atFirst: number;
  atMost: number;
}

/** The largest window of Brotli's standard. */
const BROTLI_WINDOW_BITS = 24;
/** Zstandard's levels up to 19 need no larger window, and HTTP allows no larger one. */
export const ZSTD_WINDOW_BITS = 23;
/** The highest level of each range, and MiB for a compressor of that level. */
const ZSTD_LEVELS = [
  [4, 6],
  [9, 20],
  [12, 50],
  [19, 96],
] as const;

const ALLOWED_PARAMS: Partial<Record<CodecKind, RegExp>> = {
  BrotliCompress: /^BROTLI_PARAM_(MODE|QUALITY|LGWIN|SIZE_HINT|DISABLE_LITERAL_CONTEXT_MODELING)$/,
  ZstdCompress: /^ZSTD_c_(compressionLevel|checksumFlag|contentSizeFlag|dictIDFlag)$/,
};

export function screenParams(kind: CodecKind, params: Params): void {
  const allowed = Object.entries(constants).filter(([name]) => ALLOWED_PARAMS[kind]?.test(name));
  if (Object.keys(params).every((key) => allowed.some(([, id]) => `${id}` === key))) return;
  const names = allowed.map(([name]) => name).join(', ') || 'none';
  throw Object.assign(new RangeError(`The params that ${kind} takes here are: ${names}`), {
    code: 'GLOVEBOX_LIBRARY_LIMIT',
  });
}

const fixed = (mib: number): Footprint => ({ atFirst: mib * MIB, atMost: mib * MIB });

export function footprintOf(kind: CodecKind, params: Params): Footprint {
  switch (kind) {
    case 'BrotliCompress': {
      const bits = Math.min(
        params[constants.BROTLI_PARAM_LGWIN] ?? constants.BROTLI_DEFAULT_WINDOW,
        BROTLI_WINDOW_BITS,
      );
      return { atFirst: 2 * MIB, atMost: 32 * MIB + 12 * 2 ** bits };
    }
    case 'BrotliDecompress':
      return { atFirst: MIB, atMost: MIB + 2 ** BROTLI_WINDOW_BITS };
    case 'ZstdCompress': {
      const level = params[constants.ZSTD_c_compressionLevel] ?? 0;
      const [, mib] = ZSTD_LEVELS.find(([highest]) => level <= highest) ?? [];
      if (!mib) throw overLimit("Zstandard's level", '19');
      return fixed(mib);
    }
    case 'ZstdDecompress':
      return { atFirst: MIB, atMost: MIB + 2 ** ZSTD_WINDOW_BITS };
    default:
      return fixed(0.5);
  }
}
