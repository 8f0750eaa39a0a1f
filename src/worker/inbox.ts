/** What has happened for a waiting run since its code last ran: the host's replies, and its next timer. */
import { Turn } from '../protocol/turns.js';
import { lengthOf, type Wire } from '../protocol/value/format.js';
import type { Isolate } from './engine.js';

const MAX_TIMER_TURNS = 256;

export class Inbox {
  /** The run has a reason to go on. */
  isDue = false;
  /** Characters and bytes of the replies that wait here. */
  length = 0;
  readonly #onTimer: () => void;
  #replies: [Turn, number, Wire][] = [];
  #timer: NodeJS.Timeout | undefined;
  #timerTurns = 0;

  constructor(onTimer: () => void) {
    this.#onTimer = onTimer;
  }

  add(turn: Turn.Reply | Turn.Reject, call: number, wire: Wire): void {
    this.#replies.push([turn, call, wire]);
    this.length += lengthOf(wire);
    this.isDue = true;
  }

  /** `ms` is negative if the run has no timer. */
  expectTimer(ms: number): void {
    // Each turn runs one timer. While they are due one after another, more turns go at once.
    this.#timerTurns = ms < 0 ? 0 : ms > 0 ? 1 : Math.min(MAX_TIMER_TURNS, 2 * this.#timerTurns || 1);
    if (ms === 0) this.isDue = true;
    if (ms > 0) this.#timer = setTimeout(this.#onTimer, ms);
  }

  deliver(isolate: Isolate): void {
    for (const [turn, call, { head, tail }] of this.#replies) isolate.turn(turn, call, head, tail);
    for (let i = 0; i < this.#timerTurns; i++) isolate.turn(Turn.Timer, 0);
    this.clear();
  }

  clear(): void {
    clearTimeout(this.#timer);
    if (this.#replies.length > 0) this.#replies = [];
    this.length = 0;
    this.isDue = false;
  }
}
