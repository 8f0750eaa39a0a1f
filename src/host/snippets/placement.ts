/** Which worker a run or a session goes to. These functions only look; the dispatcher acts on what they say. */
import { admits, type Claimant } from '../../protocol/admission.js';
import { MIB } from '../../protocol/limits.js';

/**
 * What a worker is for. One-shot runs go to `shared` workers. Those of a tenant that has lately cost a worker, and those
 * whose worker has died once, go to the `quarantine` worker; after a second death a run gets a `solo` worker.
 */
export type Role = 'shared' | 'quarantine' | 'solo' | 'sessions';

/** A worker to use; or `start` another and ask again; or, if undefined, wait. */
export type Placement<Worker> = Worker | 'start' | undefined;

export interface Candidate extends Claimant {
  tenant: string | undefined;
  isNested: boolean;
}

export interface WorkerView {
  readonly state: string;
  readonly busy: readonly Claimant[];
  readonly stays: { size: number };
  readonly unstarted: number;
  readonly maxUnstarted: number;
  readonly unreadLength: number;
  readonly waitsForMemory: boolean;
  readonly lastTenant: string | undefined;
  holds(tenant: string | undefined): boolean;
}

/**
 * The bound on a worker's runs. It is there for memory: each run that waits for a reply or a timer holds an isolate.
 */
const MAX_RUNS_IN_WORKER = 512;
/** Results must not pile up faster than the host reads them. */
const MAX_UNREAD_LENGTH = 16 * MIB;
/** Waiting behind this many quick runs costs less than a new isolate in another worker does. */
const SHORT_QUEUE = 8;

export const isFull = ({ unstarted, maxUnstarted, waitsForMemory }: WorkerView): boolean =>
  unstarted >= maxUnstarted && !waitsForMemory;

/** One tenant's runs, waiting for the host or for memory, must not shut out another's, nor those that they wait for. */
export function hasRoom(worker: WorkerView, run: Candidate): boolean {
  const { stays, unstarted, maxUnstarted } = worker;
  if (worker.state !== 'serving' || isFull(worker) || worker.unreadLength >= MAX_UNREAD_LENGTH) return false;
  if (!admits(worker.busy, run)) return false;
  if ((unstarted < maxUnstarted && stays.size < MAX_RUNS_IN_WORKER) || run.isNested) return true;
  return stays.size < 2 * MAX_RUNS_IN_WORKER && !worker.holds(run.tenant);
}

const load = ({ busy, unstarted }: WorkerView): number => busy.length * 1000 + unstarted;

function hash(text: string): number {
  let sum = 0;
  for (let i = 0; i < text.length; i++) sum = (Math.imul(sum, 31) + text.charCodeAt(i)) >>> 0;
  return sum;
}

/** For a one-shot run. `startable` is how many more workers may start, and `queued` how many runs wait for one. */
export function placeRun<Worker extends WorkerView>(
  workers: readonly Worker[],
  run: Candidate,
  startable: number,
  queued: number,
): Placement<Worker> {
  let best: Worker | undefined;
  let booting = 0;
  for (const worker of workers) {
    if (worker.state === 'booting') booting++;
    else if (hasRoom(worker, run) && (!best || load(worker) < load(best))) best = worker;
  }
  if (startable > 0 && (!best || load(best) > 0) && booting < queued) return 'start';
  if (!best || run.tenant === undefined) return best;
  // A tenant that keeps to one worker finds its isolate there, which is worth a wait behind quick runs.
  const usual = workers[hash(run.tenant) % workers.length] as Worker;
  if (usual.state !== 'serving' || usual.busy.length > 0 || isHotIn(usual, best, run.tenant)) return best;
  if (hasRoom(usual, run)) return usual;
  return isFull(usual) ? undefined : best;
}

/** Whether a tenant has so many runs at once that a second isolate, in a worker with less to do, will pay for itself. */
function isHotIn(usual: WorkerView, other: WorkerView, tenant: string): boolean {
  if (usual.unstarted === 0 || load(other) > usual.unstarted) return false;
  const isLopsided = usual.unstarted >= SHORT_QUEUE && usual.unstarted > 2 * load(other);
  return usual.lastTenant === tenant || (isLopsided && usual.holds(tenant));
}

/** For a run that may have killed two workers: if a third dies, it was alone there. */
export function placeAlone<Worker extends WorkerView>(
  workers: readonly Worker[],
  startable: number,
): Placement<Worker> {
  const empty = workers.find(({ stays }) => stays.size === 0);
  if (empty) return empty.state === 'serving' ? empty : undefined;
  return startable > 0 ? 'start' : undefined;
}

export interface SessionsView {
  readonly state: string;
  readonly sessions: ReadonlySet<{ tenant: string | undefined }>;
}

/**
 * For a new session. It gets a process in which there is no other tenant's, and with no tenant one of its own, unless
 * the budget has no room for another process. `mayStart` is false while enough are starting already.
 */
export function placeSession<Worker extends SessionsView>(
  workers: readonly Worker[],
  tenant: string | undefined,
  { hasBudget, mayStart }: { hasBudget: boolean; mayStart: boolean },
): Placement<Worker> {
  const isOwn = ({ sessions }: Worker): boolean =>
    tenant !== undefined && sessions.size > 0 && [...sessions].every((session) => session.tenant === tenant);
  const spares = workers.filter(({ sessions }) => sessions.size === 0);
  const chosen = workers.find(isOwn) ?? spares.find(({ state }) => state === 'serving') ?? spares[0];
  if (chosen) return chosen;
  if (hasBudget || workers.length === 0) return mayStart ? 'start' : undefined;
  return workers.reduce((best, worker) => (worker.sessions.size < best.sessions.size ? worker : best));
}
