/** The worker processes of a sandbox: starting and ending them, and saying why none will start. */
import { debuglog } from 'node:util';
import { isJailFailure } from '../../jail/worker-jail.js';
import { GloveboxError } from '../../protocol/errors.js';
import { NO_ENGINE, ToWorker } from '../../protocol/messages.js';
import type { Engine } from '../../protocol/types.js';
import { mostLivePrograms } from '../descriptors.js';
import type { MemoryBudget } from '../memory-budget.js';
import type { Settings } from '../options.js';
import type { Role } from './placement.js';
import { Worker, type WorkerEvents } from './worker.js';
import { startWorkerProcess, WORKER_BYTES } from './worker-process.js';

/** After a worker has failed to boot, no other is tried for this long. */
const BOOT_PAUSE_MS = 5000;
/** How often workers that are not wanted any more are ended. */
const SWEEP_MS = 30_000;
/** Processes that wait for a session. With two, one is there while the other is being replaced. */
const MAX_SPARES = 2;

/** Parts of the memory budget: for the shared workers' own size, for their idle isolates, and for sessions' processes. */
const FOR_SHARED_WORKERS = 0.4;
const FOR_IDLE_ISOLATES = 0.5;
const FOR_SESSION_WORKERS = 0.75;

const debug = debuglog('glovebox');

export interface PoolEvents extends WorkerEvents {
  /** `wasKilled` says that the host ended it. */
  exited(worker: Worker, wasKilled: boolean): void;
}

export class WorkerPool {
  /** Every process that has not exited, including those that take no more work. */
  readonly all = new Set<Worker>();
  /** What kept workers out of the jail, if something did. */
  jailFailure = '';

  readonly #settings: Settings;
  readonly #budget: MemoryBudget;
  readonly #events: PoolEvents;
  /** Those that take new work, or will once they have booted. */
  readonly #byRole = new Map<Role, Worker[]>();
  readonly #maxShared: number;
  #engine: Engine;
  /** Why the last worker did not boot, for as long as no other will be tried. */
  #bootFailure: { error: GloveboxError; until: number } | undefined;
  #sweeper: NodeJS.Timeout | undefined;
  #isClosed = false;

  constructor(settings: Settings, budget: MemoryBudget, events: PoolEvents) {
    this.#settings = settings;
    this.#budget = budget;
    this.#events = events;
    this.#engine = settings.engine === 'quickjs' ? 'quickjs' : 'v8';
    const affordable = Math.floor((FOR_SHARED_WORKERS * budget.totalBytes) / WORKER_BYTES);
    this.#maxShared = Math.max(1, Math.min(settings.workers, affordable));
    budget.addUser({
      isWorking: () => [...this.all].some(({ isWorking }) => isWorking),
      trim: (bytes) => this.#trim(bytes),
    });
  }

  /** The engine of the workers, as far as it is known. */
  get engine(): Engine {
    for (const { hello } of this.all) if (hello) this.#engine = hello.engine;
    return this.#engine;
  }

  get bootError(): GloveboxError | undefined {
    return this.#bootFailure && performance.now() < this.#bootFailure.until ? this.#bootFailure.error : undefined;
  }

  /** Cores that no busy run holds. */
  get freeCores(): number {
    return this.#maxShared - this.withRole('shared').filter(({ busy }) => busy.length > 0).length;
  }

  withRole(role: Role): readonly Worker[] {
    return this.#byRole.get(role) ?? [];
  }

  /** How many more workers with this role may start now. */
  startable(role: Role): number {
    const workers = this.withRole(role);
    if (this.bootError && workers.length > 0) return 0;
    if (role === 'sessions') return this.#maxShared + 1 - workers.filter(({ state }) => state === 'booting').length;
    return (role === 'quarantine' ? 1 : this.#maxShared) - workers.length;
  }

  /** Whether one more process for sessions would leave the budget, and the host's descriptors, room for runs. */
  get hasBudgetForSessions(): boolean {
    const workers = [...this.all].filter(({ role, state }) => role === 'sessions' && state !== 'killed');
    const bytes = workers.reduce((sum, { residentBytes }) => sum + residentBytes, WORKER_BYTES);
    return bytes <= FOR_SESSION_WORKERS * this.#budget.totalBytes && workers.length < mostLivePrograms();
  }

  /** Gives no worker if there is a `bootError`, and may set that. */
  start(role: Role): Worker | undefined {
    if (this.bootError) return undefined;
    const idleBytes = role === 'sessions' ? 0 : (FOR_IDLE_ISOLATES * this.#budget.totalBytes) / this.#maxShared;
    try {
      const process = startWorkerProcess(this.#settings, this.jailFailure === '', Math.floor(idleBytes));
      const worker = new Worker(role, process, this.#budget, this.#events);
      this.all.add(worker);
      this.#byRole.set(role, [...this.withRole(role), worker]);
      worker.channel.exited.then(() => this.#onExited(worker));
      if (role !== 'shared') this.#sweeper ??= setInterval(() => this.#sweep(), SWEEP_MS).unref();
      return worker;
    } catch (cause) {
      const message = `A worker process did not start: ${(cause as Error).message}`;
      this.#failed(new GloveboxError('GLOVEBOX_WORKER_BOOT', message, { cause }));
      return undefined;
    }
  }

  /** Starts the process for the next session ahead of time. */
  startSpare(): void {
    const isWanted = this.#spares().length === 0 && this.hasBudgetForSessions && !this.#budget.isShort;
    if (isWanted && !this.#isClosed) this.start('sessions')?.send([ToWorker.WarmUp]);
  }

  /** The worker gets no new work, and another may take its place. */
  retire(worker: Worker): void {
    worker.retire();
    this.#byRole.set(
      worker.role,
      this.withRole(worker.role).filter((other) => other !== worker),
    );
  }

  kill(worker: Worker): void {
    this.retire(worker);
    worker.kill();
  }

  /** Call it when a worker has lost a run or a session. */
  endIfUnwanted(worker: Worker): void {
    if (worker.isEmpty && this.#isSurplus(worker)) this.kill(worker);
  }

  async close(): Promise<void> {
    this.#isClosed = true;
    clearInterval(this.#sweeper);
    const workers = [...this.all];
    for (const worker of workers) this.kill(worker);
    await Promise.all(workers.map(({ channel }) => channel.exited));
  }

  #isSurplus({ state, role }: Worker): boolean {
    return state === 'retired' || (role === 'sessions' && this.#spares().length > MAX_SPARES);
  }

  #spares(): Worker[] {
    return this.withRole('sessions').filter(({ isEmpty }) => isEmpty);
  }

  /** The empty workers that are not needed for the next run. */
  #idle(): Worker[] {
    const workers = [...this.withRole('quarantine'), ...this.withRole('solo'), ...this.withRole('sessions')];
    return workers.filter(({ isEmpty, state }) => isEmpty && state === 'serving');
  }

  #sweep(): void {
    const [spare] = this.#spares();
    for (const worker of this.#idle()) if (worker !== spare) this.kill(worker);
  }

  #trim(bytes: number): void {
    for (const worker of this.#idle()) this.kill(worker);
    for (const worker of this.all) if (worker.hello && worker.state !== 'killed') worker.send([ToWorker.Trim, bytes]);
  }

  #onExited(worker: Worker): void {
    const wasKilled = worker.state === 'killed';
    this.all.delete(worker);
    this.retire(worker);
    const { stderr, process } = worker.channel;
    const { exitCode, signalCode } = process.child;
    const reason = stderr.trim();
    debug('worker exited with %s: %j', signalCode ?? exitCode, reason);
    if (!worker.hello) this.#onBootFailure(worker, reason, signalCode ?? `exit code ${exitCode}`);
    this.#events.exited(worker, wasKilled);
  }

  #onBootFailure({ channel }: Worker, reason: string, end: string): void {
    if (channel.process.jailed && isJailFailure(reason)) this.jailFailure = reason;
    else if (reason.startsWith(NO_ENGINE))
      this.#failed(new GloveboxError('GLOVEBOX_NO_ENGINE', reason.slice(NO_ENGINE.length)));
    else {
      const detail = reason || `it ended with ${end} and said nothing`;
      this.#failed(new GloveboxError('GLOVEBOX_WORKER_BOOT', `A worker process did not start: ${detail}`));
    }
  }

  #failed(error: GloveboxError): void {
    this.#bootFailure = { error, until: performance.now() + BOOT_PAUSE_MS };
  }
}
