/** Queues snippet jobs, hands them to workers, and sees that each gets one result whatever its worker does. */
import type { Engine, Status } from '../../protocol/types.js';
import { onAbort } from '../abort.js';
import { FairQueue } from '../fair-queue.js';
import type { Settings } from '../options.js';
import { Fleet } from './fleet.js';
import type { Job } from './job.js';
import { inspect, WATCH_MS } from './watchdog.js';
import type { Worker } from './worker.js';

/** With a longer gap between patrols, the host may not have sent or read what it should have. */
const BLOCKED_MS = 120;
const MAX_RESTARTS = 3;
/** An honest worker gives a job back a few times at most. */
const MAX_RETURNS = 200;

const canRestart = (job: Job): boolean =>
  !job.visible && !job.cause && !job.session?.isOpen && job.restarts < MAX_RESTARTS;

export class Pool {
  readonly fleet: Fleet;
  readonly #settings: Settings;
  readonly #queue = new FairQueue<Job>();
  /** Workers with a guest that cannot be stopped. Each is killed as soon as that would cost no bystander its run. */
  readonly #doomed = new Set<Worker>();
  #engine: Engine;
  #jobs = 0;
  #watch: NodeJS.Timeout | undefined;
  #patrolledAt = 0;
  #unblockedAt = 0;
  #pumpIsDue = false;
  #closed = false;

  constructor(settings: Settings) {
    this.#settings = settings;
    this.#engine = settings.engine === 'quickjs' ? 'quickjs' : 'v8';
    this.fleet = new Fleet(settings, {
      changed: () => this.#schedulePump(),
      returned: (job) => this.#requeue(job),
      harmful: (job) => this.fleet.blame(job),
      stuck: (worker, job) => this.#onStuck(worker, job),
      exited: (worker) => this.#onExited(worker),
    });
  }

  submit(job: Job): void {
    const { signal } = job.request;
    if (signal?.aborted || this.#closed || job.isTooLarge) {
      this.end(job, job.isTooLarge ? 'memory' : 'aborted');
      return;
    }
    const stopListening = signal && onAbort(signal, () => this.abort(job));
    // The timer is what keeps the host alive, and only while there are jobs.
    this.#watch ??= setInterval(() => setImmediate(() => this.#patrol()), WATCH_MS);
    if (this.#jobs++ === 0) this.#watch.ref();
    job.onEnd = () => {
      stopListening?.();
      if (--this.#jobs === 0) this.#watch?.unref();
    };
    this.#queue.add(job, this.fleet.lineOf(job), job.nested);
    if (this.#jobs > this.#settings.maxQueue && this.#waiting() > this.#settings.maxQueue)
      this.end(this.#queue.shed(job), 'busy');
    this.#schedulePump();
  }

  abort(job: Job): void {
    if (this.#queue.remove(job)) this.end(job, 'aborted');
    else job.worker?.stop(job, 'aborted');
  }

  /** Ends a job that is in no queue and no worker. */
  end(job: Job, status: Status): void {
    job.finish({ status }, this.engine);
  }

  /** The engine of the workers, as far as it is known. */
  get engine(): Engine {
    for (const { hello } of this.fleet.all) if (hello) this.#engine = hello.engine;
    return this.#engine;
  }

  async close(): Promise<void> {
    this.#closed = true;
    clearInterval(this.#watch);
    for (let job = this.#queue.take(); job; job = this.#queue.take()) this.end(job, 'aborted');
    const workers = [...this.fleet.all];
    for (const worker of workers) {
      for (const job of worker.jobs.values()) job.cause ??= { status: 'aborted', at: 0 };
      worker.kill();
    }
    await Promise.all(workers.map(({ exited }) => exited));
  }

  /** Jobs that have not started and for which no core is free. */
  #waiting(): number {
    let unstarted = this.#queue.size;
    for (const worker of this.fleet.all) unstarted += worker.unstarted;
    return unstarted - this.fleet.freeCores;
  }

  /** After the microtasks, so that the runs that they submit go out together. */
  #schedulePump(): void {
    if (this.#pumpIsDue) return;
    this.#pumpIsDue = true;
    queueMicrotask(() => process.nextTick(() => this.#pump()));
  }

  #pump(): void {
    this.#pumpIsDue = false;
    for (const worker of this.#doomed) this.#killIfHarmless(worker);
    let chosen: Worker | undefined;
    const canStart = (job: Job): boolean => {
      chosen = this.fleet.choose(job, this.#queue.size);
      return chosen !== undefined || job.session?.loss !== undefined;
    };
    while (this.#queue.size > 0 && this.fleet.hasAnyRoom) {
      const job = this.#queue.take(canStart);
      if (!job) break;
      if (job.session?.loss) job.finish(job.session.loss, this.engine);
      else chosen?.start(job);
    }
    const error = this.fleet.all.size === 0 && this.fleet.bootError;
    if (error) for (let job = this.#queue.take(); job; job = this.#queue.take()) job.reject(error);
  }

  #requeue(job: Job): void {
    if (job.cause || job.visible || ++job.returns > MAX_RETURNS) {
      this.end(job, job.cause?.status ?? 'crashed');
      return;
    }
    job.rewind();
    this.#queue.add(job, this.fleet.lineOf(job), true);
    this.#schedulePump();
  }

  /** Run after the loop has read what the workers sent, so that a host that was blocked blames none of them. */
  #patrol(): void {
    if (this.#jobs === 0) {
      clearInterval(this.#watch);
      this.#watch = undefined;
      return;
    }
    const now = performance.now();
    if (now - this.#patrolledAt > BLOCKED_MS) this.#unblockedAt = now;
    this.#patrolledAt = now;
    for (const worker of this.fleet.all) {
      const offence = worker.killed ? undefined : inspect(worker, now, this.#unblockedAt);
      if (!offence) continue;
      if (offence.job) {
        offence.job.cause ??= { status: offence.status, at: now };
        this.fleet.blame(offence.job);
      }
      this.#kill(worker);
    }
    this.#schedulePump();
  }

  #onStuck(worker: Worker, job: Job): void {
    this.fleet.blame(job);
    this.fleet.retire(worker);
    this.#doomed.add(worker);
    for (const session of worker.sessions) if (session.isOpen) session.lose('its worker had to be replaced');
    if (this.#killIfHarmless(worker, job)) return;
    // Its thread runs on, unheard, until the bystanders are done.
    worker.remove(job);
    this.end(job, job.cause?.status ?? 'crashed');
  }

  #killIfHarmless(worker: Worker, culprit?: Job): boolean {
    for (const job of worker.jobs.values()) if (job !== culprit && !canRestart(job)) return false;
    this.#kill(worker);
    return true;
  }

  #kill(worker: Worker): void {
    this.#doomed.delete(worker);
    this.fleet.retire(worker);
    worker.kill();
  }

  #onExited(worker: Worker): void {
    this.#doomed.delete(worker);
    this.fleet.exited(worker);
    for (const session of worker.sessions) session.loseWorker('its worker process died');
    const jobs = [...worker.jobs.values()];
    // Where the host did not kill it, a job that it had started may have, unless others were at work then.
    const started = jobs.filter(({ startedAt }) => startedAt !== undefined);
    const suspects = worker.killed ? [] : worker.busy.length > 0 ? [...worker.busy] : jobs.length === 1 ? started : [];
    for (const job of jobs.reverse()) {
      const isSuspect = !worker.killed && job.startedAt === undefined;
      const isCulprit = (suspects.length === 1 && suspects[0] === job) || (isSuspect && job.apart);
      if (isCulprit && (isSuspect || worker.busy.includes(job))) this.fleet.blame(job);
      worker.remove(job);
      if (isCulprit || !canRestart(job)) this.end(job, job.cause?.status ?? 'crashed');
      else {
        job.restarts++;
        job.apart ||= isSuspect || suspects.includes(job);
        this.#requeue(job);
      }
    }
    this.#schedulePump();
  }
}
