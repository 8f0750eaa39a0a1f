/**
 * Keeps guests' traffic from holding up the host. Left alone, Node serves every socket that is ready, for up to 2 MB
 * each, before it does anything else. All runs share a few milliseconds in each turn of the event loop, and take turns.
 */
import type { Readable } from 'node:stream';

const MS_PER_TURN = 2;
/** One read of a socket. */
const SLICE_BYTES = 64 * 1024;

/** Each run's waiting work. The run that is next comes first. */
const queues = new Map<TimeSlicer, Set<() => void>>();
/** When this turn's time is up. It runs by the clock, so that it also covers what the work sets off. */
let deadline: number | undefined;

function hasTime(): boolean {
  if (deadline !== undefined) return performance.now() < deadline;
  deadline = performance.now() + MS_PER_TURN;
  setImmediate(nextTurn);
  return true;
}

function nextTurn(): void {
  deadline = undefined;
  for (const [slicer, queue] of queues) {
    if (!hasTime()) return;
    const work = queue.values().next().value as () => void;
    queue.delete(work);
    queues.delete(slicer);
    if (queue.size > 0) queues.set(slicer, queue);
    work();
  }
}

interface Sink {
  take(bytes: Buffer): void;
  end?(): void;
  isFull?(): boolean;
}

/** One run's place in the queue. */
export class TimeSlicer {
  /** How many times the pumps have been stopped. */
  #halts = 0;

  /** If the turn has none left, `retry` is called in a later one. It must not throw. */
  #hasTime(retry: () => void): boolean {
    if (hasTime()) return true;
    queues.set(this, (queues.get(this) ?? new Set()).add(retry));
    return false;
  }

  /** Does `work` now if there is time, and otherwise when there is. */
  run<Result>(work: () => Result | Promise<Result>): Promise<Result> {
    return new Promise((resolve, reject) => {
      const attempt = (): void => {
        try {
          resolve(work());
        } catch (error) {
          reject(error);
        }
      };
      if (this.#hasTime(attempt)) attempt();
    });
  }

  /**
   * Hands what `source` receives to `sink`, while there is time. Returns the function to call when the sink has room
   * again, which is also the listener for 'readable'.
   */
  pump(source: Readable, sink: Sink, sliceBytes = SLICE_BYTES): () => void {
    const halts = this.#halts;
    const isLive = (): boolean => halts === this.#halts && !source.destroyed;
    const pass = (): void => {
      while (!sink.isFull?.() && isLive() && this.#hasTime(pass)) {
        const bytes = source.read(source.readableLength > sliceBytes ? sliceBytes : undefined);
        if (bytes === null || !isLive()) return;
        sink.take(bytes);
      }
    };
    // After a halt the sink has missed some bytes, and must not take what it has for the whole.
    const end = (): unknown => halts === this.#halts && sink.end?.();
    if (source.readableEnded) end();
    source.on('readable', pass).once('end', end);
    return pass;
  }

  /** Stops the pumps that there are now, for good. */
  halt(): void {
    this.#halts++;
  }
}
