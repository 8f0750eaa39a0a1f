/** Decides when a program may start: `workers` of them use a core at once, and those that only wait do not count. */

import { FairQueue } from '../../protocol/fair-queue.js';
import { mostLivePrograms } from '../descriptors.js';

/** How many runs may be live for each worker, counting those that only wait: each may hold its whole memory limit. */
const LIVE_PER_WORKER = 32;
/** A tenant with nothing running waits no longer than this behind other tenants' runs. */
const PATIENCE_MS = 250;

/** The live runs of all sandboxes in this process, which share its descriptors. */
let allLive = 0;

export interface Slot {
  readonly tenant: string | undefined;
  /** Gives false if the queue is full, or if the slot was released first. */
  readonly granted: Promise<boolean>;
  /** Says whether the run wants a core. */
  setWorking(working: boolean): void;
  release(): void;
}

export class Admission {
  readonly #workers: number;
  readonly #maxQueue: number;
  readonly #queue = new FairQueue<Slot>();
  readonly #asked = new Map<Slot, { at: number; grant(granted: boolean): void }>();
  readonly #live = new Set<Slot>();
  readonly #working = new Set<Slot>();
  /** Live runs that were let in past the bounds. */
  readonly #extra = new Set<Slot>();
  #mostInProcess = 0;
  #timer: NodeJS.Timeout | undefined;

  constructor(workers: number, maxQueue: number) {
    this.#workers = workers;
    this.#maxQueue = maxQueue;
  }

  get waiting(): number {
    return this.#queue.size;
  }

  request(tenant: string | undefined): Slot {
    // Finding this out takes a descriptor, and may throw. Nothing must be in the queue yet if it does.
    this.#mostInProcess = mostLivePrograms();
    let grant!: (granted: boolean) => void;
    const slot: Slot = {
      tenant,
      granted: new Promise((resolve) => {
        grant = resolve;
      }),
      setWorking: (working) => {
        if (working && this.#live.has(slot)) this.#working.add(slot);
        else this.#working.delete(slot);
        this.#admit();
      },
      release: () => {
        if (this.#queue.remove(slot)) this.#answer(slot, false);
        if (this.#live.delete(slot)) allLive--;
        this.#extra.delete(slot);
        slot.setWorking(false);
      },
    };
    this.#asked.set(slot, { at: performance.now(), grant });
    this.#queue.add(slot, tenant);
    this.#admit();
    if (this.#queue.size > this.#maxQueue) this.#answer(this.#queue.shed(slot), false);
    return slot;
  }

  #answer(slot: Slot, granted: boolean): void {
    this.#asked.get(slot)?.grant(granted);
    this.#asked.delete(slot);
  }

  #next(): Slot | undefined {
    const hasRoom =
      this.#working.size < this.#workers &&
      this.#live.size < this.#workers * LIVE_PER_WORKER &&
      allLive < this.#mostInProcess;
    if (hasRoom) return this.#queue.take();
    // Past the bounds, up to `workers` more runs are let in, for tenants that have waited long with nothing running.
    if (this.#extra.size >= this.#workers) return undefined;
    const longAgo = performance.now() - PATIENCE_MS;
    const running = new Set([...this.#live].map(({ tenant }) => tenant));
    const slot = this.#queue.take((each) => !running.has(each.tenant) && (this.#asked.get(each)?.at ?? 0) < longAgo);
    if (slot) this.#extra.add(slot);
    return slot;
  }

  #admit(): void {
    while (this.#queue.size > 0) {
      const slot = this.#next();
      if (!slot) break;
      this.#live.add(slot);
      allLive++;
      this.#working.add(slot);
      this.#answer(slot, true);
    }
    if (this.#queue.size === 0 || this.#timer) return;
    this.#timer = setTimeout(() => {
      this.#timer = undefined;
      this.#admit();
    }, PATIENCE_MS / 5).unref();
  }
}
