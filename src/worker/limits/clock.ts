/**
 * `timeout` and `cpuTimeout`. A run's clock is the sum of two things: the CPU time that was measured for it, and the
 * time for which it chose to wait, for a timer or a host function. Nothing else moves it, so time in which the run is
 * ready but kept from a core, by the worker's queue, a loaded machine or a stalled host, is never charged.
 */
import { TRANSIT_MS } from '../../protocol/timings.js';

export type TimeLimit = 'timeout' | 'cpuTimeout';

export class Clock {
  readonly timeoutMs: number;
  readonly cpuTimeoutMs: number;
  #cpuMs = 0;
  #waitedMs = 0;
  /** When the present wait began, by `performance.now`. */
  #waitingSince: number | undefined;
  /** Each holds the milliseconds that it may still excuse. */
  #excuses: { leftMs: number }[] = [];

  constructor(timeoutMs: number, cpuTimeoutMs: number) {
    this.timeoutMs = timeoutMs;
    this.cpuTimeoutMs = cpuTimeoutMs;
  }

  get cpuMs(): number {
    return this.#cpuMs;
  }

  /** It counts all of the present wait, which `boundWait` may yet shorten. */
  get elapsedMs(): number {
    return this.#cpuMs + this.#waitedMs + this.#presentWaitMs;
  }

  get isWaiting(): boolean {
    return this.#waitingSince !== undefined;
  }

  /** How much more CPU time the run may use. */
  get leftMs(): number {
    return Math.min(this.timeoutMs - this.elapsedMs, this.cpuTimeoutMs - this.#cpuMs);
  }

  /** The limit that has been passed, or of two the one that was passed first. */
  get passedLimit(): TimeLimit | undefined {
    const pastTimeout = this.elapsedMs - this.timeoutMs;
    const pastCpuTimeout = this.#cpuMs - this.cpuTimeoutMs;
    if (pastTimeout < 0 && pastCpuTimeout < 0) return undefined;
    return pastTimeout >= pastCpuTimeout ? 'timeout' : 'cpuTimeout';
  }

  chargeCpu(ms: number): void {
    const excuse = this.#excuses.length > 0 ? this.#excuses.find(({ leftMs }) => leftMs > 0) : undefined;
    const excusedMs = Math.min(ms, excuse?.leftMs ?? 0);
    if (excuse) excuse.leftMs -= excusedMs;
    this.#cpuMs += ms - excusedMs;
  }

  /** For a guest that sleeps without the worker's help, as WebAssembly's `memory.atomic.wait` does. */
  chargeSleep(ms: number): void {
    this.#waitedMs += ms;
  }

  /** Leaves out up to `maxMs` of the CPU time that is charged before the returned function is called. */
  excuse(maxMs: number): () => void {
    const excuse = { leftMs: maxMs };
    this.#excuses.push(excuse);
    return () => {
      this.#excuses = this.#excuses.filter((other) => other !== excuse);
    };
  }

  beginWait(): void {
    this.#waitingSince ??= performance.now();
  }

  /** What the run waits for has taken `tookMs` by its own measure. Any more of the present wait was others' delay. */
  boundWait(tookMs: number): void {
    if (this.#waitingSince === undefined) return;
    this.#waitingSince = Math.max(this.#waitingSince, performance.now() - tookMs - TRANSIT_MS);
  }

  endWait(): void {
    this.#waitedMs += this.#presentWaitMs;
    this.#waitingSince = undefined;
  }

  get #presentWaitMs(): number {
    return this.#waitingSince === undefined ? 0 : performance.now() - this.#waitingSince;
  }
}
