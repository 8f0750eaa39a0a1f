/** What the guest's `zlib` asks of the worker's, and the replies. */

/** The names of Node's classes. */
export const CODEC_KINDS = [
  'Deflate',
  'Inflate',
  'DeflateRaw',
  'InflateRaw',
  'Gzip',
  'Gunzip',
  'Unzip',
  'BrotliCompress',
  'BrotliDecompress',
  'ZstdCompress',
  'ZstdDecompress',
] as const;

export type CodecKind = (typeof CODEC_KINDS)[number];

/** Those of Node's options that change what a codec writes. */
export const CODEC_OPTIONS =
  'level windowBits memLevel strategy dictionary flush finishFlush params pledgedSrcSize'.split(' ');

/** The worker gzips this much on its own thread in well under a millisecond. */
export const QUICK_INPUT_BYTES = 16 * 1024;

/** What follows the bytes of a call: nothing, the end of the input, or a flush of Node's default kind or of this one. */
export type Step = 'write' | 'end' | 'flush' | number;

export type CodecReply = [
  output: Uint8Array,
  /** `full`: there is more output to read first. `ended`: the worker has dropped the codec. */
  state: 'full' | 'idle' | 'ended',
  /** The bytes of input that the codec has used so far. */
  consumed: number,
];
