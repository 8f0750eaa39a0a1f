/** The pipe to one worker process: frames out, checked messages in, and its end. Nothing that it sends is trusted. */
import type { Socket } from 'node:net';
import { type Body, FrameReader, FrameWriter } from '../../protocol/frames.js';
import { MIN_ARGUMENT_LIMIT } from '../../protocol/limits.js';
import { type HostMessage, parseWorkerMessage, type WorkerMessage } from '../../protocol/messages.js';
import { PacedWriter } from '../../protocol/paced-writer.js';
import type { Part } from '../../protocol/value/format.js';
import { readDirectly } from './direct-reads.js';
import { unstalledNow } from './stall-clock.js';
import type { WorkerProcess } from './worker-process.js';

export interface ChannelEvents {
  /** It may throw, which counts as a breach of the protocol. */
  message(message: WorkerMessage, bodies: Part[]): void;
  /** The messages of one read have been handled. */
  read(): void;
}

const MAX_STDERR = 2000;

export class WorkerChannel {
  readonly process: WorkerProcess;
  /** Resolves when the process, and its jail, have gone. */
  readonly exited: Promise<void>;
  /** When it last showed life, by `unstalledNow`. */
  heardAt = unstalledNow();
  stderr = '';

  readonly #writer = new FrameWriter();
  readonly #stdin: PacedWriter | undefined;
  readonly #pipes: (Socket | null)[];
  readonly #reader: FrameReader;
  #isListening = true;

  constructor(process: WorkerProcess, events: ChannelEvents) {
    this.process = process;
    this.#reader = new FrameReader((untrusted, bodies) => {
      if (this.#isListening) events.message(parseWorkerMessage(untrusted), bodies);
    });
    this.#reader.maxFrameBytes = MIN_ARGUMENT_LIMIT;
    const { child } = process;
    this.#stdin = child.stdin ? new PacedWriter(child.stdin) : undefined;
    const stdout =
      child.stdout &&
      readDirectly(child.stdout, {
        buffer: () => this.#reader.nextBuffer(),
        callback: (length, buffer) => {
          this.#onRead(buffer, length);
          events.read();
          return true;
        },
      });
    this.#pipes = (child.stdio ?? []).map((pipe) => (pipe === child.stdout ? stdout : pipe) as Socket | null);
    child.stderr?.on('data', (chunk: Buffer) => {
      if (this.stderr.length < MAX_STDERR) this.stderr = (this.stderr + chunk).slice(0, MAX_STDERR);
    });
    // A broken pipe is followed by the exit, which is what matters.
    for (const stream of this.#pipes) stream?.on('error', () => {});
    this.exited = new Promise<void>((resolve) => {
      child.once('close', () => resolve());
      child.on('error', (error) => {
        this.stderr ||= error.message;
        resolve();
      });
    });
    this.#keepHostAlive(false);
  }

  allowFrames(bytes: number): void {
    this.#reader.maxFrameBytes = Math.max(this.#reader.maxFrameBytes, bytes);
  }

  /** With `mayLinger`, the message waits for what the rest of this turn of the event loop brings, such as more runs. */
  send(message: HostMessage, bodies: Body[], mayLinger: boolean): void {
    if (this.#writer.isEmpty) (mayLinger ? setImmediate : process.nextTick)(() => this.#flush());
    this.#writer.add(message, ...bodies);
  }

  /**
   * In its first milliseconds the inner half of bubblewrap does not yet die with the outer, so the signal goes to their
   * process group. If the inner half has left that group already, its worker finds the pipe closed and ends itself.
   */
  kill(): void {
    const { child } = this.process;
    this.#isListening = false;
    this.#keepHostAlive(true);
    child.stdin?.destroy();
    if (child.pid === undefined || child.exitCode !== null || child.signalCode !== null) return;
    try {
      process.kill(-child.pid, 'SIGKILL');
    } catch {
      // Windows has no process groups.
      child.kill('SIGKILL');
    }
  }

  #flush(): void {
    if (this.#stdin) this.#writer.writeTo(this.#stdin);
  }

  /** The dispatcher keeps the host alive while there are runs. A worker does so only while it dies. */
  #keepHostAlive(isKept: boolean): void {
    const { child } = this.process;
    for (const handle of [child, ...this.#pipes]) {
      if (isKept) handle?.ref();
      else handle?.unref();
    }
  }

  #onRead(buffer: Uint8Array, length: number): void {
    if (!this.#isListening) return;
    this.heardAt = unstalledNow();
    try {
      this.#reader.received(buffer as Buffer, length);
    } catch (error) {
      this.stderr ||= `The worker broke the protocol: ${(error as Error).message}`;
      this.kill();
    }
  }
}
