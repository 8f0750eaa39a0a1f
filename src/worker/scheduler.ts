/**
 * Owns the state of every run in this worker. One turn at a time is the *active* one, and the ready queue waits for it.
 * Most turns are over in microseconds. One that lasts becomes *busy*: it goes on, on its own thread, and the next starts.
 */
import { admits } from '../protocol/admission.js';
import { Reply } from '../protocol/host-calls.js';
import { ToHost } from '../protocol/messages.js';
import { BUSY_CPU_MS } from '../protocol/timings.js';
import { lengthOf, NOTHING, type Wire } from '../protocol/value/format.js';
import type { Engine } from './engine.js';
import type { IsolateSlot, Rest } from './isolates/slot.js';
import { SlotPool } from './isolates/slot-pool.js';
import { MemoryShare } from './limits/memory-share.js';
import { Stopper } from './limits/stopper.js';
import { Ticker } from './limits/ticker.js';
import { TurnMeter } from './limits/turn-meter.js';
import { flushDue, gather, send } from './outbox.js';
import { prepare } from './prepare.js';
import { ReadyQueue } from './ready-queue.js';
import type { Ending, Run } from './run.js';

/** With this many runs queued, a message may wait a moment for others to be written with. */
const LONG_QUEUE = 4;

export class Scheduler {
  readonly #runs = new Map<number, Run>();
  readonly #slotOf = new Map<Run, IsolateSlot>();
  readonly #ready: ReadyQueue;
  readonly #slots: SlotPool;
  readonly #meter: TurnMeter<IsolateSlot>;
  readonly #share: MemoryShare;
  readonly #stopper: Stopper;
  readonly #ticker = new Ticker({
    tick: () => this.#tick(),
    hasRuns: () => this.#runs.size > 0,
    idle: () => this.#settleShare(true),
  });
  #active: IsolateSlot | undefined;
  #busy: Run[] = [];
  /** Runs for which a helper thread works: those that are compiling, or blocked on a slow service. */
  readonly #served = new Set<Run>();
  #wasBatch = false;

  constructor(engine: Engine, shareBytes: number, maxIdleBytes: number) {
    const meter = new TurnMeter<IsolateSlot>(!engine.limitsAllMemory);
    this.#meter = meter;
    this.#slots = new SlotPool(engine, maxIdleBytes, meter.memory, {
      rested: (slot, rest) => this.#onRested(slot, rest),
      returned: (slot) => meter.releaseThread(slot),
      due: (slot, tookMs) => this.#wake(slot, tookMs),
      failed: (slot, ending, isFatal) => (isFatal ? this.#dispose(slot, ending) : this.#stopCurrent(slot, ending)),
    });
    this.#stopper = new Stopper(meter, this.#slots);
    this.#share = new MemoryShare(shareBytes, {
      residentBytes: () => meter.memory.residentBytes,
      reservedBytes: () => meter.reservedBytes,
    });
    const heldBytes = (run: Run): number =>
      (this.#slotOf.get(run) ?? this.#slots.ofSession(run.session))?.heldBytes ?? 0;
    this.#ready = new ReadyQueue(this.#share, { runs: this.#runs, heldBytes }, (run) => this.#slots.contextKeyOf(run));
  }

  // ── The host's messages. Call `pump` after each lot of them.

  add(run: Run): void {
    this.#runs.set(run.id, run);
    this.#ticker.wake();
    if (run.session || admits(this.#busy, run)) this.#ready.add(run);
    else this.#handBack(run);
  }

  reply(id: number, call: number, kind: Reply, tookMs: number, wire: Wire): void {
    const run = this.#runs.get(id);
    const slot = run && this.#slotOf.get(run);
    if (!run || slot?.current !== run) return;
    run.crossed(lengthOf(wire));
    if (kind !== Reply.Pending) run.answered();
    slot.receive(call, kind, wire, tookMs);
  }

  waited(id: number, tookMs: number): void {
    const run = this.#runs.get(id);
    run?.clock.boundWait(tookMs);
    if (run) this.#onDeadline(run, true);
  }

  stop(id: number): void {
    const run = this.#runs.get(id);
    if (run) this.#stop(run, { status: 'aborted' });
  }

  closeSession(session: number): void {
    const slot = this.#slots.ofSession(session);
    if (slot) this.#dispose(slot, { status: 'aborted' });
    this.#ticker.wake();
  }

  grant(bytes: number): void {
    this.#share.granted(bytes);
    this.#ticker.wake();
  }

  trim(bytes: number): void {
    this.#share.trimmed();
    this.#slots.evict(bytes);
    this.#settleShare(false);
  }

  pump(): void {
    while (!this.#active) {
      const run = this.#ready.take(this.#busy);
      if (!run) return;
      if (run.state === 'ready') this.#resume(run);
      else if (this.#compile(run)) this.#start(run);
    }
  }

  // ── Starting and resuming

  /** True if the run is ready to start. Otherwise it has ended, or will be queued again. */
  #compile(run: Run): boolean {
    const pending = run.compiled ? undefined : prepare(run);
    if (!pending) return true;
    if (!(pending instanceof Promise)) {
      this.#end(run, pending);
      return false;
    }
    run.moveTo('compiling');
    this.#served.add(run);
    this.#setBusy(run, true);
    this.#ticker.wake();
    pending.then((ending) => {
      if (run.state !== 'compiling') return;
      this.#leaveCore(run);
      if (ending) this.#end(run, ending);
      else this.#requeue(run);
      this.pump();
    });
    return false;
  }

  #start(first: Run): void {
    const slot = this.#slots.acquire(first);
    if (!slot) {
      this.#end(first, { status: 'error' });
      return;
    }
    if (first.session) first.owner = slot;
    const batch = [first];
    while (batch.length < slot.batchSize) {
      const run = this.#ready.takeFollower(first, (each) => this.#slots.mayFollow(slot, each));
      if (!run) break;
      if (this.#compile(run)) batch.push(run);
    }
    for (const run of batch) {
      this.#slotOf.set(run, slot);
      run.moveTo('computing');
    }
    this.#wasBatch = batch.length > 1;
    this.#activate(slot);
    slot.start(batch, this.#ready.size > 0);
  }

  #resume(run: Run): void {
    const slot = this.#slotOf.get(run) as IsolateSlot;
    run.moveTo('computing');
    this.#activate(slot);
    slot.resume(this.#ready.size > 0);
  }

  #activate(slot: IsolateSlot): void {
    this.#active ??= slot;
    this.#meter.begin(slot);
    this.#ticker.wake();
  }

  #requeue(run: Run): void {
    this.#slotOf.delete(run);
    run.moveTo('queued');
    if (run.cause) this.#end(run, run.cause);
    else this.#ready.add(run, true);
  }

  #wake(slot: IsolateSlot, tookMs: number): void {
    const run = slot.current;
    if (run?.state !== 'waiting' && run?.state !== 'blocked') return;
    run.clock.boundWait(tookMs);
    run.moveTo('ready');
    this.#leaveCore(run);
    const ending = run.cause ?? run.overtime;
    if (ending) this.#stop(run, ending);
    else this.#ready.add(run);
    queueMicrotask(() => this.pump());
  }

  // ── Resting

  #onRested(slot: IsolateSlot, rest: Rest): void {
    // The host can work on a call while the turn that made it is being measured.
    if (rest !== 'finished') flushDue();
    this.#meter.end(slot);
    // A batch's results go out together anyway.
    gather(this.#ready.size >= LONG_QUEUE && !this.#wasBatch);
    this.#slots.recount(slot);
    const run = slot.current;
    if (run) run.moveTo(rest === 'waiting' ? 'waiting' : 'blocked');
    if (this.#meter.isOverMemory(slot, rest === 'finished')) this.#dispose(slot, { status: 'memory' });
    else if (run) this.#rest(slot, run, rest);
    else {
      if (this.#active === slot) this.#active = undefined;
      this.#slots.release(slot, this.#ready.size > 0);
      this.#collect(slot);
    }
    // Results go out before the next batch is set up.
    queueMicrotask(() => {
      if (this.#share.isShort) this.#settleShare(false);
      flushDue();
      this.pump();
      if (this.#ready.size < LONG_QUEUE) slot.scrub();
      if (this.#runs.size === 0) this.#slots.prepare();
    });
  }

  #rest(slot: IsolateSlot, run: Run, rest: Rest): void {
    this.#collect(slot);
    // A helper thread now computes in the guest's place, so the run keeps its core.
    if (rest === 'served') this.#served.add(run);
    else {
      this.#leaveCore(run);
      run.announce(false);
    }
    const ending = run.cause ?? run.overtime;
    if (ending) this.#stop(run, ending);
    else if (slot.isDue) this.#wake(slot, 0);
    else if (rest === 'waiting' || rest === 'blocked') {
      run.clock.beginWait();
      run.watchDeadline((each) => this.#onDeadline(each, false));
    }
  }

  /** A wait for the host counts only as far as the host says that it was at work, so the host is asked first. */
  #onDeadline(run: Run, hostHasAnswered: boolean): void {
    if (!run.clock.isWaiting) return;
    const { overtime } = run;
    if (!overtime) run.watchDeadline((each) => this.#onDeadline(each, false));
    else if (run.waitsForHost && !hostHasAnswered) send([ToHost.Overdue, run.id]);
    else this.#stop(run, overtime);
    this.pump();
  }

  #leaveCore(run: Run): void {
    if (this.#active && this.#active === this.#slotOf.get(run)) this.#active = undefined;
    this.#served.delete(run);
    if (this.#busy.includes(run)) this.#setBusy(run, false);
  }

  #setBusy(run: Run, isBusy: boolean): void {
    this.#busy = this.#busy.filter((other) => other !== run);
    if (isBusy) this.#busy.push(run);
    if (run.state !== 'done') run.announce(isBusy);
  }

  /** Reports the slot's runs that have finished, and queues again those that it has declined. */
  #collect(slot: IsolateSlot, overruling?: Ending): void {
    for (const { run, ending } of slot.batch.takeFinished()) {
      run.recordMemory(slot.account.peakBytes);
      this.#end(run, overruling ?? run.cause ?? run.overtime ?? ending);
    }
    for (const run of slot.batch.takeDeclined().reverse()) this.#requeue(run);
  }

  // ── Keeping the limits of those that compute

  /** Says whether any guest or helper is at work. */
  #tick(): boolean {
    this.#meter.tick();
    const hog = this.#meter.findOverMemory();
    if (hog) this.#dispose(hog, { status: 'memory' });
    for (const slot of [...this.#meter.guests()]) this.#check(slot);
    for (const run of this.#served) {
      const slot = this.#slotOf.get(run);
      if (slot) this.#check(slot);
      else if (run.overtime) this.#stop(run, run.overtime);
    }
    const isStopping = this.#stopper.tick();
    this.#share.settle();
    this.pump();
    return isStopping || this.#active !== undefined || this.#busy.length > 0 || this.#stopper.hasUnwinding;
  }

  #check(slot: IsolateSlot): void {
    if (slot.turnMs >= BUSY_CPU_MS && slot.batch.hasFollowers) {
      slot.revokeFollowers();
      this.#collect(slot);
    }
    const run = slot.current;
    if (!run || slot.batch.hasFollowers) return;
    const ending = run.cause ?? run.overtime;
    if (slot.isDead) this.#dispose(slot, { status: 'memory' });
    else if (ending) this.#stop(run, ending);
    else if (!this.#busy.includes(run) && this.#meter.isBusy(slot)) this.#onBusy(slot, run);
  }

  #onBusy(slot: IsolateSlot, run: Run): void {
    this.#collect(slot);
    if (this.#active === slot) this.#active = undefined;
    this.#setBusy(run, true);
    // The host may know of a free worker.
    for (const queued of this.#ready.runs()) if (!queued.isAnnounced && !queued.session) this.#handBack(queued);
  }

  #settleShare(isIdle: boolean): void {
    this.#meter.memory.measure();
    this.#share.settle(isIdle);
  }

  // ── Ending

  #stop(run: Run, ending: Ending): void {
    if (run.state === 'stopping' || run.state === 'done') return;
    const cause = run.setCause(ending);
    const slot = this.#slotOf.get(run);
    if (!slot) this.#end(run, cause);
    else if (slot.current === run) this.#stopCurrent(slot, cause);
    else {
      // It has finished, or is queued behind another. If it has just begun, the next tick finds its cause.
      slot.revokeFollowers();
      this.#collect(slot);
    }
  }

  /** A session's run is made to return, so that the session keeps its state. One that does not is stopped like any other. */
  #stopCurrent(slot: IsolateSlot, ending: Ending): void {
    const run = slot.current;
    if (run) run.setCause(ending);
    if (!run?.session || !this.#stopper.mayUnwind(run, this.#served.has(run))) this.#dispose(slot, ending);
    else if (run.state !== 'computing' && !this.#served.has(run)) {
      this.#ready.remove(run);
      this.#resume(run);
    }
  }

  #dispose(slot: IsolateSlot, ending: Ending): void {
    this.#meter.sampleAll();
    if (this.#active === slot) this.#active = undefined;
    const run = slot.batch.takeCurrent();
    const isRunning = run?.state === 'computing';
    if (isRunning) run.moveTo('stopping');
    const stopped = this.#stopper.stop(slot, isRunning);
    // With no current run, what was found wrong at rest is the doing of those that have just finished.
    this.#collect(slot, run || ending.status !== 'memory' ? undefined : ending);
    queueMicrotask(() => this.pump());
    if (!run) return;
    const cause = run.setCause(ending);
    run.recordMemory(slot.account.peakBytes);
    if (!stopped) this.#end(run, cause);
    stopped?.then((how) => {
      if (how === 'stuck') send([ToHost.Stuck, run.id]);
      this.#end(run, cause);
      this.pump();
    });
    this.#ticker.wake();
  }

  #handBack(run: Run): void {
    this.#forget(run);
    send([ToHost.Returned, run.id]);
  }

  #forget(run: Run): void {
    run.moveTo('done');
    this.#runs.delete(run.id);
    this.#ready.remove(run);
    this.#served.delete(run);
    this.#stopper.forget(run);
    if (this.#busy.includes(run)) this.#setBusy(run, false);
    this.#slotOf.delete(run);
  }

  #end(run: Run, { status, limit, wire = NOTHING, output = '' }: Ending): void {
    this.#forget(run);
    const { elapsedMs, cpuMs } = run.clock;
    const isSessionLost = run.session !== 0 && !this.#slots.ofSession(run.session);
    send(
      [ToHost.Done, run.id, status, limit ?? null, elapsedMs, cpuMs, run.memoryBytes, isSessionLost],
      wire.head,
      wire.tail,
      output,
    );
  }
}
