/** Says what a queued run needs next, by the rules of placement.ts. It knows each session's worker, and who is in quarantine. */
import { ToWorker } from '../../protocol/messages.js';
import type { Status } from '../../protocol/types.js';
import type { Outcome } from './outcome.js';
import { isFull, type Placement, placeAlone, placeRun, placeSession, type Role } from './placement.js';
import { Quarantine } from './quarantine.js';
import { roleFor } from './recovery.js';
import type { Run } from './run.js';
import type { SessionState } from './session-state.js';
import type { Worker } from './worker.js';
import type { WorkerPool } from './worker-pool.js';

export type RoutingStep =
  | { action: 'send'; worker: Worker }
  | { action: 'start'; role: Role }
  /** Gives a new session its worker. */
  | { action: 'settle'; session: SessionState; worker: Worker }
  | { action: 'end'; outcome: Outcome }
  | { action: 'reject'; error: unknown };

export class Router {
  readonly #pool: WorkerPool;
  readonly #quarantine = new Quarantine();
  readonly #homes = new Map<SessionState, Worker>();
  /** Whether any run has needed a worker that is not a shared one. */
  #hasSpecialRuns = false;

  constructor(pool: WorkerPool) {
    this.#pool = pool;
  }

  /** False only if no queued run can have a step. It spares a look at every line while all workers are full. */
  get mayHaveRoom(): boolean {
    return this.#hasSpecialRuns || this.#pool.startable('shared') > 0 || !this.#pool.withRole('shared').every(isFull);
  }

  /** Its line in the queue. A run that only some workers can take must not hold up its tenant's others. */
  lineOf(run: Run): string | undefined {
    const role = this.#roleOf(run);
    if (role === 'shared') return run.tenant;
    this.#hasSpecialRuns = true;
    return `${run.tenant ?? ''}\n${run.session?.isOpening === false ? run.session.id : role}`;
  }

  /** Undefined if the run must wait. `queued` is how many do. */
  route(run: Run, queued: number): RoutingStep | undefined {
    const { session } = run;
    if (session) return this.#routeInSession(session);
    const role = this.#roleOf(run);
    const [workers, startable] = [this.#pool.withRole(role), this.#pool.startable(role)];
    const placement = role === 'solo' ? placeAlone(workers, startable) : placeRun(workers, run, startable, queued);
    return typeof placement === 'object' ? { action: 'send', worker: placement } : this.#start(placement, role);
  }

  settle(session: SessionState, worker: Worker): void {
    this.#homes.set(session, worker);
    worker.sessions.add(session);
  }

  ran(session: SessionState, status: Status, isLost: boolean): void {
    const wasOpening = session.isOpening;
    session.ran(status, isLost);
    if (session.loss) this.forget(session);
    // Starting a process holds the event loop for a while, so the caller gets the session first.
    else if (wasOpening) setImmediate(() => this.#pool.startSpare()).unref();
  }

  forget(session: SessionState): void {
    const worker = this.#homes.get(session);
    if (!worker) return;
    this.#homes.delete(session);
    worker.sessions.delete(session);
    worker.send([ToWorker.CloseSession, session.id]);
    this.#pool.endIfUnwanted(worker);
  }

  /** The worker has gone, and its sessions with it. */
  evacuate(worker: Worker): void {
    for (const session of worker.sessions) {
      this.#homes.delete(session);
      if (!session.isOpening) session.lose('its worker process died');
    }
  }

  quarantine(run: Run): void {
    this.#hasSpecialRuns = true;
    this.#quarantine.add(run, performance.now());
  }

  expireQuarantine(): void {
    this.#quarantine.expire(performance.now());
  }

  #roleOf(run: Run): Role {
    return run.session ? 'sessions' : roleFor(run.restarts, this.#quarantine.has(run));
  }

  #routeInSession(session: SessionState): RoutingStep | undefined {
    if (session.loss) return { action: 'end', outcome: session.loss };
    const home = this.#homes.get(session);
    if (home) return home.hello && home.state !== 'killed' ? { action: 'send', worker: home } : undefined;
    const pool = this.#pool;
    const room = { hasBudget: pool.hasBudgetForSessions && !pool.bootError, mayStart: pool.startable('sessions') > 0 };
    const placement = placeSession(pool.withRole('sessions'), session.tenant, room);
    return typeof placement === 'object'
      ? { action: 'settle', session, worker: placement }
      : this.#start(placement, 'sessions');
  }

  #start(placement: Placement<never>, role: Role): RoutingStep | undefined {
    const error = this.#pool.bootError;
    return placement && (error ? { action: 'reject', error } : { action: 'start', role });
  }
}
