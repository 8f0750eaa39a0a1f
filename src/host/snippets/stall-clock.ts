/** Notices when the host's event loop was stalled, so that neither a run nor a worker is charged for that time. */
import { PATROL_MS, STALL_MS } from '../../protocol/timings.js';

let lookedAt = performance.now();
let totalMs = 0;

/** The length of all stalls up to `now`. Only differences mean anything, and only while a patrol keeps looking. */
function stalledMs(now: number): number {
  if (now - lookedAt > STALL_MS) totalMs += now - lookedAt - PATROL_MS;
  lookedAt = now;
  return totalMs;
}

/** `performance.now()`, on a clock that stands still during a stall. */
export function unstalledNow(): number {
  const now = performance.now();
  return now - stalledMs(now);
}

/** Times one run's host calls. A stall is left out, unless it was one of these very calls that held the event loop. */
export class CallTimer {
  readonly #startedAt = new Map<number, number>();
  #ownStallsMs = 0;
  /** The length of all stalls when the call in hand was entered. */
  #stalledAtEntry: number | undefined;

  begin(call: number): void {
    this.#startedAt.set(call, this.#now());
  }

  /** Wraps the steps that make a call. */
  *watch(steps: Generator<void, void>): Generator<void, void> {
    for (;;) {
      const stalledAtEntry = stalledMs(performance.now());
      this.#stalledAtEntry = stalledAtEntry;
      const { done } = steps.next();
      this.#ownStallsMs += stalledMs(performance.now()) - stalledAtEntry;
      this.#stalledAtEntry = undefined;
      if (done) return;
      yield;
    }
  }

  tookMs(call: number, isOver: boolean): number {
    const now = this.#now();
    const tookMs = now - (this.#startedAt.get(call) ?? now);
    if (isOver) this.#startedAt.delete(call);
    return tookMs;
  }

  /** How long the oldest unanswered call has taken so far. */
  get longestMs(): number {
    const [oldest] = this.#startedAt.keys();
    return oldest === undefined ? 0 : this.tookMs(oldest, false);
  }

  #now(): number {
    const now = performance.now();
    return now - (this.#stalledAtEntry ?? stalledMs(now)) + this.#ownStallsMs;
  }
}
