/**
 * Keeps a run's HTTP from holding up the host. The parser calls back for each request and each chunk, so a megabyte of
 * tiny ones takes a quarter of a second, and Node would parse what every connection has before it did anything else.
 */
import type { Socket } from 'node:net';
import { Duplex } from 'node:stream';

const MS_PER_TURN = 4;

/** The time that some connections may spend together in one turn of the event loop. */
export class Pace {
  readonly #waiting = new Set<() => void>();
  #spentMs = 0;
  #turn: NodeJS.Immediate | undefined;

  /** If it has none left, `retry` is called in a later turn. */
  hasTime(retry: () => void): boolean {
    if (this.#spentMs < MS_PER_TURN) return true;
    this.#waiting.add(retry);
    return false;
  }

  charge(ms: number): void {
    this.#spentMs += ms;
    this.#turn ??= setImmediate(() => {
      this.#turn = undefined;
      this.#spentMs = 0;
      for (const retry of this.#waiting) {
        if (this.#spentMs >= MS_PER_TURN) break;
        this.#waiting.delete(retry);
        retry();
      }
    });
  }
}

/** Stands between a socket and Node's HTTP, and passes on what arrives in slices, while `pace` has time. */
export class PacedSocket extends Duplex {
  readonly #socket: Socket;
  readonly #pace: Pace;
  readonly #sliceBytes: number;
  #released = false;

  constructor(socket: Socket, pace: Pace, sliceBytes: number) {
    super({ allowHalfOpen: socket.allowHalfOpen, decodeStrings: false });
    this.#socket = socket;
    this.#pace = pace;
    this.#sliceBytes = sliceBytes;
    // Until its first read, a stream buffers what is pushed even while it flows.
    this.read(0);
    this.on('resume', this.#pass).on('error', () => {});
    socket.on('readable', this.#pass).on('end', () => this.push(null));
    socket.on('timeout', () => this.emit('timeout')).on('error', (error) => this.destroy(error));
    socket.on('close', () => socket.readableEnded || this.destroy());
  }

  /** Only a flowing stream is parsed within `push`, where the time can be seen. */
  readonly #pass = (): void => {
    const socket = this.#socket;
    while (this.readableFlowing && !this.destroyed && this.#pace.hasTime(this.#pass)) {
      const bytes = socket.read(socket.readableLength > this.#sliceBytes ? this.#sliceBytes : undefined);
      if (bytes === null || socket.destroyed) return;
      const start = performance.now();
      this.push(bytes);
      this.#pace.charge(performance.now() - start);
    }
  };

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
