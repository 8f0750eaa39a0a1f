/** An isolate with its context, and the runs that are in it: one that has started, and any queued behind that. */
import { MIB } from '../protocol/limits.js';
import { Post, Turn } from '../protocol/turns.js';
import { lengthOf, NOTHING, type Wire } from '../protocol/value/format.js';
import { Drain } from './drain.js';
import type { Engine, Heap, Isolate } from './engine.js';
import { Inbox } from './inbox.js';
import { rejectionEnding } from './rejection.js';
import type { Ending, Run } from './run.js';
import { startParts } from './run-setup.js';
import { answer } from './services/answer.js';
import type { Source } from './sources.js';

export interface RealmEvents {
  /** Guest code is about to run. */
  entered(realm: Realm): void;
  /** None runs any more. `grownBytes` is how much the engine's own memory has grown, if that was measured. */
  left(realm: Realm, grownBytes: number | undefined): void;
  ended(run: Run, ending: Ending): void;
  /** These did not start. */
  declined(runs: Run[]): void;
  /** The run has passed a limit or must end for another cause: call `destroy`. */
  halted(realm: Realm, ending: Ending): void;
  /** The engine cannot stop this run. */
  stuck(run: Run, ending: Ending): void;
}

const MAX_STRIDE = 16;

export class Realm {
  readonly isolate: Isolate;
  readonly #events: RealmEvents;
  /** Whether the context, or the isolate, can serve another run. */
  spoilt: 'no' | 'context' | 'isolate' = 'no';
  /** Of the last run that it served. */
  lastSource: Source | undefined;
  /** Runs that this context has served. */
  served = 0;
  /** How many runs to queue at once. It grows while they end without waiting. */
  stride = 1;
  heap: Heap | undefined;
  /** When guest code last began to run, or undefined if none runs. */
  enteredAt: number | undefined;

  #runs: Run[] = [];
  /** Their results go out when the isolate has drained, all in one write. */
  #finished: [Run, Ending][] = [];
  #startedInBatch = 0;
  #cpuMark = 0;
  readonly #inbox = new Inbox(() => this.#wake());
  /** What the run said when it began to wait. */
  #timerInMs: number | undefined;
  #rejection: Ending | undefined;
  readonly #drain: Drain;
  #destroyed = false;

  constructor(engine: Engine, memoryLimitMib: number, events: RealmEvents) {
    this.#events = events;
    this.isolate = engine.createIsolate(memoryLimitMib, {
      post: (post, number, note, head, tail) => this.#onPost(post, number, note, { head, tail }),
      service: (name, args) => answer(this.current, name, args, () => this.#halt('memory')),
      rejection: (thrown) => this.#onRejection(thrown),
      fatal: () => this.#halt('memory'),
    });
    this.#drain = new Drain(this.isolate, (heap) => this.#onDrained(heap));
  }

  /** The run whose code is running or waiting. */
  get current(): Run | undefined {
    return this.#runs[0];
  }

  reset(flavour: number): void {
    this.isolate.reset(flavour);
    this.spoilt = 'no';
    this.served = 0;
    this.stride = 1;
  }

  start(runs: Run[]): void {
    this.#runs = runs;
    this.#startedInBatch = 0;
    this.#cpuMark = this.isolate.cpuMs();
    this.#begin();
    this.isolate.admit();
    for (const run of runs) {
      this.isolate.turn(Turn.Start, run.id, ...startParts(run));
      this.isolate.turn(Turn.Settle, run.id);
    }
    this.#enter();
    this.#end();
  }

  /** Keeps a reply for the next `resume`. */
  receive(turn: Turn.Reply | Turn.Reject, call: number, wire: Wire): void {
    this.#inbox.add(turn, call, wire);
    if (this.#inbox.length > (this.current?.memoryLimitMib ?? 0) * MIB) this.#halt('memory');
  }

  /** Lets the waiting run go on, if anything has happened for it. */
  resume(): void {
    const run = this.current;
    if (!run || !this.#inbox.isDue || this.enteredAt !== undefined) return;
    if (this.#rejection) {
      this.#inbox.clear();
      this.isolate.turn(Turn.Abandon, 0);
    } else {
      this.#inbox.deliver(this.isolate);
      this.isolate.turn(Turn.Settle, run.id);
    }
    this.#enter();
  }

  /** Takes back the runs queued behind the current one, and lets out the results of those before it. */
  unblock(): void {
    this.#report();
    if (this.#runs.length < 2) return;
    const started = this.isolate.revoke();
    if (started >= 0) this.#decline(Math.max(1, started - this.#startedInBatch + 1));
  }

  /** Has the context audited now, if no run has come to need it. */
  tidy(): void {
    if (!this.current && this.spoilt === 'no') this.isolate.turn(Turn.Tidy, 0);
  }

  /** Changes the ending of a run that has finished and is not yet reported. */
  overrule(run: Run, ending: Ending): void {
    for (const finished of this.#finished) if (finished[0] === run) finished[1] = ending;
  }

  /** Brings the current run's CPU time up to date. */
  chargeCpu(): void {
    const total = this.isolate.cpuMs();
    // A reading taken during a turn counts its wall time, so a later one may be lower.
    if (this.current) this.current.isolateCpuMs = Math.max(0, this.current.isolateCpuMs + total - this.#cpuMark);
    this.#cpuMark = total;
  }

  /** Disposes of the isolate. The current run, if there is one, ends once its code has stopped. */
  destroy(ending: Ending = { status: 'aborted' }): void {
    if (this.#destroyed) return;
    this.chargeCpu();
    this.#destroyed = true;
    this.spoilt = 'isolate';
    this.#inbox.clear();
    if (this.enteredAt !== undefined) this.drain();
    this.isolate.dispose();
    this.#report();
    this.#decline(1);
    const run = this.#runs.pop();
    run?.release();
    if (!run) return;
    if (this.enteredAt === undefined) this.#events.ended(run, ending);
    else this.#drain.awaitStop((hasStopped) => this.#events[hasStopped ? 'ended' : 'stuck'](run, ending));
  }

  /** Asks to hear when the turns queued so far have run, or the isolate has stopped. */
  drain(): void {
    if (!this.#drain.isPending) this.#drain.ask();
  }

  #end(): void {
    this.isolate.turn(Turn.End, 0);
    this.#drain.ask();
  }

  #begin(): void {
    this.#startedInBatch++;
    this.#rejection = undefined;
    this.#inbox.clear();
    this.current?.startClock();
  }

  #enter(): void {
    this.#timerInMs = undefined;
    this.enteredAt = performance.now();
    this.#events.entered(this);
  }

  #onDrained(heap: Heap | undefined): void {
    if (this.#destroyed) return;
    if (!heap) {
      this.enteredAt = undefined;
      this.#halt('memory');
    } else if (this.current && this.#timerInMs === undefined) {
      this.#events.halted(this, { status: 'crashed' });
    } else this.#leave(heap);
  }

  /** No guest code runs any more. A run that only waits again leaves without the cost of measuring the heap. */
  #leave(heap?: Heap): void {
    const run = this.current;
    const before = this.heap ?? { usedBytes: 0, residentBytes: 0 };
    this.enteredAt = undefined;
    if (heap) {
      this.heap = heap;
      const share = Math.max(0, heap.usedBytes - before.usedBytes) / (this.#finished.length + this.#runs.length);
      for (const [finished] of this.#finished) finished.memoryBytes += share;
      if (run) run.memoryBytes = Math.max(run.memoryBytes, share);
    }
    if (run) {
      this.chargeCpu();
      this.#inbox.expectTimer(this.#timerInMs ?? -1);
    }
    this.#events.left(this, heap && heap.residentBytes - before.residentBytes);
    this.#report();
    this.resume();
  }

  #wake(): void {
    this.#inbox.isDue = true;
    this.resume();
  }

  #report(): void {
    for (const [run, ending] of this.#finished.splice(0)) this.#events.ended(run, ending);
  }

  #decline(from: number): void {
    const runs = this.#runs.splice(from);
    if (runs.length === 0) return;
    this.stride = 1;
    for (const run of runs) run.stopClock(false);
    this.#events.declined(runs);
  }

  #halt(status: 'memory' | 'output' | 'crashed'): void {
    if (!this.#destroyed) this.#events.halted(this, { status });
  }

  /**
   * isolated-vm has read the rejected value's getters, which may have queued microtasks that the runtime cannot know
   * of. So nothing that the isolate says from here on is believed, unless all its runs are one session's.
   */
  #onRejection(thrown: unknown): void {
    const run = this.current;
    if (this.#destroyed) return;
    if (!run?.session) {
      this.#events.halted(this, rejectionEnding(thrown));
      return;
    }
    this.#rejection ??= rejectionEnding(thrown);
    this.#wake();
  }

  #finish(run: Run, ending: Ending): void {
    this.chargeCpu();
    run.stopClock();
    run.crossed(lengthOf(ending.wire ?? NOTHING));
    this.#finished.push([run, run.isOverTime ? { status: 'timeout' } : (this.#rejection ?? ending)]);
    this.#runs.shift();
    this.served++;
    this.stride = Math.min(MAX_STRIDE, this.stride + 1);
    this.lastSource = run.source;
    if (this.enteredAt !== undefined) this.enteredAt = performance.now();
    this.#begin();
  }

  #onPost(post: Post, number: number, note: string, wire: Wire): void {
    if (this.#destroyed) return;
    if (post === Post.Dirty) {
      this.spoilt = number === 1 ? 'isolate' : 'context';
      this.#decline(0);
    }
    const run = this.current;
    if (!run) return;
    if (post === Post.Value || post === Post.Throw || post === Post.Halt)
      run.memoryBytes = Math.max(run.memoryBytes, number);
    switch (post) {
      case Post.Log:
        run.log(note, wire);
        break;
      case Post.Call:
        run.callHost(number, Number(note), wire);
        break;
      case Post.Wait:
        this.#timerInMs = Number.isFinite(number) ? number : -1;
        this.#decline(1);
        this.stride = 0;
        if (!this.#drain.isPending && this.enteredAt !== undefined) this.#leave();
        break;
      case Post.Settled:
        this.#end();
        break;
      case Post.Value:
        this.#finish(run, { status: 'ok', wire, output: note });
        break;
      case Post.Throw:
        this.#finish(run, { status: 'error', wire });
        break;
      case Post.Halt:
        this.#halt(note === 'memory' || note === 'crashed' ? note : 'output');
        break;
    }
  }
}
