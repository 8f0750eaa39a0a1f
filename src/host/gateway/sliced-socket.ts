/**
 * Stands between a socket and Node's HTTP, and passes on what arrives in the run's time slices. The parser calls back
 * for each request and each chunk, so a megabyte of tiny ones takes a quarter of a second.
 */
import type { Socket } from 'node:net';
import { Duplex } from 'node:stream';
import type { TimeSlicer } from '../time-slicer.js';

export class SlicedSocket extends Duplex {
  readonly #socket: Socket;
  readonly #pass: () => void;
  #released = false;

  constructor(socket: Socket, slicer: TimeSlicer, sliceBytes?: number) {
    super({ allowHalfOpen: socket.allowHalfOpen, decodeStrings: false });
    this.#socket = socket;
    // Until its first read, a stream buffers what is pushed even while it flows.
    this.read(0);
    const sink = {
      take: (bytes: Buffer) => this.push(bytes),
      end: () => this.push(null),
      // Only a flowing stream is parsed within `push`, where the time can be seen.
      isFull: () => !this.readableFlowing || this.destroyed,
    };
    this.#pass = slicer.pump(socket, sink, sliceBytes);
    this.on('resume', this.#pass).on('error', () => {});
    socket.on('timeout', () => this.emit('timeout')).on('error', (error) => this.destroy(error));
    socket.on('close', () => socket.readableEnded || this.destroy());
  }

  /** Gives the socket back, with all that has not been passed on. */
  release(): Socket {
    this.#released = true;
    this.destroy();
    return this.#socket.off('readable', this.#pass);
  }

  override _read(): void {}

  override _writev(chunks: Array<{ chunk: string | Buffer; encoding: BufferEncoding }>, done: () => void): void {
    const socket = this.#socket;
    socket.cork();
    for (const each of chunks) socket.write(each.chunk, each.encoding, each === chunks.at(-1) ? done : undefined);
    socket.uncork();
  }

  override _final(done: () => void): void {
    this.#socket.end(done);
  }

  override _destroy(error: Error | null, done: (error: Error | null) => void): void {
    if (!this.#released) this.#socket.destroy();
    // A socket closes in a later turn, so whoever awaits a response gets it before it is aborted.
    setImmediate(done, error);
  }

  // The rest is what Node's server and agent expect of a socket.

  destroySoon(): void {
    this.end(() => this.destroy());
  }

  setTimeout(ms: number): void {
    this.#socket.setTimeout(ms);
  }

  setKeepAlive(enable: boolean, delayMs: number): void {
    this.#socket.setKeepAlive(enable, delayMs);
  }

  ref(): void {
    this.#socket.ref();
  }

  unref(): void {
    this.#socket.unref();
  }
}
