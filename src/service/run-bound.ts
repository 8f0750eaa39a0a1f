/** Holds one tenant to its `maxRuns`. Its other runs wait here, in order, and take no place in the sandbox's queue. */
import { BUSY } from './refusal.js';

interface Waiter {
  places: number;
  enter(): void;
}

export class RunBound {
  readonly maxRuns: number;
  readonly #waiters = new Set<Waiter>();
  readonly #maxWaiting: number;
  #free: number;

  constructor(maxRuns: number, maxWaiting: number) {
    this.maxRuns = maxRuns;
    this.#free = maxRuns;
    this.#maxWaiting = maxWaiting;
  }

  /**
   * Calls `work` when that many places are free. An abort ends the wait too: `work` then starts nothing, and gives
   * the result of an aborted run.
   */
  async within<Result>(places: number, signal: AbortSignal | undefined, work: () => Promise<Result>): Promise<Result> {
    if (this.#waiters.size === 0 && places <= this.#free) this.#free -= places;
    else if (!(await this.#wait(places, signal))) return work();
    try {
      return await work();
    } finally {
      this.#free += places;
      this.#admit();
    }
  }

  /** True once the places are taken, and false on an abort. */
  async #wait(places: number, signal: AbortSignal | undefined): Promise<boolean> {
    if (signal?.aborted) return false;
    if (this.#waiters.size >= this.#maxWaiting) throw BUSY;
    return new Promise((resolve) => {
      const leave = (): void => {
        this.#waiters.delete(waiter);
        resolve(false);
        this.#admit();
      };
      const enter = (): void => {
        signal?.removeEventListener('abort', leave);
        resolve(true);
      };
      const waiter = { places, enter };
      signal?.addEventListener('abort', leave, { once: true });
      this.#waiters.add(waiter);
    });
  }

  #admit(): void {
    for (const waiter of this.#waiters) {
      if (waiter.places > this.#free) return;
      this.#free -= waiter.places;
      this.#waiters.delete(waiter);
      waiter.enter();
    }
  }
}
