/** An isolate with its context, and the batch of runs that is in it. It turns the engine's events into its own. */
import { Reply } from '../../protocol/host-calls.js';
import { MAX_SLEEP_MS, MIB } from '../../protocol/limits.js';
import { TICK_MS } from '../../protocol/timings.js';
import { type Answer, HOST_CALL, Post, Turn } from '../../protocol/turns.js';
import { lengthOf, type Wire } from '../../protocol/value/format.js';
import type { Engine, Heap, Isolate } from '../engine.js';
import { Account } from '../limits/memory-meter.js';
import type { Guest } from '../limits/turn-meter.js';
import { written } from '../outbox.js';
import { PostedText, type PostedWire } from '../posted-text.js';
import { rejectionEnding } from '../rejection.js';
import type { Ending, Run } from '../run.js';
import { startParts } from '../run-setup.js';
import { answer } from '../services/answer.js';
import type { Source } from '../sources.js';
import { Batch } from './batch.js';
import { Drain } from './drain.js';
import { answerOf, Inbox } from './inbox.js';

/**
 * Why a guest's code has stopped running: its runs have all `finished`; its run is `waiting`, with no thread; or its
 * thread is blocked, in a host call or a sleep (`blocked`), on a slow service (`served`), or until the host has read its
 * messages (`throttled`).
 */
export type Rest = 'finished' | 'waiting' | 'blocked' | 'served' | 'throttled';

export interface SlotEvents {
  rested(slot: IsolateSlot, rest: Rest): void;
  /** Its guest's code has returned. What is left of the turn may be done on another thread. */
  returned(slot: IsolateSlot): void;
  /** Its run, which was resting, can go on. What it waited for took `tookMs`. */
  due(slot: IsolateSlot, tookMs: number): void;
  /** Its run must be stopped, or its isolate if it has none. With `isFatal`, the isolate cannot even serve a session. */
  failed(slot: IsolateSlot, ending: Ending, isFatal: boolean): void;
}

const MAX_BATCH_SIZE = 16;
const NO_HEAP: Heap = { usedBytes: 0, residentBytes: 0 };
const NO_VALUE = answerOf(1);

/** The one argument of the `sleep` service, which is the JSON of a list with a number in it. */
const numberIn = ({ tail }: Wire): number => (typeof tail === 'string' ? Number(tail.slice(1, -1)) : Number.NaN);

export class IsolateSlot implements Guest {
  readonly isGuest = true;
  readonly threadId: (() => number | undefined) | undefined;
  /** Whether the context, or the whole isolate, cannot serve another run. */
  mustDiscard: 'nothing' | 'context' | 'isolate' = 'nothing';
  /** Of the last run that finished here. */
  lastSource: Source | undefined;
  /** Runs that this context has served. */
  served = 0;
  /** How many runs to queue at once. It grows while they end without waiting. */
  batchSize = 1;
  heap = NO_HEAP;
  account: Account;
  batch = new Batch([]);

  #state: 'resting' | 'computing' | 'disposed' = 'resting';
  readonly #isolate: Isolate;
  readonly #events: SlotEvents;
  readonly #inbox = new Inbox((tookMs) => this.#state === 'resting' && this.isDue && this.#events.due(this, tookMs));
  readonly #drain: Drain;
  #turnStartedAt = 0;
  /** An estimate of its growth since the heap was measured, which cannot be done while its thread is blocked. */
  #unmeasuredBytes: number | undefined;
  #isScrubQueued = false;
  /** What the run said when it began to wait: the time to its next timer, or -1. */
  #timerInMs: number | undefined;
  /** Set by `dispose`: the isolate's own clock then, and what to call when its code has stopped. */
  #disposal: { threadMs: number; onStopped(): void } | undefined;
  /** The engine has run out of memory, and the guest's thread sleeps for ever. */
  #isHung = false;

  constructor(engine: Engine, first: Run, events: SlotEvents) {
    this.#events = events;
    this.account = new Account(first);
    const text = new PostedText();
    const isolate = engine.createIsolate(first.memoryLimitMib, {
      post: (post, number, note, head, tail, at) => {
        if (post === Post.Piece) text.addPiece(number, tail as string);
        else this.#onPost(post, number, note, text.complete({ head, tail }), at);
      },
      service: (name, args) => this.#onService(name, args),
      // isolated-vm has read the rejected value's getters, which may have queued microtasks that the runtime cannot know
      // of. So only a session, whose later runs are the same party's, goes on afterwards.
      rejection: (thrown) => this.#fail(rejectionEnding(thrown), false),
      fatal: () => {
        this.#isHung = true;
        this.#fail({ status: 'memory' }, true);
      },
    });
    this.#isolate = isolate;
    this.threadId = isolate.threadId?.bind(isolate);
    this.#drain = new Drain(isolate, (heap) => this.#onDrained(heap));
  }

  get current(): Run | undefined {
    return this.batch.current;
  }

  get isDue(): boolean {
    return this.#inbox.isDue;
  }

  /** The engine has ended it for passing its memory limit. */
  get isDead(): boolean {
    return this.#isolate.isDead();
  }

  get isHung(): boolean {
    return this.#isHung;
  }

  get heldBytes(): number {
    return this.heap.usedBytes + Math.max(0, this.#unmeasuredBytes ?? 0);
  }

  grew(bytes: number): void {
    if (this.#unmeasuredBytes !== undefined) this.#unmeasuredBytes += bytes;
  }

  get turnMs(): number {
    return performance.now() - this.#turnStartedAt;
  }

  get turnCpuMs(): number {
    return this.batch.turnCpuMs;
  }

  wallMs(): number {
    return this.#disposal ? this.#disposal.threadMs + this.turnMs : this.#isolate.threadMs();
  }

  chargeCpu(ms: number): void {
    if (this.#disposal) this.batch.turnCpuMs += ms;
    else this.batch.chargeCpu(ms);
  }

  chargeSleep(ms: number): void {
    this.current?.clock.chargeSleep(ms);
  }

  /** Replaces the context. */
  reset(contextFlags: number): void {
    this.#isolate.reset(contextFlags);
    this.mustDiscard = 'nothing';
    this.served = 0;
    this.batchSize = 1;
  }

  /** `isBehind` says that other runs wait for the worker. */
  start(runs: Run[], isBehind: boolean): void {
    this.batch = new Batch(runs);
    this.#inbox.clear();
    this.#compute(isBehind);
    this.#isolate.admit();
    for (const run of runs) {
      this.#isolate.turn(Turn.Start, run.id, ...startParts(run));
      this.#isolate.turn(Turn.Settle, run.id);
    }
    this.#queueEnd();
  }

  receive(call: number, kind: Reply, wire: Wire, tookMs: number): void {
    this.#inbox.add(call, kind, wire, tookMs);
    if (this.#inbox.length > this.account.run.memoryLimitMib * MIB) this.#fail({ status: 'memory' }, true);
  }

  /** Lets the resting run go on. One that has a cause to end is made to return instead, and its context lives on. */
  resume(isBehind: boolean): void {
    const run = this.current as Run;
    this.#compute(isBehind);
    if (this.#inbox.wakeSleeper((isHostCall) => (isHostCall ? answerOf(Reply.Cancelled) : NO_VALUE))) return;
    if (run.cause) {
      this.#inbox.clear();
      this.#isolate.turn(Turn.Abandon, 0);
      this.#queueEnd();
    } else {
      this.#inbox.deliver(this.#isolate);
      this.#isolate.turn(Turn.Settle, run.id);
    }
  }

  /** Takes back the runs that are queued behind the one that has begun. */
  revokeFollowers(): void {
    if (!this.batch.hasFollowers) return;
    const begunCount = this.#isolate.revoke();
    if (begunCount >= 0 && this.batch.declineAfter(begunCount)) this.batchSize = 1;
  }

  /** An engine that ends a guest by itself says so only to one who waits for its turns. */
  watch(): void {
    if (!this.#drain.isPending) this.#drain.ask();
  }

  /** Has the context scrubbed and audited now, if no run has come to need it. */
  scrub(): void {
    if (!this.current && this.mustDiscard === 'nothing' && !this.#isScrubQueued) this.#isolate.turn(Turn.ScrubNow, 0);
  }

  /** Frees the isolate. With `onStopped`, says when the code that may be running in it has stopped, which may be never. */
  dispose(onStopped?: () => void): void {
    if (this.#state === 'disposed') return;
    this.#state = 'disposed';
    this.#disposal = { threadMs: this.#isolate.threadMs(), onStopped: onStopped ?? (() => {}) };
    this.#turnStartedAt = performance.now();
    this.batch.turnCpuMs = 0;
    this.mustDiscard = 'isolate';
    this.#inbox.clear();
    if (onStopped) this.watch();
    this.#isolate.dispose();
  }

  #compute(isBehind: boolean): void {
    this.#isolate.isBehind = isBehind;
    this.#state = 'computing';
    this.#unmeasuredBytes ??= 0;
    this.#timerInMs = undefined;
    this.#turnStartedAt = performance.now();
    this.batch.turnCpuMs = 0;
  }

  /** In a worker that is behind, the audit comes before the results are reported, which saves waking the thread again. */
  #queueEnd(): void {
    this.#isScrubQueued = this.#isolate.isBehind === true;
    this.#isolate.turn(Turn.End, this.#isScrubQueued ? 1 : 0);
    this.#drain.ask();
  }

  #rest(rest: Rest): void {
    this.#state = 'resting';
    if (rest === 'waiting') this.#inbox.expectTimer(this.#timerInMs ?? -1);
    this.#events.rested(this, rest);
  }

  #fail(ending: Ending, isFatal: boolean): void {
    if (this.#state !== 'disposed') this.#events.failed(this, ending, isFatal);
  }

  #onDrained(heap: Heap | undefined): void {
    if (this.#disposal) this.#disposal.onStopped();
    else if (!heap) this.#fail({ status: 'memory' }, true);
    // A run that has passed its output limit says nothing more until it is abandoned.
    else if (this.current && !this.current.cause && this.#timerInMs === undefined)
      this.#fail({ status: 'crashed' }, true);
    else {
      this.batch.recordHeap(heap.usedBytes - this.heap.usedBytes);
      this.heap = heap;
      this.#unmeasuredBytes = undefined;
      this.#rest(this.current ? 'waiting' : 'finished');
    }
  }

  #onService(name: string, args: Wire): Answer | Promise<Answer> {
    const run = this.#state === 'computing' ? this.current : undefined;
    const outOfMemory = (): void => this.#fail({ status: 'memory' }, true);
    if (!run) return answer(undefined, name, args, outOfMemory);
    if (name[0] === HOST_CALL) {
      const [call = 0, fn = 0] = name.slice(1).split(' ').map(Number);
      run.callHost(call, fn, args);
      return run.cause ? answerOf(Reply.Cancelled) : this.#block('blocked', call);
    }
    if (name === 'sleep') {
      this.#inbox.answerAfter(Math.min(MAX_SLEEP_MS, numberIn(args) || 0), NO_VALUE);
      return this.#block('blocked');
    }
    // `pause` holds the guest back until the host has read what it has sent.
    const isPause = name === 'pause';
    const answered = isPause ? written().then(() => NO_VALUE) : run.charge(() => answer(run, name, args, outOfMemory));
    if (!(answered instanceof Promise) || this.#disposal) return answered;
    answered.then((ready) => this.current === run && this.#inbox.answer(ready, 0));
    return this.#block(isPause ? 'throttled' : 'served');
  }

  #block(rest: Rest, call?: number): Promise<Answer> {
    const woken = this.#inbox.sleep(call);
    this.revokeFollowers();
    this.#rest(rest);
    return woken;
  }

  #finish(run: Run, ending: Ending & { wire: PostedWire }, postedAt: number): void {
    run.crossed(lengthOf(ending.wire));
    this.batch.finish(ending, postedAt);
    this.served++;
    this.batchSize = Math.min(MAX_BATCH_SIZE, this.batchSize + 1);
    this.lastSource = run.source;
    this.#turnStartedAt = performance.now();
    this.#inbox.clear();
  }

  #onWait(timerInMs: number): void {
    this.#timerInMs = Number.isFinite(timerInMs) ? timerInMs : -1;
    this.batch.decline(1);
    this.batchSize = 0;
    if (this.#drain.isPending || this.#state !== 'computing') return;
    // A brief turn cannot have taken much memory, and rests without the cost of measuring the heap.
    if (this.turnMs < TICK_MS / 2) this.#rest('waiting');
    else this.#drain.ask();
  }

  #onPost(post: Post, number: number, note: string, wire: PostedWire, postedAt: number): void {
    if (this.#state === 'disposed') return;
    if (post === Post.NotReusable) {
      this.mustDiscard = number === 1 ? 'isolate' : 'context';
      this.batch.decline(0);
    }
    const run = this.current;
    if (!run) return;
    if (post === Post.Value || post === Post.Throw || post === Post.Halt) run.recordMemory(number);
    if (post === Post.Wait || post === Post.Settled) this.#events.returned(this);
    switch (post) {
      case Post.Log:
        run.log(note, wire);
        break;
      case Post.Call:
        run.callHost(number, Number(note), wire);
        break;
      case Post.Wait:
        this.#onWait(number);
        break;
      case Post.Settled:
        this.#queueEnd();
        break;
      case Post.Provisional:
        run.settle(wire, note);
        break;
      case Post.Value:
        this.#finish(run, { status: 'ok', wire, output: note }, postedAt);
        break;
      case Post.Throw:
        this.#finish(run, { status: 'error', wire }, postedAt);
        break;
      case Post.Halt:
        if (note === 'memory' || note === 'crashed') this.#fail({ status: note }, true);
        else this.#fail({ status: 'output' }, false);
    }
  }
}
