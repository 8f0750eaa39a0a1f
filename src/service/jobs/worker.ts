/** The side of the job queue that `glovebox worker` holds: it takes jobs and runs them. */
import { setTimeout as sleep } from 'node:timers/promises';
import { type Job, Worker } from 'bullmq';
import { callBack } from '../compat/judge0/callback.js';
import { type Evaluation, internalError } from '../compat/judge0/evaluate.js';
import type { Log } from '../log.js';
import { asRefusal, Refusal } from '../refusal.js';
import type { Runner } from '../runner.js';
import { cancelKey, checkVersion, QUEUE, type StoredJob, type StoredOutcome, versionFor } from './format.js';
import { perform } from './perform.js';
import { connect, queueOptions } from './redis.js';
import { Room } from './room.js';

/** How often a job may lose its worker before it is given up, in case it is the job that kills them. */
const MAX_STALLS = 5;
const REFUSED_PAUSE_MS = 200;
/** How long an error that repeats stays out of the log. */
const REPEAT_MS = 10_000;
/** How often it asks whether a job in hand has been cancelled. Polling needs no right to Redis's channels. */
const CANCEL_POLL_MS = 200;
/** A shorter result fits in the room that is kept for results, and is stored without asking. */
const LONG_RESULT_CHARS = 16 * 1024;

const CANCELLED = new Refusal('GLOVEBOX_NOT_FOUND', 'The job was cancelled');
const NO_ROOM = new Refusal('GLOVEBOX_ANSWER_DROPPED', 'The job ran, but Redis has no room for its result');

/** When Redis refuses to hand out a job, as a full or read-only one does, BullMQ asks again at once and without end. */
class PatientWorker extends Worker<StoredJob, StoredOutcome> {
  protected override async moveToActive(token: string, name?: string): Promise<Job<StoredJob, StoredOutcome>> {
    try {
      return await super.moveToActive(token, name);
    } catch (error) {
      await sleep(REFUSED_PAUSE_MS);
      throw error;
    }
  }
}

/** Throwing makes BullMQ try again. That is for faults of ours only, and the last try's outcome is kept. */
async function attempt(
  job: Job<StoredJob>,
  signal: AbortSignal | undefined,
  runner: Runner,
  log: Log,
): Promise<StoredOutcome> {
  const isLast = job.attemptsMade + 1 >= (job.opts.attempts ?? 1);
  let outcome: StoredOutcome;
  let ourFault: boolean;
  try {
    checkVersion(job.data);
    const { result, facts, isOurFault } = await perform(runner, job.data, signal);
    log.info({ job: job.id, ...facts }, 'job');
    outcome = { version: versionFor(job.data.kind), result };
    ourFault = isOurFault;
  } catch (error) {
    const { status, body } = asRefusal(error);
    const stack = body.code === 'GLOVEBOX_INTERNAL' ? (error as Error).stack : undefined;
    log.warn({ job: job.id, tenant: job.data.tenant, refusal: body.code, stack }, 'job');
    outcome = { version: versionFor(job.data.kind), error: body };
    ourFault = status >= 429;
  }
  if (signal?.reason === CANCELLED.message) return { version: versionFor(job.data.kind), error: CANCELLED.body };
  if (ourFault && !isLast) throw new Error(outcome.error?.code ?? 'The run was cut short');
  return outcome;
}

/** Returns the function that stops taking jobs, and resolves when those in hand are stored. */
export async function startWorker(
  url: string,
  concurrency: number,
  runner: Runner,
  log: Log,
): Promise<() => Promise<void>> {
  const { keepSeconds, leaseSeconds } = runner.config.jobs;
  const leaseMs = leaseSeconds * 1000;
  // BullMQ requires that a worker's commands wait for the connection, however long that takes.
  const redis = await connect(url, log, { maxRetriesPerRequest: null });
  const room = new Room(redis, keepSeconds, log);
  const inHand = new Set<string>();

  async function work(job: Job<StoredJob>, _token?: string, signal?: AbortSignal): Promise<StoredOutcome> {
    const id = job.id as string;
    // A job that was cancelled under a worker that then died is still in the queue.
    if (job.attemptsStarted > 1 && (await redis.exists(cancelKey(id))))
      return { version: versionFor(job.data.kind), error: CANCELLED.body };
    inHand.add(id);
    const outcome = await attempt(job, signal, runner, log).finally(() => inHand.delete(id));
    const chars = JSON.stringify(outcome).length;
    const fits = chars < LONG_RESULT_CHARS || (await room.take(job.data.tenant, 'result', chars));
    return fits ? outcome : { version: versionFor(job.data.kind), error: NO_ROOM.body };
  }

  async function abortCancelled(): Promise<void> {
    if (inHand.size === 0 || redis.status !== 'ready') return;
    const ids = [...inHand];
    const marks = await redis.mget(ids.map(cancelKey));
    for (const id of ids.filter((_id, index) => marks[index])) worker.cancelJob(id, CANCELLED.message);
  }
  const poll = setInterval(() => abortCancelled().catch(() => {}), CANCEL_POLL_MS);

  const worker = new PatientWorker(QUEUE, work, {
    ...queueOptions(redis),
    concurrency,
    lockDuration: leaseMs,
    stalledInterval: leaseMs,
    maxStalledCount: MAX_STALLS,
  });
  // A Judge0 callback is sent only once the result is stored, since whoever is called may ask for it at once.
  const callbacks = new Set<Promise<unknown>>();
  worker.on('completed', ({ data }, { result, error }) => {
    if (data.kind !== 'judge0' || error?.code === CANCELLED.code) return;
    const evaluation = (result as Evaluation | undefined) ?? internalError(error?.message ?? '');
    const calling = callBack(runner, log, JSON.parse(data.request), evaluation, data.tenant);
    callbacks.add(calling);
    void calling.then(() => callbacks.delete(calling));
  });
  // Such a job goes to another worker, and Redis would refuse this one's result.
  worker.on('lockRenewalFailed', (ids) => {
    for (const id of ids) worker.cancelJob(id);
  });
  let last = { reason: '', at: 0 };
  worker.on('error', ({ message: reason }) => {
    if (redis.status !== 'ready' || (reason === last.reason && performance.now() - last.at < REPEAT_MS)) return;
    last = { reason, at: performance.now() };
    log.warn({ reason }, 'The queue reported an error');
  });

  return async () => {
    // With Redis gone, closing would wait for ever. After one lease the jobs in hand belong to others anyway.
    const closed = worker.close().then(() => true);
    let done = false;
    do done = await Promise.race([closed, sleep(leaseMs, false, { ref: false })]);
    while (!done && redis.status === 'ready');
    await Promise.all(callbacks);
    clearInterval(poll);
    redis.disconnect();
  };
}
