/** Charges a run for what the worker does for it outside its isolate: parsing its source, and its guest's services. */
import type { Clock } from './clock.js';
import { cpuMeter, type Reading } from './cpu-meter.js';
import { ownCpuMsIn } from './threads.js';

export class WorkMeter {
  readonly #clock: Clock;
  /** When the synchronous work in hand was last charged, by `performance.now`. */
  #syncSince: number | undefined;
  /** Promises of its work that have not settled. One reading covers them all. */
  #pending = 0;
  #helper: Reading | undefined;

  constructor(clock: Clock) {
    this.#clock = clock;
  }

  /** Work may nest, and is charged once. */
  charge<T>(work: () => T): T {
    const isOutermost = this.#syncSince === undefined;
    if (isOutermost) this.#syncSince = performance.now();
    try {
      const result = work();
      if (result instanceof Promise) this.#follow(result);
      return result;
    } finally {
      if (isOutermost) {
        this.#chargeSync();
        this.#syncSince = undefined;
      }
    }
  }

  excuse(maxMs: number): () => void {
    this.#chargeUpToNow();
    const end = this.#clock.excuse(maxMs);
    return () => {
      this.#chargeUpToNow();
      end();
    };
  }

  /** The run is over, and its figures no longer change. */
  close(): void {
    if (this.#helper) cpuMeter.stop(this.#helper);
    this.#helper = undefined;
  }

  #chargeUpToNow(): void {
    this.#chargeSync();
    cpuMeter.sample();
  }

  #chargeSync(): void {
    if (this.#syncSince === undefined) return;
    const now = performance.now();
    this.#clock.chargeCpu(ownCpuMsIn(now - this.#syncSince));
    this.#syncSince = now;
  }

  #follow(work: Promise<unknown>): void {
    this.#pending++;
    this.#helper ??= cpuMeter.start({
      isGuest: false,
      wallMs: () => performance.now(),
      chargeCpu: (ms) => this.#clock.chargeCpu(ms),
    });
    const settled = (): void => {
      if (--this.#pending > 0) return;
      cpuMeter.sample();
      this.close();
    };
    work.then(settled, settled);
  }
}
