/**
 * The runs that are queued on one isolate: one that has begun, and any behind it. Their CPU time is measured as a whole,
 * and the worker hears that a run has finished only some time after the next has begun. So the time is held until it is
 * known who was computing, and is then shared by the times at which the guest's own thread posted the results.
 */
import type { Ending, Run } from '../run.js';

export interface Finished {
  run: Run;
  ending: Ending;
  /** How long it had the isolate for, by a clock of whole milliseconds. */
  spanMs: number;
}

/** The time that is assumed for a run that began and ended within one millisecond of `Date.now`. */
const BRIEF_MS = 0.1;

export class Batch {
  /** The CPU time of the current run's present turn. */
  turnCpuMs = 0;
  /** When that turn began, by `Date.now`. */
  #spanStart = Date.now();
  readonly #runs: Run[];
  #finished: Finished[] = [];
  /** How many of the finished runs have had their share of the CPU time. */
  #chargedCount = 0;
  #declined: Run[] = [];
  #begunCount = 1;
  #unsharedMs = 0;

  constructor(runs: Run[]) {
    this.#runs = runs;
  }

  /** The run whose code is running or waiting, as far as the worker has heard. */
  get current(): Run | undefined {
    return this.#runs[0];
  }

  /** With followers, a later run than `current` may be the one that computes. */
  get hasFollowers(): boolean {
    return this.#runs.length > 1;
  }

  finish(ending: Ending, postedAt: number): void {
    this.#finished.push({ run: this.#runs.shift() as Run, ending, spanMs: Math.max(0, postedAt - this.#spanStart) });
    this.#spanStart = postedAt;
    this.#begunCount++;
    this.turnCpuMs = 0;
  }

  /** Sets aside the runs from this place on, which will not begin here. Says whether there were any. */
  decline(from: number): boolean {
    if (this.#runs.length <= from) return false;
    this.#declined.unshift(...this.#runs.splice(from));
    return true;
  }

  /** Declines the followers, but for those among the first `begunCount` runs of the batch. */
  declineAfter(begunCount: number): boolean {
    return this.decline(Math.max(1, begunCount - this.#begunCount + 1));
  }

  chargeCpu(ms: number): void {
    this.#unsharedMs += ms;
    if (this.hasFollowers) return;
    const { current } = this;
    const uncharged = this.#finished.slice(this.#chargedCount);
    this.#chargedCount = this.#finished.length;
    const currentSpanMs = !current ? 0 : uncharged.length > 0 ? Math.max(BRIEF_MS, Date.now() - this.#spanStart) : 1;
    const spansMs = uncharged.reduce((sum, { spanMs }) => sum + Math.max(BRIEF_MS, spanMs), currentSpanMs);
    const rate = spansMs > 0 ? this.#unsharedMs / spansMs : 0;
    this.#unsharedMs = 0;
    for (const { run, spanMs } of uncharged) run.clock.chargeCpu(rate * Math.max(BRIEF_MS, spanMs));
    current?.clock.chargeCpu(rate * currentSpanMs);
    this.turnCpuMs += rate * currentSpanMs;
  }

  /** Shares the growth of the isolate's heap among the runs that may have caused it. */
  recordHeap(grownBytes: number): void {
    const bytes = grownBytes / (this.#finished.length + this.#runs.length);
    for (const { run } of this.#finished) run.recordMemory(bytes);
    this.current?.recordMemory(bytes);
  }

  /** The runs that have finished, once their CPU time is known. */
  takeFinished(): Finished[] {
    if (this.#chargedCount < this.#finished.length) this.chargeCpu(0);
    const finished = this.#finished.splice(0, this.#chargedCount);
    this.#chargedCount = 0;
    return finished;
  }

  takeDeclined(): Run[] {
    return this.#declined.splice(0);
  }

  /** Takes the current run out, for an isolate that is being disposed of. */
  takeCurrent(): Run | undefined {
    this.decline(1);
    this.chargeCpu(0);
    return this.#runs.pop();
  }
}
