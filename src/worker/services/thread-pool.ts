/**
 * Work on Node's thread pool cannot be stopped, nor taken out of the pool's queue. So it queues here, where the work of
 * a run that has ended never begins. And whoever has left work running begins no more until that is done.
 */
import type { Run } from '../run.js';

/** The size of Node's pool. */
const THREADS = 4;

interface Job {
  /** The run's tenant, or else its source. */
  payer: unknown;
  signal: AbortSignal;
  done: Promise<unknown>;
}

const running = new Set<Job>();

/** Gives undefined if the work never began. */
export async function onThreadPool<Result>(
  run: Run,
  begin: () => Promise<Result> | undefined,
): Promise<Result | undefined> {
  const { signal } = run;
  const payer = run.tenant ?? run.source;
  const mustWait = (): boolean =>
    running.size >= THREADS || [...running].some((job) => job.payer === payer && job.signal.aborted);
  if (mustWait()) {
    // The pool is busy with the work of others, which is not this run's to pay for.
    const resumeClock = run.excuse(Infinity);
    while (!signal.aborted && mustWait()) await Promise.race([...running].map(({ done }) => done));
    resumeClock();
  }
  const work = signal.aborted ? undefined : begin();
  if (!work) return undefined;
  const finish = (): boolean => running.delete(job);
  const job: Job = { payer, signal, done: work.then(finish, finish) };
  running.add(job);
  return work;
}
