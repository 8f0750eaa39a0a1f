/** One of Node's zlib streams, driven a step at a time. It works on the thread pool, and rests when nobody reads it. */
import type { Transform } from 'node:stream';
import type { Zlib } from 'node:zlib';
import type { CodecReply, Step } from '../../../protocol/zlib-calls.js';

/** The codec pauses once this much of its output waits for the guest. */
const REPLY_BYTES = 256 * 1024;

export class Codec {
  readonly #stream: Transform & Zlib;
  #state: 'idle' | 'working' | 'ended' = 'idle';
  #error: Error | undefined;
  #output: Buffer[] = [];
  #outputBytes = 0;
  #lastRead: Promise<unknown> = Promise.resolve();
  #wake: (() => void) | undefined;

  constructor(stream: Transform & Zlib) {
    this.#stream = stream;
    stream.on('data', (chunk: Buffer) => {
      this.#output.push(chunk);
      this.#outputBytes += chunk.length;
      if (this.#outputBytes < REPLY_BYTES) return;
      stream.pause();
      this.#wake?.();
    });
    stream.on('end', () => this.#enter('ended'));
    stream.on('error', (error) => {
      this.#error = error;
      this.#enter('ended');
    });
  }

  #enter(state: 'idle' | 'ended'): void {
    if (this.#state !== 'ended') this.#state = state;
    this.#wake?.();
  }

  feed(input: Buffer, step: Step): void {
    if (this.#state === 'ended') return;
    if (this.#state === 'working') throw new TypeError('The codec has output still to be read');
    this.#state = 'working';
    const stream = this.#stream;
    // After the stream's own events, which may say that this input has ended it.
    const done = (): void => void setImmediate(() => this.#enter('idle'));
    if (step === 'end') stream.end(input);
    else if (step === 'write') stream.write(input, done);
    else if (step === 'flush') stream.flush(done);
    else stream.flush(step, done);
  }

  /** Waits until the step is done, or has given as much as one reply holds. */
  read(): Promise<CodecReply> {
    const reply = this.#nextReply();
    this.#lastRead = reply.catch(() => {});
    return reply;
  }

  async #nextReply(): Promise<CodecReply> {
    const stream = this.#stream.resume();
    while (this.#state === 'working' && this.#outputBytes < REPLY_BYTES) {
      await new Promise<void>((wake) => {
        this.#wake = wake;
      });
    }
    if (this.#error) throw this.#error;
    const output = Buffer.concat(this.#output);
    this.#output = [];
    this.#outputBytes = 0;
    if (this.#state === 'idle' && stream.readableLength > 0) {
      // The step is over, and the pause has kept the last of its output in the stream.
      this.#state = 'working';
      stream.once('resume', () => setImmediate(() => this.#enter('idle')));
    }
    return [output, this.#state === 'working' ? 'full' : this.#state, stream.bytesWritten];
  }

  /** A step that is under way finishes first: its promise is what holds its place in the thread pool. */
  close(): void {
    void this.#lastRead.then(() => this.#stream.destroy());
  }
}
