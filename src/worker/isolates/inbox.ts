/** What has happened for a run since its code last ran: the host's replies, its next timer, and a blocked call's answer. */
import { Reply } from '../../protocol/host-calls.js';
import { type Answer, Turn } from '../../protocol/turns.js';
import { lengthOf, NOTHING, type Wire } from '../../protocol/value/format.js';
import type { Isolate } from '../engine.js';

const MAX_TIMER_TURNS = 256;

/** A guest's thread that sleeps until it has an answer. */
interface Sleeper {
  /** The host call whose reply is that answer. */
  call: number | undefined;
  answer: Answer | undefined;
  wake(answer: Answer): void;
}

export const answerOf = (kind: number, { head, tail }: Wire = NOTHING): Answer => [kind, head, tail];

export class Inbox {
  /** Characters and bytes of the replies that wait here. */
  length = 0;
  readonly #onDue: (tookMs: number) => void;
  #replies: [call: number, kind: Reply, wire: Wire][] = [];
  #timer: NodeJS.Timeout | undefined;
  #timerTurns = 0;
  #isTimerDue = false;
  #sleeper: Sleeper | undefined;

  /** `onDue` is called when the run may have a reason to go on, with how long that took by its own measure. */
  constructor(onDue: (tookMs: number) => void) {
    this.#onDue = onDue;
  }

  get isDue(): boolean {
    if (this.#sleeper) return this.#sleeper.answer !== undefined;
    return this.#isTimerDue || this.#replies.length > 0;
  }

  add(call: number, kind: Reply, wire: Wire, tookMs: number): void {
    if (this.#sleeper?.call === call && !this.#sleeper.answer) this.#sleeper.answer = answerOf(kind, wire);
    else if (kind !== Reply.Pending) {
      this.#replies.push([call, kind, wire]);
      this.length += lengthOf(wire);
    }
    this.#onDue(tookMs);
  }

  /** The promise that a guest's thread sleeps on. `deliver` resolves it, once the reply to `call` or an `answer` is here. */
  sleep(call?: number): Promise<Answer> {
    return new Promise((wake) => {
      this.#sleeper = { call, answer: undefined, wake };
    });
  }

  answer(answer: Answer, tookMs: number): void {
    if (this.#sleeper) this.#sleeper.answer ??= answer;
    this.#onDue(tookMs);
  }

  answerAfter(ms: number, answer: Answer): void {
    this.#timer = setTimeout(() => this.answer(answer, ms), ms);
  }

  /** `ms` is negative if the run has no timer. */
  expectTimer(ms: number): void {
    // Each turn runs one timer. While they are due one after another, more turns go at once.
    this.#timerTurns = ms < 0 ? 0 : ms > 0 ? 1 : Math.min(MAX_TIMER_TURNS, 2 * this.#timerTurns || 1);
    this.#isTimerDue = ms === 0;
    if (ms <= 0) return;
    this.#timer = setTimeout(() => {
      this.#isTimerDue = true;
      this.#onDue(ms);
    }, ms);
  }

  /** Wakes the thread that sleeps, with `otherwise` if its own answer has not come. False if none sleeps. */
  wakeSleeper(otherwise: (isHostCall: boolean) => Answer): boolean {
    const sleeper = this.#sleeper;
    if (!sleeper) return false;
    this.#sleeper = undefined;
    clearTimeout(this.#timer);
    sleeper.wake(sleeper.answer ?? otherwise(sleeper.call !== undefined));
    return true;
  }

  /** Queues a turn for each reply and timer. */
  deliver(isolate: Isolate): void {
    for (const [call, kind, { head, tail }] of this.#replies) {
      isolate.turn(kind === Reply.Value ? Turn.Reply : Turn.Reject, call, head, tail);
    }
    for (let i = 0; i < this.#timerTurns; i++) isolate.turn(Turn.Timer, 0);
    this.clear();
  }

  clear(): void {
    clearTimeout(this.#timer);
    if (this.#replies.length > 0) this.#replies = [];
    this.length = 0;
    this.#isTimerDue = false;
  }
}
