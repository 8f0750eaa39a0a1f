/** Owns the state of every snippet run: queues it, hands it to a worker, and sees that it gets one result whatever that does. */

import { FairQueue } from '../../protocol/fair-queue.js';
import { textOf, wireOf } from '../../protocol/frames.js';
import { type RunNews, ToHost, ToWorker } from '../../protocol/messages.js';
import { PATROL_MS } from '../../protocol/timings.js';
import type { Engine, SnippetResult } from '../../protocol/types.js';
import type { Part } from '../../protocol/value/format.js';
import type { RunNetwork } from '../gateway/run-network.js';
import type { MemoryBudget } from '../memory-budget.js';
import type { Settings, SnippetRequest } from '../options.js';
import { ABORTED, type Cause } from '../run-scope.js';
import type { Outcome } from './outcome.js';
import { recover } from './recovery.js';
import { Router } from './router.js';
import { type Encoded, Run } from './run.js';
import type { SessionState } from './session-state.js';
import { unstalledNow } from './stall-clock.js';
import { inspect } from './watchdog.js';
import type { Stay, Worker } from './worker.js';
import { WorkerPool } from './worker-pool.js';

/** What a run needs before it is queued. Undefined if it needs nothing; otherwise it gives the run's network, if any. */
export type Prepare = (request: SnippetRequest) => Promise<RunNetwork | undefined> | undefined;

/** An honest worker hands a run back a few times at most. */
const MAX_RETURNS = 200;
const CRASHED: Cause = { status: 'crashed' };

const encodedIn = (bodies: Part[]): Encoded => ({ untrustedWire: wireOf(bodies), untrustedOutput: textOf(bodies[2]) });

export class Dispatcher {
  readonly pool: WorkerPool;
  readonly #settings: Settings;
  readonly #budget: MemoryBudget;
  readonly #prepare: Prepare;
  readonly #router: Router;
  /** Every run that is not done → its stay, while a worker has it. */
  readonly #runs = new Map<Run, Stay | undefined>();
  readonly #queue = new FairQueue<Run>();
  #patrol: NodeJS.Timeout | undefined;
  #patrolledAt = 0;
  #isPumpDue = false;
  #isClosed = false;

  constructor(settings: Settings, budget: MemoryBudget, prepare: Prepare) {
    this.#settings = settings;
    this.#budget = budget;
    this.#prepare = prepare;
    this.pool = new WorkerPool(settings, budget, {
      changed: () => this.#schedulePump(),
      news: (stay, news, bodies) => this.#onNews(stay, news, bodies),
      exited: (worker, wasKilled) => this.#onExited(worker, wasKilled),
    });
    this.#router = new Router(this.pool);
  }

  get isClosed(): boolean {
    return this.#isClosed;
  }

  run(request: SnippetRequest, isCheck = false): Promise<SnippetResult> {
    const run = new Run(request, { engine: this.pool.engine, isCheck });
    this.accept(run);
    this.submit(run);
    return run.takeResult();
  }

  /** Looks for syntax errors, and runs nothing. */
  check(request: SnippetRequest): Promise<SnippetResult> {
    return this.run(request, true);
  }

  /** From here on the run can be stopped, and keeps the host alive. It goes no further until `submit`. */
  accept(run: Run): void {
    // The timer is what keeps the host alive. A patrol waits for the loop to read what the workers have sent.
    this.#patrol ??= setInterval(() => setImmediate(() => this.#inspectWorkers()), PATROL_MS);
    if (this.#runs.size === 0) this.#patrol.ref();
    this.#runs.set(run, undefined);
    run.whenDone(() => {
      this.#runs.delete(run);
      if (this.#runs.size === 0) this.#patrol?.unref();
    });
    if (this.#isClosed) run.scope.stop(ABORTED);
    run.scope.onStop((cause) => this.#onStop(run, cause));
  }

  submit(run: Run): void {
    if (run.state !== 'waiting-turn') return;
    const preparing = run.isCheck ? undefined : this.#prepare(run.request);
    if (!preparing) {
      this.#enqueue(run);
      return;
    }
    run.moveTo('preparing');
    run.scope.openNetwork(preparing).then(
      (network) => (run.state === 'preparing' ? this.#enqueue(run) : network?.close()),
      (error: unknown) => run.reject(error),
    );
  }

  /** Call it once the session has no run. */
  closeSession(session: SessionState): void {
    this.#router.forget(session);
  }

  async close(): Promise<void> {
    this.#isClosed = true;
    clearInterval(this.#patrol);
    for (const run of [...this.#runs.keys()]) run.scope.stop(ABORTED);
    await this.pool.close();
  }

  #end(run: Run, outcome: Outcome): void {
    run.finish(outcome, this.pool.engine);
  }

  #onStop(run: Run, cause: Cause): void {
    run.closeCalls();
    const stay = this.#runs.get(run);
    switch (run.state) {
      case 'waiting-turn':
      case 'preparing':
      case 'queued':
      case 'decoding':
        this.#queue.remove(run);
        this.#end(run, cause);
        break;
      case 'sent':
      case 'started':
        // It ends when its worker has stopped it, or has been killed for not doing so.
        stay?.worker.stop(stay, unstalledNow());
        break;
      case 'done':
    }
  }

  #enqueue(run: Run): void {
    run.moveTo('queued');
    this.#queue.add(run, this.#router.lineOf(run), run.isNested);
    const { maxQueue } = this.#settings;
    if (this.#runs.size > maxQueue && !run.isNested && this.#waitingCount() > maxQueue)
      this.#end(this.#queue.shed(run), { status: 'busy' });
    this.#schedulePump();
  }

  #requeue(run: Run, why: 'returned' | 'restarted'): void {
    run.rewind(why);
    run.moveTo('queued');
    this.#queue.add(run, this.#router.lineOf(run), true);
  }

  /** Runs that have not started and for which no core is free. */
  #waitingCount(): number {
    let unstarted = this.#queue.size;
    for (const worker of this.pool.all) unstarted += worker.unstarted;
    return unstarted - this.pool.freeCores;
  }

  /** After the microtasks, so that the runs that they submit go out together. */
  #schedulePump(): void {
    if (this.#isPumpDue) return;
    this.#isPumpDue = true;
    queueMicrotask(() => process.nextTick(() => this.#pump()));
  }

  #pump(): void {
    this.#isPumpDue = false;
    const now = unstalledNow();
    while (this.#queue.size > 0 && this.#router.mayHaveRoom) {
      const [run, step] = this.#queue.find((each) => this.#router.route(each, this.#queue.size)) ?? [];
      if (!run || !step) return;
      if (step.action === 'start') this.pool.start(step.role);
      else if (step.action === 'settle') this.#router.settle(step.session, step.worker);
      else {
        this.#queue.serve(run);
        if (step.action === 'send') this.#send(run, step.worker, now);
        else if (step.action === 'end') this.#end(run, step.outcome);
        else run.reject(step.error);
      }
    }
  }

  #send(run: Run, worker: Worker, now: number): void {
    const [stay, replyTo] = worker.give(run, now);
    this.#runs.set(run, stay);
    run.moveTo('sent', replyTo);
  }

  #takeBack(stay: Stay, wasPrompt: boolean): void {
    stay.worker.remove(stay, wasPrompt);
    this.#runs.set(stay.run, undefined);
  }

  #onNews(stay: Stay, news: RunNews, bodies: Part[]): void {
    const { run, worker } = stay;
    switch (news[0]) {
      case ToHost.Log:
        run.log(news[2], textOf(bodies[0]));
        break;
      case ToHost.Call:
        run.call(news[2], news[3], wireOf(bodies));
        break;
      case ToHost.Provisional:
        run.settle(encodedIn(bodies));
        break;
      case ToHost.Overdue:
        worker.send([ToWorker.Waited, stay.id, run.longestCallMs]);
        break;
      case ToHost.Started:
        run.moveTo('started');
        worker.started(stay, news[2], news[3]);
        break;
      case ToHost.Stuck:
        worker.stuckGuests++;
        this.#router.quarantine(run);
        this.pool.retire(worker);
        break;
      case ToHost.Returned:
        this.#takeBack(stay, false);
        if (run.scope.cause || run.hasSideEffects || run.returns >= MAX_RETURNS)
          this.#end(run, run.scope.cause ?? CRASHED);
        else this.#requeue(run, 'returned');
        this.pool.endIfUnwanted(worker);
        break;
      case ToHost.Done:
        this.#onDone(stay, news, encodedIn(bodies));
        break;
    }
  }

  #onDone(stay: Stay, news: RunNews & { 0: ToHost.Done }, encoded: Encoded): void {
    const { run, worker } = stay;
    const [, , status, limit, durationMs, cpuMs, memoryBytes, isSessionLost] = news;
    this.#takeBack(stay, true);
    if (run.session) this.#router.ran(run.session, run.scope.cause?.status ?? status, isSessionLost);
    if (worker.state === 'retired') this.pool.endIfUnwanted(worker);
    const usage = { durationMs, cpuMs, memoryBytes };
    const decoding = run.conclude(
      { status, limit: limit ?? undefined },
      encoded,
      worker.hello?.engine as Engine,
      usage,
    );
    if (!decoding) return;
    const length = run.unreadLength;
    worker.unreadLength += length;
    decoding.then(() => {
      worker.unreadLength -= length;
      this.#schedulePump();
    });
  }

  #inspectWorkers(): void {
    if (this.#runs.size === 0) {
      clearInterval(this.#patrol);
      this.#patrol = undefined;
      return;
    }
    const now = unstalledNow();
    const passedMs = Math.min(now - this.#patrolledAt, 2 * PATROL_MS);
    this.#patrolledAt = now;
    const patrol = { now, fairShareMs: this.#budget.isShort ? 0 : passedMs / this.#runs.size };
    for (const worker of this.pool.all) {
      const breach = worker.state === 'killed' ? undefined : inspect(worker, patrol);
      if (!breach) continue;
      this.pool.kill(worker);
      if (breach.stay) this.#router.quarantine(breach.stay.run);
      breach.stay?.run.scope.stop({ status: breach.status });
    }
    this.#router.expireQuarantine();
    this.#schedulePump();
  }

  #onExited(worker: Worker, wasKilled: boolean): void {
    this.#router.evacuate(worker);
    // Each goes to the front of its line, so the last goes first.
    for (const stay of [...worker.stays.values()].reverse()) {
      const { run, startedAt } = stay;
      const orphan = {
        hasCause: run.scope.cause !== undefined,
        hasSideEffects: run.hasSideEffects,
        needsSession: run.session?.isOpening === false,
        wasResting: startedAt !== undefined && !worker.busy.includes(run),
        restarts: run.restarts,
      };
      const { action, quarantines } = recover(orphan, wasKilled);
      this.#takeBack(stay, false);
      if (quarantines) this.#router.quarantine(run);
      if (action === 'restart') this.#requeue(run, 'restarted');
      else {
        const durationMs = startedAt === undefined ? 0 : unstalledNow() - startedAt;
        run.conclude(CRASHED, undefined, this.pool.engine, { durationMs, cpuMs: 0, memoryBytes: stay.peakBytes });
      }
    }
    this.#schedulePump();
  }
}
