/** The worker processes of a sandbox: starting them, choosing among them, and saying why none will start. */

import { debuglog } from 'node:util';
import { isJailFailure } from '../../jail/worker-jail.js';
import { admits } from '../../protocol/admission.js';
import { GloveboxError } from '../../protocol/errors.js';
import { MIB } from '../../protocol/limits.js';
import { NO_ENGINE } from '../../protocol/messages.js';
import type { Settings } from '../options.js';
import type { Job } from './job.js';
import { Worker, type WorkerEvents } from './worker.js';
import { startWorkerProcess } from './worker-process.js';

/** After a worker has failed to boot, no other is tried for this long. */
const BOOT_PAUSE_MS = 5000;
/** Each job that waits has an isolate. A job started by a host function is let in regardless: its caller waits for it. */
const MAX_JOBS_IN_WORKER = 512;
/** Results must not pile up faster than the host reads them. */
const MAX_UNREAD_LENGTH = 16 * MIB;
/** In quick jobs. */
const SHORT_WAIT = 8;
const MAX_OFFENDERS = 10_000;

const debug = debuglog('glovebox');

/** One tenant's waiting jobs must not shut out the others. */
const isNewcomer = ({ jobs }: Worker, job: Job): boolean =>
  jobs.size < 2 * MAX_JOBS_IN_WORKER && ![...jobs.values()].some(({ tenant }) => tenant === job.tenant);

const hasRoom = (worker: Worker, job: Job): boolean =>
  worker.hello !== undefined &&
  worker.unstarted < worker.window &&
  worker.unreadLength < MAX_UNREAD_LENGTH &&
  (worker.jobs.size < MAX_JOBS_IN_WORKER || job.nested || isNewcomer(worker, job)) &&
  admits(worker.busy, job);

const load = (worker: Worker): number => worker.busy.length * 1000 + worker.unstarted;

function hash(text: string): number {
  let sum = 0;
  for (let i = 0; i < text.length; i++) sum = (Math.imul(sum, 31) + text.charCodeAt(i)) >>> 0;
  return sum;
}

/** A tenant, or else a source text, in few enough characters to keep. */
const offenderKey = ({ tenant, source }: Job): string =>
  tenant === undefined ? `source ${source.length} ${source.slice(0, 2000)}` : `tenant ${tenant}`;

export class Fleet {
  /** Every process that has not exited, including those that take no more jobs. */
  readonly all = new Set<Worker>();
  /** Why the last worker did not boot, for as long as no other will be tried. */
  #bootFailure: { error: GloveboxError; until: number } | undefined;
  /** What kept workers out of the jail, if something did. */
  jailFailure = '';

  readonly #settings: Settings;
  readonly #events: WorkerEvents;
  #shared: Worker[] = [];
  /** For the tenants and scripts that have killed a worker, and for suspects. It starts one job at a time. */
  #apart: Worker | undefined;
  readonly #offenders = new Set<string>();

  constructor(settings: Settings, events: WorkerEvents) {
    this.#settings = settings;
    this.#events = events;
  }

  get bootError(): GloveboxError | undefined {
    return this.#bootFailure && performance.now() < this.#bootFailure.until ? this.#bootFailure.error : undefined;
  }

  /** Cores that no busy job holds. */
  get freeCores(): number {
    let free = this.#settings.workers;
    for (const worker of this.#shared) if (worker.busy.length > 0) free--;
    return free;
  }

  /** Whether any worker could take a job of some tenant. */
  get hasAnyRoom(): boolean {
    return (
      !this.#isComplete ||
      this.#offenders.size > 0 ||
      this.#apart !== undefined ||
      this.#shared.some((worker) => worker.unstarted < worker.window)
    );
  }

  get #isComplete(): boolean {
    return this.#shared.length === this.#settings.workers;
  }

  /** Its line in the queue. A job that only one worker can take must not hold up its tenant's others. */
  lineOf(job: Job): string | undefined {
    const only = job.session?.worker?.hello?.pid ?? (this.#isApart(job) ? 'apart' : undefined);
    return only === undefined ? job.tenant : `${job.tenant ?? ''}\n${only}`;
  }

  #isApart(job: Job): boolean {
    job.apart ||= this.#offenders.size > 0 && this.#offenders.has(offenderKey(job));
    return job.apart;
  }

  /** The worker that should start this job now, if any. Starts a process where one more would help. */
  choose(job: Job, waiting: number): Worker | undefined {
    if (job.session?.worker) return hasRoom(job.session.worker, job) ? job.session.worker : undefined;
    if (this.#isApart(job)) {
      this.#apart ??= this.#start();
      return this.#apart && hasRoom(this.#apart, job) && load(this.#apart) === 0 ? this.#apart : undefined;
    }
    let best: Worker | undefined;
    let booting = 0;
    for (const worker of this.#shared) {
      if (!worker.hello) booting++;
      else if (hasRoom(worker, job) && (!best || load(worker) < load(best))) best = worker;
    }
    if (!this.#isComplete && (!best || load(best) > 0) && booting < waiting) {
      const worker = this.#start();
      if (worker) this.#shared.push(worker);
    }
    if (!best || job.tenant === undefined) return best;
    // A tenant that keeps to one worker finds its isolate there, which is worth a short wait.
    const usual = this.#shared[hash(job.tenant) % this.#shared.length] as Worker;
    const isCrowded = usual.lastTenant === job.tenant || (load(best) === 0 && usual.unstarted >= SHORT_WAIT);
    if (!usual.hello || usual.busy.length > 0 || (isCrowded && usual.unstarted > 0)) return best;
    if (hasRoom(usual, job)) return usual;
    return usual.unstarted >= SHORT_WAIT ? undefined : best;
  }

  /** The worker gets no more jobs, and another may take its place. */
  retire(worker: Worker): void {
    this.#shared = this.#shared.filter((other) => other !== worker);
    if (this.#apart === worker) this.#apart = undefined;
  }

  /** From now on this job's tenant, or else its source, is kept apart. */
  blame(job: Job): void {
    if (this.#offenders.size === MAX_OFFENDERS) this.#offenders.delete(this.#offenders.values().next().value as string);
    this.#offenders.add(offenderKey(job));
  }

  /** Call it when a process has gone. */
  exited(worker: Worker): void {
    this.all.delete(worker);
    this.retire(worker);
    const reason = worker.stderr.trim();
    const { exitCode, signalCode } = worker.process.child;
    debug('worker exited with %s: %j', signalCode ?? exitCode, reason);
    if (worker.hello) return;
    if (worker.process.jailed && isJailFailure(reason)) this.jailFailure = reason;
    else if (reason.startsWith(NO_ENGINE))
      this.#failed(new GloveboxError('GLOVEBOX_NO_ENGINE', reason.slice(NO_ENGINE.length)));
    else {
      const detail = reason || `it ended with ${signalCode ?? `exit code ${exitCode}`} and said nothing`;
      this.#failed(new GloveboxError('GLOVEBOX_WORKER_BOOT', `A worker process did not start: ${detail}`));
    }
  }

  #failed(error: GloveboxError): void {
    this.#bootFailure = { error, until: performance.now() + BOOT_PAUSE_MS };
  }

  #start(): Worker | undefined {
    if (this.bootError) return undefined;
    try {
      const worker = new Worker(startWorkerProcess(this.#settings, this.jailFailure === ''), this.#events);
      this.all.add(worker);
      return worker;
    } catch (cause) {
      const message = `A worker process did not start: ${(cause as Error).message}`;
      this.#failed(new GloveboxError('GLOVEBOX_WORKER_BOOT', message, { cause }));
      return undefined;
    }
  }
}
