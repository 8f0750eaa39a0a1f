/**
 * The host's last word on a worker that does not keep its runs to their limits. Only the worker knows how long a run
 * has been kept from a core, so the host cannot tell when its time is up. It can tell that a worker has fallen silent,
 * that a run has been overdue for longer than any load explains, and that a process is larger than its guests can be.
 */
import { readFileSync } from 'node:fs';
import { MIB } from '../../protocol/limits.js';
import { SILENCE_MS, STARVED_MS, UNWIND_CPU_MS } from '../../protocol/timings.js';
import type { Status } from '../../protocol/types.js';
import type { Stay, Worker } from './worker.js';

/** How many times slower than an idle one a machine may be, from load that is not this sandbox's. */
const MAX_SLOWDOWN = 50;
/** What parsers and an operator's modules may take that no run is charged. */
const PREPARATION_MS = 30_000;
const LONG_SOURCE = 8 * 1024;
/** What a worker may hold apart from its guests: Node itself, the sources and the parsers. */
const BASE_BYTES = 512 * MIB;
/** isolated-vm lets a heap pass its limit by this much while it stops a guest. */
const OVERRUN_BYTES = 1280 * MIB;

export interface Breach {
  /** The run that ends with `status`. The others may start again. */
  stay: Stay | undefined;
  status: Status;
}

/** One look at the workers. */
export interface Patrol {
  /** By `unstalledNow`. */
  now: number;
  /** The time since the last look, divided among the runs that could have been using the cores. None if runs wait for memory. */
  fairShareMs: number;
}

function processStatus(pid: number | undefined): { residentBytes: number; isRunnable: boolean } {
  try {
    const status = readFileSync(`/proc/${pid}/status`, 'latin1');
    const residentBytes = 1024 * Number(/^VmRSS:\s*(\d+)/m.exec(status)?.[1] ?? 0);
    return { residentBytes, isRunnable: /^State:\s*[RD]/m.test(status) };
  } catch {
    // It has just died, or this is not Linux. The worker's own watch on its memory needs no /proc.
    return { residentBytes: 0, isRunnable: false };
  }
}

function memoryCeiling({ stays, sessions, channel, stuckGuests }: Worker): number {
  // A guest that is alone may be stopped by killing its process. One that has company gets time to be stopped by itself.
  const overruns = stuckGuests + (stays.size > 1 || sessions.size > 1 ? 1 : 0);
  let bytes = BASE_BYTES + channel.process.idleBytes + overruns * OVERRUN_BYTES;
  for (const { run } of stays.values())
    bytes += 2 * run.request.memoryLimit * MIB + 4 * (run.largestMessage + run.request.outputLimit);
  for (const { memoryLimit } of sessions) bytes += 2 * memoryLimit * MIB;
  return bytes;
}

/** How long a run may be overdue in a worker that is still talking. */
function patienceMs({ run: { request }, stoppedAt }: Stay): number {
  if (stoppedAt !== undefined) return SILENCE_MS + MAX_SLOWDOWN * UNWIND_CPU_MS;
  const { lang, modules, packageBundles, prelude, code } = request;
  const isPrepared = lang === 'typescript' || modules || packageBundles || prelude || code.length > LONG_SOURCE;
  return SILENCE_MS + MAX_SLOWDOWN * request.timeout + (isPrepared ? PREPARATION_MS : 0);
}

/** Why the worker must be killed, if it must. */
export function inspect(worker: Worker, { now, fairShareMs }: Patrol): Breach | undefined {
  const { hello, channel, stays } = worker;
  if (!hello) return now - channel.heardAt > STARVED_MS ? { stay: undefined, status: 'crashed' } : undefined;
  if (stays.size === 0) return undefined;
  const { residentBytes, isRunnable } = processStatus(hello.pid);
  for (const stay of stays.values()) {
    const { sentAt, startedAt, stoppedAt = Number.POSITIVE_INFINITY } = stay;
    if (now < Math.min(stoppedAt, (startedAt ?? sentAt) + stay.run.request.timeout)) continue;
    stay.overdueMs += fairShareMs;
    const isSilent = now - Math.max(channel.heardAt, sentAt) > (isRunnable ? STARVED_MS : SILENCE_MS);
    if (isSilent || stay.overdueMs > patienceMs(stay)) return { stay, status: 'timeout' };
  }
  if (residentBytes <= memoryCeiling(worker)) return undefined;
  const stay = stays.size === 1 ? stays.values().next().value : undefined;
  if (stay) stay.peakBytes = residentBytes - worker.residentBytes;
  return { stay, status: 'memory' };
}
