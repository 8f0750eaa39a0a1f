/** The stream classes of `zlib`, which a script that only calls its functions need not load. */
import { CODEC_KINDS, type CodecKind, type Step } from '../../protocol/zlib-calls.js';
import { platform } from './shared/platform.js';
import type * as Streams from './stream.js';
import { Codec, Pump } from './zlib/codec.js';

type Done = (error?: unknown) => void;
type Options = Record<string, unknown>;

const { Buffer } = platform;
const { Transform } = libraryHost.library<typeof Streams>('stream').default;

/** Empty chunks that stand for a flush, so that it takes its place among the writes. */
const flushes = new WeakMap<object, Step>();

class Zlib extends Transform {
  readonly #codec: Codec;
  readonly #pump: Pump;

  constructor(kind: CodecKind, options: Options) {
    super({ highWaterMark: options.highWaterMark });
    this.#codec = new Codec(kind, options);
    this.#pump = new Pump(this.#codec, (bytes) => this.push(Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length)));
  }

  get bytesWritten(): number {
    return this.#codec.consumed;
  }

  flush(kind?: number | Done, done: Done | undefined = typeof kind === 'function' ? kind : undefined): void {
    const marker = Buffer.alloc(0);
    flushes.set(marker, typeof kind === 'number' ? kind : 'flush');
    if (this.writableEnded) platform.process.nextTick(() => done?.());
    else this.write(marker, done);
  }

  close(done?: Done): void {
    if (done) this.on('close', done);
    this.destroy();
  }

  _transform(chunk: Uint8Array, _encoding: string, done: Done): void {
    this.#pump.start(chunk, flushes.get(chunk) ?? 'write', done);
  }

  _flush(done: Done): void {
    this.#pump.start(Buffer.alloc(0), 'end', done);
  }

  override _read(size: number): void {
    this.#pump.resume();
    super._read(size);
  }

  _destroy(error: unknown, done: Done): void {
    this.#codec.close();
    done(error);
  }
}

function classFor(kind: CodecKind): new (options?: Options) => Zlib {
  class Named extends Zlib {
    constructor(options?: Options) {
      super(kind, options ?? {});
    }
  }
  return Object.defineProperty(Named, 'name', { value: kind });
}

export const classes = Object.fromEntries(CODEC_KINDS.map((kind) => [kind, classFor(kind)])) as Record<
  CodecKind,
  ReturnType<typeof classFor>
>;
