/** Starts the runs that the host sends, one batch at a time, and holds each to its budget. */
import { admits } from '../protocol/admission.js';
import { ToHost } from '../protocol/messages.js';
import { Turn } from '../protocol/turns.js';
import { lengthOf, NOTHING, type Wire } from '../protocol/value/format.js';
import type { Engine } from './engine.js';
import { type Account, MemoryWatch } from './memory-watch.js';
import { flushDue, send, sendSoon } from './outbox.js';
import { prepare } from './prepare.js';
import type { Realm } from './realm.js';
import { REALM_BYTES, RealmStore } from './realm-store.js';
import type { Ending, Run } from './run.js';
import { Suspects } from './suspects.js';

const TICK_MS = 4;
/** A run that has held the core this long is busy: no other waits behind it any more. */
const BUSY_MS = 10;
const LONG_QUEUE = 8;

export class Scheduler {
  readonly #store: RealmStore;
  readonly #memory: MemoryWatch;
  readonly #suspects: Suspects;
  readonly #runs = new Map<number, Run>();
  /** Runs that have not started. */
  #queue: Run[] = [];
  readonly #realmOf = new Map<Run, Realm>();
  readonly #accounts = new WeakMap<Realm, Account>();
  /** Realms in which guest code runs. */
  readonly #entered = new Set<Realm>();
  /** Realms that have replies to take. */
  readonly #replied = new Set<Realm>();
  readonly #busy = new Set<Run>();
  /** The realm of the latest batch, until that ends, waits or is busy. The queue waits for it. */
  #front: Realm | undefined;
  #ticker: NodeJS.Timeout | undefined;
  #enteredSinceTick = false;
  #wasBatch = false;

  constructor(engine: Engine, maxIdleBytes: number) {
    const events = {
      entered: (realm: Realm) => this.#onEntered(realm),
      left: (realm: Realm, grownBytes: number | undefined) => this.#onLeft(realm, grownBytes),
      ended: (run: Run, ending: Ending) => (ending.detained ? ending.detained(true) : this.#end(run, ending)),
      declined: (runs: Run[]) => this.#requeue(runs),
      halted: (realm: Realm, ending: Ending) => this.#halt(realm, ending),
      stuck: (run: Run, ending: Ending) => {
        this.#forget(run);
        send([ToHost.Stuck, run.id, ending.status]);
        ending.detained?.(false);
      },
    };
    this.#memory = new MemoryWatch(engine.limitsAllMemory ? () => 0 : undefined);
    this.#suspects = new Suspects(this.#memory, {
      halt: (run, ending) => {
        const realm = this.#realmOf.get(run);
        if (realm?.current !== run) return false;
        this.#halt(realm, ending);
        return true;
      },
      end: events.ended,
      moveApart: (run) => this.#giveBack(run, true),
    });
    this.#store = new RealmStore(engine, maxIdleBytes, events, () => this.#memory.excuse(REALM_BYTES));
  }

  add(run: Run): void {
    this.#runs.set(run.id, run);
    this.#queue.push(run);
  }

  reply(id: number, call: number, ok: boolean, wire: Wire): void {
    const run = this.#runs.get(id);
    const realm = run && this.#realmOf.get(run);
    if (!realm || realm.current !== run) return;
    run.crossed(lengthOf(wire));
    realm.receive(ok ? Turn.Reply : Turn.Reject, call, wire);
    this.#replied.add(realm);
  }

  stop(id: number): void {
    const run = this.#runs.get(id);
    if (!run) return;
    run.aborted = true;
    this.#stop(run, { status: 'aborted' });
  }

  closeSession(session: number): void {
    this.#store.closeSession(session);
  }

  /** Call it after each lot of messages. */
  pump(): void {
    for (const realm of this.#replied) realm.resume();
    this.#replied.clear();
    while (!this.#front && this.#queue.length > 0) {
      const run = this.#queue.shift() as Run;
      if (this.#busy.size > 0 && run.announced === 'nothing' && !admits([...this.#busy], run))
        this.#giveBack(run, false);
      else if (this.#compile(run)) this.#startBatch(run);
    }
  }

  /** True if the run is ready to start. Otherwise it has ended, or will be queued again. */
  #compile(run: Run): boolean {
    const pending = run.compiled ? undefined : prepare(run);
    if (!pending) return true;
    if (!(pending instanceof Promise)) {
      this.#end(run, pending);
      return false;
    }
    this.#announce(run, 'busy');
    pending.then((ending) => {
      if (!this.#runs.has(run.id)) return;
      if (ending) this.#end(run, ending);
      else this.#requeue([run]);
      this.pump();
    });
    return false;
  }

  #startBatch(first: Run): void {
    const realm = this.#store.acquire(first);
    if (!realm) {
      this.#end(first, { status: 'error' });
      return;
    }
    if (first.session) first.owner = realm;
    const batch = [first];
    if (realm.stride > 1) {
      const queued = this.#queue;
      this.#queue = [];
      for (const run of queued) {
        const follows = batch.length < realm.stride && this.#store.mayFollow(realm, run);
        if (!follows) this.#queue.push(run);
        else if (this.#compile(run)) batch.push(run);
      }
    }
    for (const run of batch) this.#realmOf.set(run, realm);
    // A session's memory is limited as a whole.
    const earlier = first.session ? this.#accounts.get(realm) : undefined;
    this.#accounts.set(realm, { chargedBytes: 0, hadCompany: false, ...earlier, run: first });
    this.#front = realm;
    this.#wasBatch = batch.length > 1;
    realm.start(batch);
  }

  #requeue(runs: Run[]): void {
    for (const run of runs) this.#realmOf.delete(run);
    this.#queue = [...runs, ...this.#queue];
  }

  #giveBack(run: Run, apart: boolean): void {
    this.#forget(run);
    send([ToHost.Returned, run.id, apart]);
  }

  /** A run that does not end at once gets a timer for its deadline, and the host watches it too. */
  #announce(run: Run, state: 'busy' | 'waiting'): void {
    if (run.announced === state) return;
    run.announced = state;
    if (state === 'busy') this.#busy.add(run);
    else this.#busy.delete(run);
    const { elapsedMs } = run;
    run.deadline ??= setTimeout(() => this.#onDeadline(run), run.timeoutMs - elapsedMs);
    send([ToHost.Started, run.id, elapsedMs, state === 'busy']);
  }

  #onDeadline(run: Run): void {
    // Node's timers can be up to a millisecond early.
    const leftMs = run.timeoutMs - run.elapsedMs;
    if (leftMs > 0) run.deadline = setTimeout(() => this.#onDeadline(run), leftMs);
    else this.#stop(run, { status: 'timeout' });
  }

  #stop(run: Run, ending: Ending): void {
    const realm = this.#realmOf.get(run);
    realm?.unblock();
    if (!this.#runs.has(run.id)) return;
    if (realm?.current === run) this.#halt(realm, ending);
    else if (!this.#realmOf.has(run)) {
      this.#queue = this.#queue.filter((queued) => queued !== run);
      this.#end(run, ending);
    }
    // Otherwise it is stopping already, or has only just begun behind another, and the next tick sees to it.
    this.pump();
  }

  #halt(realm: Realm, ending: Ending): void {
    this.#leave(realm);
    realm.destroy(ending);
    this.#store.discard(realm);
    queueMicrotask(() => this.pump());
  }

  #forget(run: Run): void {
    run.release();
    this.#runs.delete(run.id);
    this.#realmOf.delete(run);
    this.#busy.delete(run);
  }

  #end(run: Run, { status, wire = NOTHING, output = '', harmedOthers = false }: Ending): void {
    const realm = this.#realmOf.get(run);
    this.#forget(run);
    const lost = run.session !== 0 && (realm?.spoilt === 'isolate' || !this.#store.hasSession(run.session));
    // A batch's results go out together anyway.
    const isOneOfMany = this.#queue.length >= LONG_QUEUE && !this.#wasBatch;
    (isOneOfMany ? sendSoon : send)(
      [ToHost.Done, run.id, status, run.elapsedMs, run.cpuMs, Math.round(run.memoryBytes), lost, harmedOthers],
      wire.head,
      wire.tail,
      output,
    );
  }

  #onEntered(realm: Realm): void {
    if (!this.#ticker) {
      this.#memory.restart();
      this.#ticker = setInterval(() => this.#tick(), TICK_MS);
    }
    this.#enteredSinceTick = true;
    this.#entered.add(realm);
    this.#memory.enter(this.#accounts.get(realm) as Account);
  }

  #leave(realm: Realm): void {
    this.#entered.delete(realm);
    this.#memory.leave(this.#accounts.get(realm) as Account);
    if (this.#front === realm) this.#front = undefined;
  }

  #onLeft(realm: Realm, grownBytes: number | undefined): void {
    this.#leave(realm);
    const run = realm.current;
    const account = this.#accounts.get(realm) as Account;
    this.#memory.excuse(Math.max(0, grownBytes ?? 0));
    if (grownBytes !== undefined && this.#memory.isOverAtRest(account)) {
      realm.overrule(account.run, { status: 'memory' });
      this.#halt(realm, { status: 'memory' });
    } else if (run?.aborted) this.#halt(realm, { status: 'aborted' });
    else if (run?.isOverTime) this.#halt(realm, { status: 'timeout' });
    else if (run) this.#announce(run, 'waiting');
    else this.#store.release(realm);
    // The realm reports its finished runs next. Their results go out before the next batch is set up.
    queueMicrotask(() => {
      flushDue();
      this.pump();
      realm.tidy();
      if (this.#runs.size === 0) this.#store.prepare();
    });
  }

  #tick(): void {
    if (this.#entered.size === 0 && !this.#enteredSinceTick) {
      clearInterval(this.#ticker);
      this.#ticker = undefined;
      return;
    }
    this.#enteredSinceTick = false;
    const now = performance.now();
    for (const realm of this.#entered) {
      const run = realm.current;
      if (!run) continue;
      realm.chargeCpu();
      (this.#accounts.get(realm) as Account).run = run;
      if (realm.isolate.isDead()) this.#halt(realm, { status: 'memory' });
      else if (run.aborted) this.#halt(realm, { status: 'aborted' });
      else if (run.isOverTime) this.#halt(realm, { status: 'timeout' });
      else if (now - (realm.enteredAt as number) >= BUSY_MS) this.#onBusy(realm, run);
    }
    this.#suspects.judge(this.#memory.sample());
    this.pump();
  }

  #onBusy(realm: Realm, run: Run): void {
    realm.unblock();
    realm.drain();
    if (this.#front === realm) this.#front = undefined;
    if (run.announced === 'busy') return;
    this.#announce(run, 'busy');
    // The host may know of a free worker.
    const queued = this.#queue;
    this.#queue = queued.filter(({ announced }) => announced !== 'nothing');
    for (const waiting of queued) if (waiting.announced === 'nothing') this.#giveBack(waiting, false);
  }
}
