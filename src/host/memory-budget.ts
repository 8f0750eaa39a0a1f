/**
 * `memoryBudget`: the memory of all of a sandbox's workers and jails together. Each of them has a holding, and asks
 * before it lets a guest grow. When the budget is short, idle things give way first, and then requests wait. No run is
 * ever failed for want of budget.
 */
import { nextToGrant } from '../protocol/admission.js';
import { MIB } from '../protocol/limits.js';
import { machine } from './machine.js';

/** What shares the budget: the snippet workers, the program jails. */
export interface BudgetUser {
  /** Whether it has a run that will end, and so give memory back, without being granted any more. */
  isWorking(): boolean;
  /**
   * Called while requests wait: let go of idle isolates, spare jails and unused reservations. The first request in line
   * lacks `shortBytes`.
   */
  trim(shortBytes: number): void;
}

export interface BudgetRequest {
  /** What the holding should grow by. */
  bytes: number;
  /** What the run's tenant holds that the budget does not know to be that tenant's, as inside a worker. */
  tenantBytes?: number;
  /** The run has begun and holds memory. It goes before new runs, which may be waiting for that very memory. */
  isUnderWay?: boolean;
}

/** One process's or one run's part of the budget. */
export interface Holding {
  readonly bytes: number;
  /** Records what it holds, whether or not there is room: for giving back, and for what has been measured. */
  resize(bytes: number): void;
  /** Grows it if there is room and nothing waits. For what can be done without, such as a spare. */
  tryGrow(bytes: number): boolean;
  /** Grows it when there is room, and then calls `onGranted`, which may be at once. It replaces an earlier request. */
  request(request: BudgetRequest, onGranted: () => void): void;
  /** Withdraws the request, if there is one. */
  withdraw(): void;
  /** Withdraws the request, and gives everything back. */
  release(): void;
}

/** How long idle things get to give way before a request that nothing else can satisfy is let past the budget. */
const TRIM_MS = 100;
/**
 * For this long after a request was let past the budget, idle things are taken to have given way already, so the next
 * such request does not wait TRIM_MS again.
 */
const OVERDRAWN_MS = 2000;

interface Waiter {
  request: BudgetRequest;
  tenant: Holder;
  grant(): void;
}

/** A tenant; undefined for the runs that have none, which count as one; null for a process that serves many. */
type Holder = string | undefined | null;

export class MemoryBudget {
  readonly totalBytes: number;
  #heldBytes = 0;
  readonly #heldByTenant = new Map<Holder, number>();
  readonly #users: BudgetUser[] = [];
  readonly #waiters = new Map<Holding, Waiter>();
  #timer: NodeJS.Timeout | undefined;
  #isGranting = false;
  #overdrawnAt = Number.NEGATIVE_INFINITY;

  /** The default is half of the machine's or the container's memory. */
  constructor(mib: number | undefined) {
    this.totalBytes = mib === undefined ? machine().memoryBytes / 2 : mib * MIB;
  }

  get freeBytes(): number {
    return Math.max(0, this.totalBytes - this.#heldBytes);
  }

  /** Whether requests wait. */
  get isShort(): boolean {
    return this.#waiters.size > 0;
  }

  addUser(user: BudgetUser): void {
    this.#users.push(user);
  }

  /** An empty holding. What it comes to hold weighs on `tenant`. */
  open(tenant: Holder): Holding {
    let heldBytes = 0;
    const record = (bytes: number): void => {
      this.#heldBytes += bytes - heldBytes;
      if (tenant !== null) this.#weigh(tenant, bytes - heldBytes);
      heldBytes = bytes;
    };
    const holding: Holding = {
      get bytes() {
        return heldBytes;
      },
      resize: (bytes) => {
        record(Math.max(0, Math.round(bytes)));
        this.#grantWaiters();
      },
      tryGrow: (bytes) => {
        if (this.isShort || bytes > this.freeBytes) return false;
        record(heldBytes + Math.round(bytes));
        return true;
      },
      request: (request, onGranted) => {
        const grant = (): void => {
          record(heldBytes + Math.round(request.bytes));
          onGranted();
        };
        this.#waiters.set(holding, { request, tenant, grant });
        this.#grantWaiters();
      },
      withdraw: () => {
        if (this.#waiters.delete(holding)) this.#grantWaiters();
      },
      release: () => {
        this.#waiters.delete(holding);
        holding.resize(0);
      },
    };
    return holding;
  }

  #weigh(tenant: Holder, bytes: number): void {
    const total = (this.#heldByTenant.get(tenant) ?? 0) + bytes;
    if (total > 0) this.#heldByTenant.set(tenant, total);
    else this.#heldByTenant.delete(tenant);
  }

  #next(): (Waiter & Required<BudgetRequest> & { holding: Holding }) | undefined {
    return nextToGrant(
      Array.from(this.#waiters, ([holding, waiter]) => ({
        ...waiter,
        holding,
        bytes: waiter.request.bytes,
        isUnderWay: waiter.request.isUnderWay ?? false,
        tenantBytes: (waiter.request.tenantBytes ?? 0) + (this.#heldByTenant.get(waiter.tenant) ?? 0),
      })),
    );
  }

  #grantWaiters(mayOverdraw = false): void {
    if (this.#isGranting || !this.isShort) return;
    this.#isGranting = true;
    let next = this.#next();
    for (let isFirst = true; next && (next.bytes <= this.freeBytes || (isFirst && mayOverdraw)); isFirst = false) {
      this.#waiters.delete(next.holding);
      next.grant();
      next = this.#next();
    }
    this.#isGranting = false;
    if (!next || this.#timer) return;
    const isOverdrawn = performance.now() < this.#overdrawnAt + OVERDRAWN_MS;
    this.#timer = setTimeout(() => this.#onStillShort(), isOverdrawn ? 2 : TRIM_MS).unref();
    const shortBytes = this.#heldBytes + next.bytes - this.totalBytes;
    for (const user of this.#users) user.trim(shortBytes);
  }

  /**
   * If no run is at work, no memory will come back: the request is larger than the whole budget, or sessions hold the
   * rest. Waiting would be for ever, so one run at a time goes past the budget.
   */
  #onStillShort(): void {
    this.#timer = undefined;
    const mustOverdraw = this.isShort && !this.#users.some((user) => user.isWorking());
    if (mustOverdraw) this.#overdrawnAt = performance.now();
    this.#grantWaiters(mustOverdraw);
  }
}
