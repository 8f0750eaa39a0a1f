/** All of a worker's isolates. It gives each run one whose context is ready, by the rules of reuse-policy.ts. */
import { RunFlag } from '../../protocol/messages.js';
import { ContextFlag } from '../../protocol/turns.js';
import { Backoff } from '../backoff.js';
import type { Engine } from '../engine.js';
import { Account, type MemoryMeter } from '../limits/memory-meter.js';
import type { Run } from '../run.js';
import { IdleCache } from './idle-cache.js';
import {
  IDLE_MS,
  isReadyToRecycle,
  isReusable,
  isWorthKeeping,
  RUNS_TO_PAY_OFF,
  runsBeforeRecycling,
} from './reuse-policy.js';
import { IsolateSlot, type SlotEvents } from './slot.js';

const MAX_HISTORIES = 16_384;
/** A worker under full load still finds its queue empty now and then. */
const BEHIND_MS = 500;

/** What an isolate is for, and what its context is. */
interface Assignment {
  isolateKey: string;
  session: number;
  contextFlags: number;
  /** `recycled` serves run after run with this `contextKey`. `prepared` was made ahead of time, and has served none. */
  context: 'spent' | 'prepared' | 'recycled';
  contextKey: string;
  /** How many times it has been taken from the cache; undefined until it has been put there. */
  reuses: number | undefined;
  /** Its size when the memory meter was last told. */
  bytes: number;
}

export class SlotPool {
  readonly #engine: Engine;
  readonly #events: SlotEvents;
  readonly #memory: MemoryMeter;
  readonly #assignments = new Map<IsolateSlot, Assignment>();
  /** By context key if the context is recycled, or else by isolate key. */
  readonly #idle: IdleCache<IsolateSlot>;
  readonly #sessions = new Map<number, IsolateSlot>();
  /** By context key: whether recycling has paid off. */
  readonly #histories = new Map<string, Backoff>();
  readonly #seenIsolateKeys = new Set<string>();
  #lastSpent: IsolateSlot | undefined;
  #contextsMade = 0;
  #behindAt = Number.NEGATIVE_INFINITY;
  #wastedNewcomers = 0;

  constructor(engine: Engine, maxIdleBytes: number, memory: MemoryMeter, events: SlotEvents) {
    this.#engine = engine;
    this.#events = events;
    this.#memory = memory;
    this.#idle = new IdleCache(maxIdleBytes);
    setInterval(() => this.evict(0), IDLE_MS / 4).unref();
  }

  /** On the portable engine every run starts from an image, so no script could meet what another has left. */
  contextKeyOf(run: Run): string {
    return this.#engine.name === 'quickjs' ? `${run.contextFlags} ${run.isolateKey}` : run.contextKey;
  }

  /** Undefined for a session that has lost its isolate. */
  acquire(run: Run): IsolateSlot | undefined {
    const slot = run.session ? this.#forSession(run) : this.#forOneShot(run);
    // A session's memory is limited as a whole.
    if (slot && !run.session) slot.account = new Account(run);
    if (slot) this.#memory.open(slot.account, run);
    return slot;
  }

  /** Whether `run`, which has the same context key, may be queued behind the run that the slot was acquired for. */
  mayFollow(slot: IsolateSlot, run: Run): boolean {
    return this.#assignmentOf(slot).context === 'recycled' && run.source.recycling.isDue;
  }

  /** Tells the memory meter of the heap that the slot has measured. */
  recount(slot: IsolateSlot): void {
    const assignment = this.#assignmentOf(slot);
    const bytes = slot.heap.residentBytes;
    this.#memory.countIsolates(bytes - assignment.bytes);
    assignment.bytes = bytes;
  }

  /** Takes back a slot that holds no run. `isBehind` says that other runs wait for the worker. */
  release(slot: IsolateSlot, isBehind = false): void {
    const assignment = this.#assignmentOf(slot);
    const { mustDiscard, heap, account } = slot;
    if (isBehind) this.#behindAt = performance.now();
    if (assignment.session && mustDiscard === 'nothing') return;
    this.#memory.close(account);
    if (assignment.context === 'recycled' && mustDiscard !== 'nothing') slot.lastSource?.recycling.failed();
    if (mustDiscard !== 'nothing') this.#spendContext(slot);
    const mayServeAgain =
      !assignment.session &&
      mustDiscard !== 'isolate' &&
      isReusable(account.run.memoryLimitMib, heap.usedBytes, account.atLeastBytes - heap.residentBytes);
    if (!mayServeAgain || (assignment.reuses === undefined && !this.#admit(assignment))) {
      this.discard(slot);
      return;
    }
    assignment.reuses ??= 0;
    const isRecycled = assignment.context === 'recycled';
    if (!isRecycled) this.#lastSpent = slot;
    const key = isRecycled ? `context ${assignment.contextKey}` : `isolate ${assignment.isolateKey}`;
    this.#idle.add(slot, key, assignment.bytes);
    if (this.#idle.usedBytes > this.#idle.maxBytes) this.evict(0);
  }

  /** Makes the next context ahead of time, for a worker that has nothing else to do. */
  prepare(): void {
    const slot = this.#lastSpent;
    this.#lastSpent = undefined;
    if (!slot || !this.#idle.has(slot)) return;
    const assignment = this.#assignmentOf(slot);
    if (assignment.context !== 'spent') return;
    slot.reset(assignment.contextFlags);
    assignment.context = 'prepared';
  }

  /** Disposes of idle isolates: `bytes` of them, and those that are too old or too many. */
  evict(bytes: number): void {
    for (const slot of this.#idle.toEvict(bytes)) {
      if (this.#assignmentOf(slot).reuses === 0) this.#wastedNewcomers++;
      this.discard(slot);
    }
  }

  /** Forgets a slot, wherever it is, and disposes of it. A guest that may be running keeps its account until `onStopped`. */
  discard(slot: IsolateSlot, onStopped?: () => void): void {
    const assignment = this.#assignments.get(slot);
    if (!assignment) return;
    this.#idle.remove(slot);
    this.#sessions.delete(assignment.session);
    this.#assignments.delete(slot);
    this.#memory.countIsolates(-assignment.bytes);
    if (!onStopped) this.#memory.close(slot.account);
    slot.dispose(onStopped);
  }

  ofSession(session: number): IsolateSlot | undefined {
    return this.#sessions.get(session);
  }

  #forOneShot(run: Run): IsolateSlot {
    const contextKey = this.contextKeyOf(run);
    const mayRecycle = this.#engine.recycles && run.source.recycling.take();
    const recycled = mayRecycle ? this.#takeIdle(`context ${contextKey}`) : undefined;
    if (recycled?.mustDiscard === 'nothing') return recycled;
    // Its audit ended after it was put away.
    if (recycled) this.release(recycled);

    const slot = this.#takeIdle(`isolate ${run.isolateKey}`) ?? this.#create(run);
    const assignment = this.#assignmentOf(slot);
    const recycle =
      mayRecycle &&
      isReadyToRecycle(this.#contextsMade++, run.largestMessage) &&
      this.#historyOf(contextKey, run).take();
    if (recycle) slot.reset(run.contextFlags | ContextFlag.Recycled);
    else if (assignment.context !== 'prepared' || assignment.contextFlags !== run.contextFlags)
      slot.reset(run.contextFlags);
    assignment.contextFlags = run.contextFlags;
    assignment.context = recycle ? 'recycled' : 'spent';
    assignment.contextKey = contextKey;
    return slot;
  }

  #forSession(run: Run): IsolateSlot | undefined {
    if (!run.has(RunFlag.OpensSession)) return this.#sessions.get(run.session);
    const slot = this.#create(run);
    slot.reset(run.contextFlags | ContextFlag.Session);
    this.#sessions.set(run.session, slot);
    return slot;
  }

  #create(run: Run): IsolateSlot {
    const slot = new IsolateSlot(this.#engine, run, this.#events);
    const { isolateKey, session, contextFlags } = run;
    this.#assignments.set(slot, {
      isolateKey,
      session,
      contextFlags,
      context: 'spent',
      contextKey: '',
      reuses: undefined,
      bytes: 0,
    });
    return slot;
  }

  #takeIdle(key: string): IsolateSlot | undefined {
    const slot = this.#idle.take(key);
    if (!slot) return undefined;
    const assignment = this.#assignmentOf(slot);
    if (assignment.reuses === 0) this.#wastedNewcomers = Math.max(0, this.#wastedNewcomers - 1);
    assignment.reuses = (assignment.reuses ?? 0) + 1;
    return slot;
  }

  #admit({ isolateKey, bytes }: Assignment): boolean {
    const isBehind = performance.now() - this.#behindAt < BEHIND_MS;
    if (this.#seenIsolateKeys.size >= MAX_HISTORIES) this.#seenIsolateKeys.clear();
    const hasComeBack = this.#seenIsolateKeys.has(isolateKey);
    this.#seenIsolateKeys.add(isolateKey);
    return isWorthKeeping(
      { bytes, hasComeBack, isBehind, wastedNewcomers: this.#wastedNewcomers },
      this.#idle,
      Math.random(),
    );
  }

  #assignmentOf(slot: IsolateSlot): Assignment {
    return this.#assignments.get(slot) as Assignment;
  }

  #historyOf(contextKey: string, run: Run): Backoff {
    let history = this.#histories.get(contextKey);
    if (!history) {
      if (this.#histories.size >= MAX_HISTORIES) this.#histories.clear();
      history = new Backoff(runsBeforeRecycling(run.tenant !== undefined));
      this.#histories.set(contextKey, history);
    }
    return history;
  }

  /** A recycled context serves no more runs. Its history learns whether it paid for its set-up. */
  #spendContext(slot: IsolateSlot): void {
    const assignment = this.#assignmentOf(slot);
    if (assignment.context !== 'recycled') return;
    const history = this.#histories.get(assignment.contextKey);
    if (slot.served < RUNS_TO_PAY_OFF) history?.failed();
    else history?.succeeded();
    assignment.context = 'spent';
  }
}
