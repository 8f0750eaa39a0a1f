/**
 * Measures the CPU time of guests. The kernel counts it for each thread, but reading a thread's count takes as long as
 * a quick run does, and isolated-vm does not say which of its threads an isolate is on. So the worker starts one turn at
 * a time. While a turn is the only one whose thread is unknown, its CPU time is the process's, less the worker's own
 * and that of the threads that are known. A turn that lasts is identified, as the one thread of the pool that has been
 * computing, before the next turn starts beside it; from then on its own thread's count is read.
 *
 * Where the system has no counts for threads, no turn is ever identified, and turns that compute at the same time share
 * the process's CPU time equally, as the system's scheduler shares the cores.
 */
import { ASLEEP_MS, TICK_MS } from '../../protocol/timings.js';
import { cpuMsOf, hasThreadCounts, statusOf, threadsByKind } from './threads.js';

/** Something that uses a core for a run: its guest's turn, or a helper thread that parses or hashes for it. */
export interface Consumer {
  readonly isGuest: boolean;
  /** A total that grows for as long as it wants a core. Its CPU time cannot grow faster. */
  wallMs(): number;
  /** Its thread, where the engine knows that. */
  readonly threadId?: (() => number | undefined) | undefined;
  chargeCpu(ms: number): void;
  chargeSleep?(ms: number): void;
}

/** The kernel's count for a running thread lags by up to this. What one reading misses, the next has. */
const LAG_MS = 4;
/** The least CPU time that shows which thread a turn is on, and the share of the pool's time that this must be. */
const EVIDENCE_MS = 1;
const DOMINANT_SHARE = 0.8;

/** One consumer, from `CpuMeter.start` until `stop`. */
export class Reading {
  readonly consumer: Consumer;
  /** What it has been charged. */
  cpuMs = 0;
  thread: { id: number; cpuMs: number } | undefined;
  /** Its thread is neither on a core nor waiting for one. */
  isAsleep = false;
  /** The consumer's `wallMs` at the last sample, and how much of that has passed since it last had CPU time. */
  wallMs: number;
  idleMs = 0;
  /** The CPU time from which each candidate's gain is counted. A thread that is missing is newer than the search. */
  firstLook: Map<number, number> | undefined;

  constructor(consumer: Consumer) {
    this.consumer = consumer;
    this.wallMs = consumer.wallMs();
  }
}

/** A thread of the pool that no turn is known to be on. */
export interface Candidate {
  id: number;
  /** Its CPU time since the search began, or since its last known turn ended if that was later. */
  gainedMs: number;
  isRunnable: boolean;
}

/**
 * The thread of the one turn that is unidentified. A wrong answer would charge a guest for its neighbour, and no answer
 * only costs another tick. So two signs must agree: it is the only candidate that wants a core now, and it has had nearly
 * all of their CPU time.
 */
export function computingThread(candidates: readonly Candidate[]): number | undefined {
  const [runnable, ...others] = candidates.filter(({ isRunnable }) => isRunnable);
  if (!runnable || others.length > 0) return undefined;
  const totalMs = candidates.reduce((sum, { gainedMs }) => sum + gainedMs, 0);
  return runnable.gainedMs >= Math.max(EVIDENCE_MS, DOMINANT_SHARE * totalMs) ? runnable.id : undefined;
}

/** Of the worker's own thread. Before Node 23.9 it is unknown, and stays in the pool that wall time bounds. */
function ownCpuMs(): number {
  const { user = 0, system = 0 } = process.threadCpuUsage?.() ?? {};
  return (user + system) / 1000;
}

class CpuMeter {
  /** The process's page faults at the last sample. The memory meter needs them, and they come from the same call. */
  pageFaults = 0;
  readonly #readings = new Set<Reading>();
  /** The CPU time of all threads but the worker's own, at the last sample. */
  #otherThreadsMs = 0;
  #preemptions = 0;
  /** CPU time that the process has used and that no consumer has been charged, plus LAG_MS of credit. */
  #unchargedMs = LAG_MS;

  get isEmpty(): boolean {
    return this.#readings.size === 0;
  }

  start(consumer: Consumer): Reading {
    const reading = new Reading(consumer);
    this.#readings.add(reading);
    return reading;
  }

  /** Call `sample` first. */
  stop(reading: Reading): void {
    this.releaseThread(reading);
    this.#readings.delete(reading);
  }

  /** The reading's thread has gone back to the pool. What it has computed so far is no sign of any other turn. */
  releaseThread(reading: Reading): void {
    const { thread } = reading;
    reading.thread = reading.firstLook = undefined;
    if (thread) for (const { firstLook } of this.#readings) firstLook?.set(thread.id, thread.cpuMs);
  }

  /** Charges every consumer up to now. */
  sample(): void {
    const usage = process.resourceUsage();
    const otherThreadsMs = (usage.userCPUTime + usage.systemCPUTime) / 1000 - ownCpuMs();
    const wasPreempted = usage.involuntaryContextSwitches !== this.#preemptions || !hasThreadCounts;
    this.#unchargedMs += otherThreadsMs - this.#otherThreadsMs;
    this.#otherThreadsMs = otherThreadsMs;
    this.#preemptions = usage.involuntaryContextSwitches;
    this.pageFaults = usage.minorPageFault + usage.majorPageFault;

    let unidentified: [Reading, wallMs: number][] | undefined;
    let wantedMs = 0;
    for (const reading of this.#readings) {
      const total = reading.consumer.wallMs();
      const wallMs = Math.max(0, total - reading.wallMs);
      reading.wallMs = total;
      if (this.#chargeByThread(reading, wallMs)) continue;
      unidentified ??= [];
      unidentified.push([reading, wallMs]);
      wantedMs += wallMs;
    }
    const share = wantedMs > 0 ? Math.min(1, Math.max(0, this.#unchargedMs) / wantedMs) : 0;
    for (const [reading, wallMs] of unidentified ?? []) {
      // A brief turn in a process that nothing has preempted had a core throughout, which is exact and has no lag.
      const hadCore = !wasPreempted && reading.consumer.isGuest && reading.cpuMs < TICK_MS && wallMs < 2 * TICK_MS;
      // With many of them, each one's part is small, and only their sum can show that they are idle.
      this.#charge(reading, hadCore ? wallMs : share * wallMs, wallMs, hadCore ? wallMs : share * wantedMs);
    }
    this.#unchargedMs = Math.max(-LAG_MS, Math.min(LAG_MS, this.#unchargedMs));
  }

  /** Call it on each tick, after `sample`. It finds the threads of turns that last, and which of them sleep. */
  identify(): void {
    const guests = [...this.#readings].filter(({ consumer }) => consumer.isGuest);
    for (const reading of guests) {
      const { consumer, thread } = reading;
      if (!consumer.threadId) reading.isAsleep = reading.idleMs >= ASLEEP_MS && !this.#isRunnable(reading);
      else if (consumer.threadId() !== thread?.id) this.#assign(reading, consumer.threadId());
    }
    const unknown = guests.filter(({ thread, consumer }) => !thread && !consumer.threadId);
    const awake = unknown.filter(({ isAsleep }) => !isAsleep);
    const [sought, ...rivals] = awake.length > 0 ? awake : unknown;
    if (!sought || rivals.length > 0 || !hasThreadCounts) return;
    const look = new Map(this.#unassignedThreads().map((id) => [id, cpuMsOf(id) ?? 0]));
    const { firstLook } = sought;
    if (!firstLook) {
      sought.firstLook = look;
      return;
    }
    const candidates = Array.from(look, ([id, cpuMs]) => ({
      id,
      gainedMs: cpuMs - (firstLook.get(id) ?? 0),
      isRunnable: statusOf(id)?.isRunnable === true,
    }));
    this.#assign(sought, computingThread(candidates));
  }

  #assign(reading: Reading, id: number | undefined): void {
    const cpuMs = id === undefined ? undefined : cpuMsOf(id);
    reading.thread = id === undefined || cpuMs === undefined ? undefined : { id, cpuMs };
  }

  #unassignedThreads(): number[] {
    const assigned = new Set(Array.from(this.#readings, ({ thread }) => thread?.id));
    return threadsByKind().pooled.filter((id) => !assigned.has(id));
  }

  #isRunnable({ thread }: Reading): boolean {
    return (thread ? [thread.id] : this.#unassignedThreads()).some((id) => statusOf(id)?.isRunnable);
  }

  /** False if its thread is not known, or has exited with its turn. */
  #chargeByThread(reading: Reading, wallMs: number): boolean {
    const { thread } = reading;
    const cpuMs = thread && cpuMsOf(thread.id);
    if (!thread || cpuMs === undefined) return false;
    this.#charge(reading, cpuMs - thread.cpuMs, wallMs);
    thread.cpuMs = cpuMs;
    return true;
  }

  /** `mostCpuMs` is what it may have had, where `cpuMs` is only its equal part of that. */
  #charge(reading: Reading, cpuMs: number, wallMs: number, mostCpuMs = cpuMs): void {
    this.#unchargedMs -= cpuMs;
    reading.cpuMs += cpuMs;
    reading.idleMs = mostCpuMs > wallMs / 20 ? 0 : reading.idleMs + wallMs;
    reading.consumer.chargeCpu(cpuMs);
    if (reading.isAsleep) reading.consumer.chargeSleep?.(Math.max(0, wallMs - cpuMs));
  }
}

/** A worker is one process, so it has one meter. */
export const cpuMeter = new CpuMeter();
