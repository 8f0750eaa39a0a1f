/** The host's last word on a worker that does not keep its runs to their budgets. */
import { readFileSync } from 'node:fs';
import { MIB } from '../../protocol/limits.js';
import type { Status } from '../../protocol/types.js';
import type { Job } from './job.js';
import type { Worker } from './worker.js';

export const WATCH_MS = 20;
/** The worker's own time to stop a run, and to say so if it cannot. */
const GRACE_MS = 150;
/** A worker that is setting up isolates on a loaded machine may say nothing for a while. */
const MIN_SILENCE_MS = 1000;
/** The least speed at which a worker takes in a run, in characters or bytes. */
const LENGTH_PER_MS = 20_000;
const LONG_SOURCE = 8 * 1024;
const BOOT_MS = 30_000;
/** Node itself, the sources and the tools. */
const BASE_MIB = 512;

export interface Offence {
  /** The job to blame, if there is one. */
  job: Job | undefined;
  status: Status;
}

function residentBytes(pid: number | undefined): number {
  try {
    return 1024 * Number(/^VmRSS:\s*(\d+)/m.exec(readFileSync(`/proc/${pid}/status`, 'latin1'))?.[1] ?? 0);
  } catch {
    // It has just died, or this is not Linux. The worker's own watch on its memory needs no /proc.
    return 0;
  }
}

function memoryCeiling({ jobs, sessions, process }: Worker): number {
  let bytes = BASE_MIB * MIB + process.idleBytes;
  for (const { request, largestMessage } of jobs.values()) {
    bytes += 2 * request.memoryLimit * MIB + 4 * (largestMessage + request.outputLimit);
  }
  for (const { memoryLimit } of sessions) bytes += 2 * memoryLimit * MIB;
  return bytes;
}

/** Why the worker must be killed, if it must. Time before `since`, when the host itself was blocked, does not count. */
export function inspect(worker: Worker, now: number, since: number): Offence | undefined {
  const silentMs = now - Math.max(worker.heardAt, since);
  if (!worker.hello) return silentMs > BOOT_MS ? { job: undefined, status: 'crashed' } : undefined;
  let isFirstUnstarted = true;
  for (const job of worker.jobs.values()) {
    const { timeout } = job.request;
    const lateMs = now - Math.max(since, Math.min(job.cause?.at ?? Infinity, (job.startedAt ?? Infinity) + timeout));
    // A worker that is still talking may only be behind, with the answer in the pipe.
    // A long source may have waited for a parser's thread, with its clock stopped.
    const graceMs = job.source.length > LONG_SOURCE ? MIN_SILENCE_MS : GRACE_MS;
    if (lateMs > graceMs && (silentMs > GRACE_MS || lateMs > MIN_SILENCE_MS)) return { job, status: 'timeout' };
    if (job.startedAt !== undefined || !isFirstUnstarted) continue;
    isFirstUnstarted = false;
    const patienceMs = Math.max(MIN_SILENCE_MS, timeout + GRACE_MS) + job.largestMessage / LENGTH_PER_MS;
    if (Math.min(silentMs, now - job.sentAt) > patienceMs) return { job, status: 'timeout' };
  }
  if (worker.jobs.size > 0 && residentBytes(worker.hello.pid) > memoryCeiling(worker)) {
    return { job: worker.busy.length === 1 ? worker.busy[0] : undefined, status: 'memory' };
  }
  return undefined;
}
