/** A compressor or decompressor in the worker. Its output comes a part at a time, and so counts as the guest's memory. */
import { DATA_SLICE } from '../../../protocol/library-limits.js';
import { CODEC_OPTIONS, type CodecKind, type CodecReply, type Step } from '../../../protocol/zlib-calls.js';
import { bytesOf } from '../shared/bytes.js';

export const ask = <Result>(operation: string, ...args: unknown[]): Result =>
  libraryHost.call('zlib', operation, ...args);

export class Codec {
  /** Undefined once the worker has dropped it. */
  #handle: number | undefined;
  #given = 0;
  consumed = 0;

  constructor(kind: CodecKind, options: Record<string, unknown>) {
    const entries = CODEC_OPTIONS.map((name) => [name, bytesOf(options[name]) ?? options[name]]);
    this.#handle = ask('open', kind, Object.fromEntries(entries));
  }

  /** A decompressor stops at the end of its stream, whatever comes after. */
  get hasIgnoredInput(): boolean {
    return this.#handle === undefined && this.consumed < this.#given;
  }

  /** All the output for these bytes. The worker does no more of the work than has been read. */
  *run(bytes: Uint8Array, step: Step): Generator<Uint8Array> {
    this.#given += bytes.length;
    for (let at = 0; this.#handle !== undefined && (at === 0 || at < bytes.length); at += DATA_SLICE) {
      const isLast = at + DATA_SLICE >= bytes.length;
      let [output, state] = this.#call('feed', bytes.subarray(at, at + DATA_SLICE), isLast ? step : 'write');
      for (;;) {
        if (output.length > 0) yield output;
        if (state !== 'full') break;
        [output, state] = this.#call('read');
      }
    }
  }

  #call(operation: string, ...args: unknown[]): CodecReply {
    try {
      const reply = ask<CodecReply>(operation, this.#handle, ...args);
      if (reply[1] === 'ended') this.#handle = undefined;
      this.consumed = reply[2];
      return reply;
    } catch (thrown) {
      this.close();
      const constant = `${(thrown as { code?: string }).code}`.replace('ERR__', 'BROTLI_DECODER_');
      const errno = ask<Record<string, number>>('constants')[constant];
      throw errno === undefined ? thrown : Object.assign(thrown as Error, { errno });
    }
  }

  close(): void {
    if (this.#handle !== undefined) ask('close', this.#handle);
    this.#handle = undefined;
  }
}

type Done = (error?: unknown) => void;

/** Moves a codec's output into a stream, no faster than the stream is read. */
export class Pump {
  readonly #codec: Codec;
  /** Says whether the stream has room for more. */
  readonly #push: (bytes: Uint8Array) => boolean;
  #job: { outputs: Iterator<Uint8Array>; done: Done } | undefined;
  #hasRoom = true;

  constructor(codec: Codec, push: (bytes: Uint8Array) => boolean) {
    this.#codec = codec;
    this.#push = push;
  }

  start(bytes: Uint8Array, step: Step, done: Done): void {
    this.#job = { outputs: this.#codec.run(bytes, step), done };
    this.#pump();
  }

  /** The stream wants more. */
  resume(): void {
    this.#hasRoom = true;
    this.#pump();
  }

  stop(reason?: unknown): void {
    this.#codec.close();
    this.#finish(reason);
  }

  #finish(error?: unknown): void {
    const job = this.#job;
    this.#job = undefined;
    job?.done(error);
  }

  #pump(): void {
    while (this.#job && this.#hasRoom) {
      let next: IteratorResult<Uint8Array>;
      try {
        next = this.#job.outputs.next();
      } catch (thrown) {
        this.#finish(thrown);
        return;
      }
      if (next.done) this.#finish();
      else {
        // A stream may ask for more from within `push`.
        this.#hasRoom = false;
        this.#hasRoom = this.#push(next.value) || this.#hasRoom;
      }
    }
  }
}
