/** The module `zlib`. The worker's own does the work: see src/worker/services/zlib.ts. */
import { DATA_SLICE } from '../../protocol/library-limits.js';
import { CODEC_KINDS, type CodecKind, QUICK_INPUT_BYTES } from '../../protocol/zlib-calls.js';
import { bytesOf } from './shared/bytes.js';
import { callable, coded, integer, invalidType } from './shared/errors.js';
import { later } from './shared/later.js';
import { platform } from './shared/platform.js';
import { ask, Codec } from './zlib/codec.js';
import type * as Streams from './zlib-streams.js';

type Options = Record<string, unknown>;
type Callback = (error: unknown, result?: unknown) => void;

const { Buffer } = platform;

function inputOf(data: unknown, name: string): Uint8Array {
  const bytes = typeof data === 'string' ? Buffer.from(data) : bytesOf(data);
  if (bytes) return bytes;
  throw invalidType(name, 'of type string or an instance of Buffer, TypedArray, DataView, or ArrayBuffer', data);
}

/** Throws at once for a bad argument, and gives the work itself as a function. */
function prepare(kind: CodecKind, data: unknown, given: Options | null | undefined): () => unknown {
  const options = given ?? {};
  const input = inputOf(data, 'buffer');
  const limit = integer(options.maxOutputLength ?? Number.MAX_SAFE_INTEGER, 'options.maxOutputLength', 1);
  const isPlain = Object.keys(options).length === 0 && input.length <= QUICK_INPUT_BYTES;
  const quick = isPlain && ask<Uint8Array | undefined>('quickly', kind, input);
  if (quick) return () => Buffer.from(quick);
  const codec = new Codec(kind, { pledgedSrcSize: input.length, ...options });
  return () => {
    const parts: Uint8Array[] = [];
    let length = 0;
    for (const part of codec.run(input, 'end')) {
      parts.push(part);
      length += part.length;
      if (length <= limit) continue;
      codec.close();
      throw coded(new RangeError(`Cannot create a Buffer larger than ${limit} bytes`), 'ERR_BUFFER_TOO_LARGE');
    }
    const buffer = Buffer.concat(parts);
    return options.info ? { buffer, engine: { bytesWritten: codec.consumed } } : buffer;
  };
}

function crc32(data: unknown, start: unknown = 0): number {
  const bytes = inputOf(data, 'data');
  let sum = integer(start, 'value', 0, 2 ** 32 - 1);
  for (let at = 0; at < bytes.length; at += DATA_SLICE) sum = ask('crc32', bytes.subarray(at, at + DATA_SLICE), sum);
  return sum;
}

let constants: Record<string, number> | undefined;

function loadConstants(): Record<string, number> {
  constants ??= ask<Record<string, number>>('constants');
  return constants;
}

const zlib: Record<string, unknown> = { crc32 };
const addLazily = (name: string, get: () => unknown): unknown =>
  Object.defineProperty(zlib, name, { get, enumerable: true, configurable: true });

addLazily('constants', loadConstants);
// Older code reads these from the module itself.
const OLD_NAMES =
  'NO_FLUSH SYNC_FLUSH FULL_FLUSH FINISH NO_COMPRESSION BEST_SPEED BEST_COMPRESSION DEFAULT_COMPRESSION';
for (const name of OLD_NAMES.split(' ')) addLazily(`Z_${name}`, () => loadConstants()[`Z_${name}`]);

for (const kind of CODEC_KINDS) {
  const name = kind.replace(/^./, (first) => first.toLowerCase());
  const streamClass = () => libraryHost.library<typeof Streams>('zlib-streams').classes[kind];
  zlib[`${name}Sync`] = (data: unknown, options?: Options): unknown => prepare(kind, data, options)();
  zlib[name] = (data: unknown, ...rest: unknown[]): void => {
    const callback = callable(rest.pop() as Callback, 'callback');
    later(callback, prepare(kind, data, rest[0] as Options));
  };
  zlib[`create${kind}`] = (options?: Options): unknown => new (streamClass())(options);
  addLazily(kind, streamClass);
}

export default zlib;
