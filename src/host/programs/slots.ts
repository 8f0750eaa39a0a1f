/** Decides when a program may start: `workers` of them use a core at once, and those that only wait do not count. */
import { FairQueue } from '../fair-queue.js';

/** Each live run may hold its whole memory limit, so even those that wait are bounded. */
const LIVE_PER_WORKER = 32;
/** A tenant with nothing running waits no longer than this behind other tenants' long runs. */
const LONG_RUN_MS = 250;

export interface Slot {
  readonly tenant: string | undefined;
  /** Gives false if the queue is full, or if the slot was released first. */
  readonly granted: Promise<boolean>;
  /** Says whether the run wants a core. */
  setWorking(working: boolean): void;
  release(): void;
}

export class Slots {
  readonly #workers: number;
  readonly #maxQueue: number;
  readonly #queue = new FairQueue<Slot>();
  readonly #grants = new Map<Slot, (granted: boolean) => void>();
  readonly #live = new Set<Slot>();
  /** Since when each has had a core. */
  readonly #working = new Map<Slot, number>();
  #timer: NodeJS.Timeout | undefined;

  constructor(workers: number, maxQueue: number) {
    this.#workers = workers;
    this.#maxQueue = maxQueue;
  }

  get waiting(): number {
    return this.#queue.size;
  }

  request(tenant: string | undefined): Slot {
    let grant!: (granted: boolean) => void;
    const slot: Slot = {
      tenant,
      granted: new Promise((resolve) => {
        grant = resolve;
      }),
      setWorking: (working) => {
        if (working && this.#live.has(slot)) this.#working.set(slot, performance.now());
        else this.#working.delete(slot);
        this.#admit();
      },
      release: () => {
        if (this.#queue.remove(slot)) this.#answer(slot, false);
        this.#live.delete(slot);
        slot.setWorking(false);
      },
    };
    this.#grants.set(slot, grant);
    this.#queue.add(slot, tenant);
    this.#admit();
    if (this.#queue.size > this.#maxQueue) this.#answer(this.#queue.shed(slot), false);
    return slot;
  }

  #answer(slot: Slot, granted: boolean): void {
    this.#grants.get(slot)?.(granted);
    this.#grants.delete(slot);
  }

  #next(): Slot | undefined {
    const maxLive = this.#workers * LIVE_PER_WORKER;
    if (this.#working.size < this.#workers && this.#live.size < maxLive) return this.#queue.take();
    // Past the bounds, there is as much room again for tenants that would otherwise get no turn.
    if (this.#working.size >= 2 * this.#workers || this.#live.size >= 2 * maxLive) return undefined;
    const longAgo = performance.now() - LONG_RUN_MS;
    for (const since of this.#working.values()) if (since > longAgo) return undefined;
    const running = new Set([...this.#live].map(({ tenant }) => tenant));
    return this.#queue.take(({ tenant }) => !running.has(tenant));
  }

  #admit(): void {
    while (this.#queue.size > 0) {
      const slot = this.#next();
      if (!slot) break;
      this.#live.add(slot);
      this.#working.set(slot, performance.now());
      this.#answer(slot, true);
    }
    if (this.#queue.size === 0 || this.#timer) return;
    this.#timer = setTimeout(() => {
      this.#timer = undefined;
      this.#admit();
    }, LONG_RUN_MS / 5).unref();
  }
}
