/** The guest's `zlib`, on Node's. Each export is a service (see ../service.ts), and handles a bounded slice of data. */
import zlib from 'node:zlib';
import {
  CODEC_KINDS,
  CODEC_OPTIONS,
  type CodecKind,
  type CodecReply,
  QUICK_INPUT_BYTES,
  type Step,
} from '../../../protocol/zlib-calls.js';
import type { Run } from '../../run.js';
import { bytesOf } from '../crypto/pieces.js';
import { handlesOf } from '../handles.js';
import { onThreadPool } from '../thread-pool.js';
import { Codec } from './codec.js';
import { footprintOf, type Params, screenParams, ZSTD_WINDOW_BITS } from './memory.js';

/** A generous guess at what a codec's buffers grow by, for each byte that goes in or comes out. */
const GROWTH_PER_BYTE = 32;
const CHUNK_BYTES = 64 * 1024;
/** Not every Node checks the kind of a flush before it hands that to the codec. */
const STEPS: Step[] = ['write', 'end', 'flush', 0, 1, 2];
const ZLIB_STEPS: Step[] = [...STEPS, 3, 4, 5];

interface OpenCodec {
  codec: Codec;
  steps: Step[];
  /** How much more memory it may come to take, and so be charged for. */
  unchargedBytes: number;
}

const unfinished = new WeakMap<Run, Set<Codec>>();

/** Their native memory is freed as the run ends, not when the collector comes. A session's last as long as it does. */
function unfinishedCodecs(run: Run): Set<Codec> | undefined {
  if (run.owner === run && !unfinished.has(run)) {
    unfinished.set(run, new Set());
    run.signal.addEventListener('abort', () => {
      for (const codec of unfinished.get(run) ?? []) codec.close();
    });
  }
  return unfinished.get(run);
}

/** All the output for a small input, or nothing if there is any more to it: an error, or much output. */
export function quickly(_run: Run, kind: CodecKind, input: Uint8Array): Buffer | undefined {
  if (!CODEC_KINDS.includes(kind) || /^(Brotli|Zstd)/.test(kind)) return undefined;
  const convert = Reflect.get(zlib, `${kind.charAt(0).toLowerCase()}${kind.slice(1)}Sync`);
  try {
    return convert(bytesOf(input, 'The data', QUICK_INPUT_BYTES), { maxOutputLength: 16 * QUICK_INPUT_BYTES });
  } catch {
    return undefined;
  }
}

export function open(run: Run, kind: CodecKind, untrusted: Record<string, unknown>): number {
  if (!CODEC_KINDS.includes(kind)) throw new TypeError('No such codec');
  if (!(kind in zlib)) throw new Error(`${kind} needs Node 22.15 or later in the host`);
  const options = Object.fromEntries(CODEC_OPTIONS.map((name) => [name, untrusted[name]]));
  if (options.dictionary) options.dictionary = bytesOf(options.dictionary as Uint8Array, 'A dictionary');
  // The codec sees 32 bits of each, and the checks must see the same number.
  const params: Params = Object.fromEntries(Object.entries(options.params ?? {}).map(([id, value]) => [id, value | 0]));
  screenParams(kind, params);
  const { atFirst, atMost } = footprintOf(kind, params);
  if (kind === 'ZstdDecompress') params[zlib.constants.ZSTD_d_windowLogMax] = ZSTD_WINDOW_BITS;

  const handles = handlesOf(run);
  const opened = {
    unchargedBytes: atMost - atFirst,
    steps: /^(Brotli|Zstd)/.test(kind) ? STEPS : ZLIB_STEPS,
  } as OpenCodec;
  const id = handles.open(opened, atFirst);
  try {
    opened.codec = new Codec(zlib[`create${kind}`]({ ...options, params, chunkSize: CHUNK_BYTES }));
  } catch (error) {
    handles.close(id);
    throw error;
  }
  unfinishedCodecs(run)?.add(opened.codec);
  return id;
}

function chargeGrowth(run: Run, id: number, dataBytes: number): void {
  const opened = handlesOf(run).get<OpenCodec>(id);
  const bytes = Math.min(opened.unchargedBytes, dataBytes * GROWTH_PER_BYTE);
  handlesOf(run).charge(id, bytes);
  opened.unchargedBytes -= bytes;
}

/** `begin` gives the codec its next input, if it has one. */
async function advance(run: Run, id: number, begin?: (codec: Codec) => void): Promise<CodecReply | undefined> {
  const { codec } = handlesOf(run).get<OpenCodec>(id);
  const reply = await onThreadPool(run, () => {
    begin?.(codec);
    return codec.read();
  });
  if (reply?.[1] === 'ended') close(run, id);
  else if (reply) chargeGrowth(run, id, reply[0].length);
  return reply;
}

export function feed(run: Run, id: number, untrustedInput: Uint8Array, step: Step): Promise<unknown> {
  const input = bytesOf(untrustedInput, 'The data of one call');
  if (!handlesOf(run).get<OpenCodec>(id).steps.includes(step)) throw new RangeError('No such kind of flush');
  chargeGrowth(run, id, input.length);
  return advance(run, id, (codec) => codec.feed(input, step));
}

export const read = (run: Run, id: number): Promise<unknown> => advance(run, id);

export function close(run: Run, id: number): void {
  const { codec } = handlesOf(run).get<OpenCodec>(id);
  codec.close();
  unfinishedCodecs(run)?.delete(codec);
  handlesOf(run).close(id);
}

export const crc32 = (_run: Run, data: Uint8Array, start: number): number =>
  zlib.crc32(bytesOf(data, 'The data'), start);

export const constants = (): object => ({ ...zlib.constants });
