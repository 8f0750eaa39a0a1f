/** The guests whose code is running now, and the two meters that measure them. */
import { MIB } from '../../protocol/limits.js';
import { BUSY_CPU_MS, BUSY_WALL_MS, TICK_MS, UNIDENTIFIED_MS } from '../../protocol/timings.js';
import { type Consumer, cpuMeter, type Reading } from './cpu-meter.js';
import { type Account, MemoryMeter } from './memory-meter.js';
import { hasThreadCounts, takeOwnWaitMs } from './threads.js';

export interface Guest extends Consumer {
  readonly account: Account;
  /** What its isolate held when that was last measured. */
  readonly heap: { residentBytes: number };
  readonly heldBytes: number;
  /** How long its present turn has lasted, and the CPU time that it has had. */
  readonly turnMs: number;
  readonly turnCpuMs: number;
  /** The worker grew by this much during its turn. It orders the waits for memory, and never decides a verdict. */
  grew(bytes: number): void;
}

/** How much more memory a run may take before it is stopped. */
export const headroom = (memoryLimitMib: number, heldBytes: number): number =>
  Math.max(0, memoryLimitMib * MIB - heldBytes);

export class TurnMeter<Metered extends Guest> {
  readonly memory = new MemoryMeter();
  readonly #readings = new Map<Metered, Reading>();
  readonly #residentAtBegin = new WeakMap<Metered, number>();
  /** False for an engine whose own limit covers all of a guest's memory. */
  readonly #attributesMemory: boolean;

  constructor(attributesMemory: boolean) {
    this.#attributesMemory = attributesMemory;
  }

  guests(): IterableIterator<Metered> {
    return this.#readings.keys();
  }

  /** What the guests that compute may still take. */
  get reservedBytes(): number {
    let bytes = 0;
    for (const { account, heldBytes } of this.#readings.keys()) {
      if (!account.isCondemned)
        bytes += headroom(account.run.memoryLimitMib, Math.max(heldBytes, account.atLeastBytes));
    }
    return bytes;
  }

  begin(guest: Metered): void {
    if (!cpuMeter.isEmpty) this.sample();
    this.#readings.set(guest, cpuMeter.start(guest));
    this.#residentAtBegin.set(guest, this.memory.residentBytes);
  }

  /** Charges the guest's turn to its end. */
  end(guest: Metered): void {
    const reading = this.#readings.get(guest);
    if (!reading) return;
    this.sample();
    // The next turn is admitted by the worker's size, which a turn can change much between two ticks.
    if (reading.cpuMs >= TICK_MS / 2) {
      this.memory.measure();
      guest.grew(this.memory.residentBytes - (this.#residentAtBegin.get(guest) as number));
    }
    cpuMeter.stop(reading);
    this.#readings.delete(guest);
    this.memory.setThread(guest.account, undefined);
  }

  /** The guest's code has returned, and its thread may be given to another turn before this one has ended. */
  releaseThread(guest: Metered): void {
    const reading = this.#readings.get(guest);
    if (!reading?.thread) return;
    this.sample();
    cpuMeter.releaseThread(reading);
    this.memory.setThread(guest.account, undefined);
  }

  sample(): void {
    cpuMeter.sample();
    if (!this.#attributesMemory) return;
    const accounts: Account[] = [];
    for (const { account } of this.#readings.keys()) accounts.push(account);
    this.memory.record(cpuMeter.pageFaults, accounts);
  }

  tick(): void {
    takeOwnWaitMs();
    this.memory.measure();
    this.sample();
    if (![...this.#readings.keys()].some(({ turnMs }) => turnMs >= TICK_MS / 2)) return;
    cpuMeter.identify();
    if (!this.#attributesMemory) return;
    for (const [{ account }, { thread }] of this.#readings) this.memory.setThread(account, thread?.id);
  }

  /** For a guest that is about to be stopped, whose figures must be up to date. */
  sampleAll(): void {
    this.memory.measure();
    this.sample();
  }

  /** The guest is being stopped, so it is no longer held to its limit. */
  condemn({ account }: Metered): void {
    account.isCondemned = true;
  }

  /** The guest, of those that compute, that has passed its memory limit. */
  findOverMemory(): Metered | undefined {
    const account = this.memory.findOverLimit();
    return account && [...this.#readings.keys()].find((guest) => guest.account === account);
  }

  /** For a guest that has come to rest. If its heap has just been measured, the limit applies to the rest as it is. */
  isOverMemory({ account, heap }: Metered, isHeapMeasured: boolean): boolean {
    if (isHeapMeasured && account.atLeastBytes - heap.residentBytes > account.allowedOffHeapBytes) return true;
    return account.atMostBytes > account.allowedBytes && this.memory.findOverLimit() === account;
  }

  threadOf(guest: Metered): number | undefined {
    return this.#readings.get(guest)?.thread?.id;
  }

  /** Whether another turn may start beside this one. Until its thread is known, the two could not be told apart. */
  isBusy(guest: Metered): boolean {
    const reading = this.#readings.get(guest);
    const isSought = hasThreadCounts && reading && !reading.thread && !reading.isAsleep;
    if (isSought) return guest.turnMs >= UNIDENTIFIED_MS;
    return guest.turnCpuMs >= BUSY_CPU_MS || guest.turnMs >= BUSY_WALL_MS;
  }
}
