/**
 * `memoryLimit`. An engine limits its own heap, but V8 does not count WebAssembly memory, resizable buffers, `Intl`
 * objects or one huge allocation. So the worker also measures what each guest's thread touches. As with CPU time, the
 * turn whose thread is unknown gets what is left of the process's count. attribution.ts has the reasoning.
 */
import { MIB } from '../../protocol/limits.js';
import { advance, type Bounds, overLimit } from './attribution.js';
import { PAGE_BYTES, statusOf, threadsByKind } from './threads.js';

/** Stack, compiler scratch space and the young generation. */
const OVERHEAD_BYTES = 24 * MIB;
/** The engine and the runtime make this many copies of a message that crosses. */
const COPIES_OF_MESSAGE = 6;
/**
 * A sample waits until this much memory has been touched. It reads every thread's count, which costs about as much as
 * touching a tenth of this does.
 */
const SAMPLE_BYTES = 2 * MIB;

interface Limited {
  memoryLimitMib: number;
  largestMessage: number;
}

/** The memory of one run, or of a session as a whole. */
export class Account implements Bounds {
  atLeastBytes = 0;
  atMostBytes = 0;
  peakBytes = 0;
  /** The run that it is charged to now. */
  run: Limited;
  /** The thread of its turn, if that is known. */
  thread: number | undefined;
  /** The process's page faults since the last sample, during those of its turns whose thread was unknown. */
  pendingFaults = 0;
  /** Whether another such turn ran at the same time, so that the faults may be either's. */
  hadCompany = false;
  /** The worker's unexplained size when its run began. */
  baseBytes = 0;
  /** Its guest is being stopped, or is stuck, and may hold all that it has touched. */
  isCondemned = false;

  constructor(run: Limited) {
    this.run = run;
  }

  /** For what the engine does not count. */
  get allowedOffHeapBytes(): number {
    return this.run.memoryLimitMib * MIB + OVERHEAD_BYTES + COPIES_OF_MESSAGE * this.run.largestMessage;
  }

  /** For all of it, with a heap that holds garbage too. */
  get allowedBytes(): number {
    return this.allowedOffHeapBytes + (this.run.memoryLimitMib * MIB) / 2;
  }
}

export class MemoryMeter {
  /** The worker's resident memory, as of the last `measure`. */
  residentBytes = process.memoryUsage.rss();
  /** Accounts that have touched anything. */
  readonly #accounts = new Set<Account>();
  /** The faults of each thread that is not an unidentified guest's, at the last sample. */
  #threadFaults = new Map<number, number>();
  #faults = 0;
  #sampled = { faults: 0, residentBytes: this.residentBytes };
  /** The faults during all turns since the last sample, those of runs that have ended included. */
  #pendingFaults = 0;
  #faultsAhead = 0;
  #isolateBytes = 0;
  #peakIsolateBytes = 0;

  /** Call it when a run begins on the account. */
  open(account: Account, run: Limited): void {
    account.run = run;
    account.baseBytes = this.#unexplainedBytes;
  }

  close(account: Account): void {
    this.#accounts.delete(account);
  }

  /** Isolates whose size the engine has told have grown or shrunk. The allocator may keep what they give back. */
  countIsolates(changeBytes: number): void {
    this.#isolateBytes += changeBytes;
    this.#peakIsolateBytes = Math.max(this.#peakIsolateBytes, this.#isolateBytes);
  }

  /** Reads the worker's resident size. */
  measure(): void {
    this.residentBytes = process.memoryUsage.rss();
  }

  /** Takes the process's count of page faults, and the accounts whose turns have run since the last call. */
  record(faults: number, computing: readonly Account[]): void {
    const added = faults - this.#faults;
    this.#faults = faults;
    if (added === 0) return;
    const unidentified = computing.filter(({ thread }) => thread === undefined);
    if (unidentified.length > 0) this.#pendingFaults += added;
    for (const account of unidentified) {
      account.pendingFaults += added;
      account.hadCompany ||= unidentified.length > 1;
      this.#accounts.add(account);
    }
    const isDue =
      computing.some(({ pendingFaults }) => pendingFaults * PAGE_BYTES >= SAMPLE_BYTES) ||
      (unidentified.length < computing.length && (faults - this.#sampled.faults) * PAGE_BYTES >= SAMPLE_BYTES) ||
      (computing.length > 0 && this.residentBytes - this.#sampled.residentBytes >= 4 * SAMPLE_BYTES);
    if (isDue) this.#sample();
  }

  /** Call it after `record`, when a turn's thread has been found, and with none when that turn is over. */
  setThread(account: Account, thread: number | undefined): void {
    if (thread === account.thread) return;
    // What was touched so far is settled by the rule that held until now.
    this.#sample();
    account.thread = thread;
    this.#accounts.add(account);
    if (thread !== undefined) this.#threadFaults.set(thread, statusOf(thread)?.pageFaults ?? 0);
  }

  findOverLimit(): Account | undefined {
    let isAnyInDoubt = false;
    for (const account of this.#accounts) isAnyInDoubt ||= account.atMostBytes > account.allowedBytes;
    if (!isAnyInDoubt) return undefined;
    const guests = Array.from(this.#accounts, (account) => ({
      account,
      atLeastBytes: account.atLeastBytes,
      atMostBytes: account.atMostBytes,
      allowedBytes: account.isCondemned ? account.atMostBytes : account.allowedBytes,
      workerGrowthBytes: this.#unexplainedBytes - account.baseBytes,
    }));
    return overLimit(guests)?.account;
  }

  get #unexplainedBytes(): number {
    return this.residentBytes - this.#peakIsolateBytes;
  }

  /** The faults since the last sample of each identified guest's thread, and of each thread that runs no guest. */
  #readThreads(): Map<number, number> {
    const identified = Array.from(this.#accounts, ({ thread }) => thread).filter((thread) => thread !== undefined);
    const before = this.#threadFaults;
    this.#threadFaults = new Map();
    const added = new Map<number, number>();
    for (const thread of new Set([...identified, ...threadsByKind().others])) {
      const faults = statusOf(thread)?.pageFaults;
      if (faults === undefined) continue;
      this.#threadFaults.set(thread, faults);
      added.set(thread, faults - (before.get(thread) ?? 0));
    }
    return added;
  }

  #sample(): void {
    const { minorPageFault, majorPageFault } = process.resourceUsage();
    const faults = minorPageFault + majorPageFault;
    this.measure();
    const byThread = this.#readThreads();
    const total = faults - this.#sampled.faults;
    // The threads were read after the process, so they may be ahead of it. The next sample makes up for that.
    let leftOver = total - this.#faultsAhead;
    for (const added of byThread.values()) leftOver -= added;
    this.#faultsAhead = Math.max(0, -leftOver);
    const pendingShare = Math.max(0, Math.min(1, leftOver / (this.#pendingFaults || 1)));
    const faultsOf = ({ thread, pendingFaults }: Account): number =>
      pendingShare * pendingFaults + (thread === undefined ? 0 : (byThread.get(thread) ?? 0));
    const interval = {
      growthBytes: this.residentBytes - this.#sampled.residentBytes,
      touchedBytes: total * PAGE_BYTES,
    };
    for (const account of this.#accounts) {
      Object.assign(account, advance(account, faultsOf(account) * PAGE_BYTES, !account.hadCompany, interval));
      account.peakBytes = Math.max(account.peakBytes, account.atLeastBytes);
      account.pendingFaults = 0;
      account.hadCompany = false;
    }
    this.#pendingFaults = 0;
    this.#faults = faults;
    this.#sampled = { faults, residentBytes: this.residentBytes };
  }
}
