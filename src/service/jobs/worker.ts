/** The side of the job queue that `glovebox worker` holds: it takes jobs and runs them. */
import { setTimeout as sleep } from 'node:timers/promises';
import { type Job, Worker } from 'bullmq';
import { encodeResult } from '../encode.js';
import { type Log, runFacts } from '../log.js';
import { asRefusal, BUSY, parseJson } from '../refusal.js';
import type { Runner } from '../runner.js';
import { checkVersion, FORMAT_VERSION, PREFIX, QUEUE, type StoredJob, type StoredOutcome } from './format.js';
import { connect } from './redis.js';

/** How often a job may lose its worker before it is given up, in case it is the job that kills them. */
const MAX_STALLS = 5;

/** Throwing makes BullMQ try again. That is for faults of ours only, and the last try's outcome is kept. */
async function attempt(job: Job<StoredJob>, runner: Runner, log: Log): Promise<StoredOutcome> {
  const isLast = job.attemptsMade + 1 >= (job.opts.attempts ?? 1);
  let outcome: StoredOutcome;
  let ourFault: boolean;
  try {
    checkVersion(job.data);
    const run = runner.policy.admit(parseJson(job.data.request), job.data.tenant);
    const result = await runner.run(run);
    log.info({ job: job.id, ...runFacts(run, result) }, 'job');
    if (result.status === 'busy') throw BUSY;
    outcome = { version: FORMAT_VERSION, result: encodeResult(result, run.outputLimit) };
    ourFault = result.status === 'crashed';
  } catch (error) {
    const { status, body } = asRefusal(error);
    const stack = body.code === 'GLOVEBOX_INTERNAL' ? (error as Error).stack : undefined;
    log.warn({ job: job.id, tenant: job.data.tenant, refusal: body.code, stack }, 'job');
    outcome = { version: FORMAT_VERSION, error: body };
    ourFault = status >= 429;
  }
  if (ourFault && !isLast) throw new Error(outcome.error?.code ?? 'crashed');
  return outcome;
}

/** Returns the function that stops taking jobs, and resolves when those in hand are stored. */
export function startWorker(url: string, concurrency: number, runner: Runner, log: Log): () => Promise<void> {
  const leaseMs = runner.config.jobs.leaseSeconds * 1000;
  // BullMQ requires that a worker's commands wait for the connection, however long that takes.
  const redis = connect(url, log, { maxRetriesPerRequest: null });
  const worker = new Worker<StoredJob, StoredOutcome>(QUEUE, (job) => attempt(job, runner, log), {
    connection: redis,
    prefix: PREFIX,
    concurrency,
    lockDuration: leaseMs,
    stalledInterval: leaseMs,
    maxStalledCount: MAX_STALLS,
  });
  worker.on('error', (error) => {
    if (redis.status === 'ready') log.warn({ reason: error.message }, 'The queue reported an error');
  });

  return async () => {
    // With Redis gone, closing would wait for ever. After one lease the jobs in hand belong to others anyway.
    const closed = worker.close().then(() => true);
    let done = false;
    do done = await Promise.race([closed, sleep(leaseMs, false, { ref: false })]);
    while (!done && redis.status === 'ready');
    redis.disconnect();
  };
}
