/** How long a guest that must end is given: a session's run to return by itself, and any guest's thread to stop. */
import { STUCK_CPU_MS, STUCK_WALL_MS, UNWIND_CPU_MS } from '../../protocol/timings.js';
import type { IsolateSlot } from '../isolates/slot.js';
import type { SlotPool } from '../isolates/slot-pool.js';
import type { Run } from '../run.js';
import type { TurnMeter } from './turn-meter.js';

const LOWEST_PRIORITY = 19;

export class Stopper {
  readonly #meter: TurnMeter<IsolateSlot>;
  readonly #slots: SlotPool;
  readonly #stopping = new Map<IsolateSlot, (how: 'stopped' | 'stuck') => void>();
  /** Sessions' runs that have been told to return, with their own clock and the worker's then. */
  readonly #unwinding = new Map<Run, { elapsedMs: number; at: number }>();

  constructor(meter: TurnMeter<IsolateSlot>, slots: SlotPool) {
    this.#meter = meter;
    this.#slots = slots;
  }

  get hasUnwinding(): boolean {
    return this.#unwinding.size > 0;
  }

  /** Whether a session's run still has time to return. One that `isServed` may be in a service's queue, using no CPU. */
  mayUnwind(run: Run, isServed: boolean): boolean {
    const since = this.#unwinding.get(run) ?? { elapsedMs: run.clock.elapsedMs, at: performance.now() };
    this.#unwinding.set(run, since);
    const usedMs = run.clock.elapsedMs - since.elapsedMs;
    return usedMs < UNWIND_CPU_MS && (!isServed || performance.now() - since.at < STUCK_WALL_MS);
  }

  forget(run: Run): void {
    this.#unwinding.delete(run);
  }

  /** Disposes of an isolate. If its code `isRunning`, the promise says how that ended. */
  stop(slot: IsolateSlot, isRunning: boolean): Promise<'stopped' | 'stuck'> | undefined {
    if (!isRunning) {
      this.#meter.end(slot);
      this.#slots.discard(slot);
      return undefined;
    }
    return new Promise((resolve) => {
      this.#stopping.set(slot, resolve);
      this.#meter.condemn(slot);
      this.#slots.discard(slot, () => {
        this.#stopping.delete(slot);
        this.#meter.end(slot);
        this.#meter.memory.close(slot.account);
        resolve('stopped');
      });
    });
  }

  /** Gives up on guests that are inside a built-in that never checks for an interrupt. Says whether any is left. */
  tick(): boolean {
    for (const [slot, resolve] of this.#stopping) {
      if (!slot.isHung && slot.turnCpuMs < STUCK_CPU_MS && slot.turnMs < STUCK_WALL_MS) continue;
      this.#stopping.delete(slot);
      this.#leaveBehind(slot);
      resolve('stuck');
    }
    return this.#stopping.size > 0;
  }

  /** The thread runs on until the worker's other guests are done. It stays measured, so that none of them pays for it. */
  #leaveBehind(slot: IsolateSlot): void {
    if (slot.isHung) this.#meter.end(slot);
    const thread = this.#meter.threadOf(slot);
    if (thread === undefined) return;
    try {
      // On Linux a priority belongs to one thread.
      process.getBuiltinModule('node:os').setPriority(thread, LOWEST_PRIORITY);
    } catch {
      // It has just exited.
    }
  }
}
