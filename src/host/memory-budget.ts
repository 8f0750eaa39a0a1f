/**
 * `memoryBudget`: the memory of all of a sandbox's workers and jails together. Each of them has a holding, and asks
 * before it lets a guest grow. When the budget is short, idle things give way first, and then requests wait. No run is
 * ever failed for want of budget.
 */
import { MIB } from '../protocol/limits.js';
import { machine } from './machine.js';

/** What shares the budget: the snippet workers, the program jails. */
export interface BudgetUser {
  /** Whether it has a run that will end, and so give memory back, without being granted any more. */
  isWorking(): boolean;
  /** Requests have begun to wait: let go of idle isolates, spare jails and unused reservations. */
  trim(): void;
}

export interface Request {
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
  request(request: Request, onGranted: () => void): void;
  /** Withdraws the request, if there is one. */
  withdraw(): void;
  /** Withdraws the request, and gives everything back. */
  release(): void;
}

/** A waiting request as the policy sees it. `tenantBytes` is all that its tenant holds. */
type Ranked = Required<Request>;

/** How long idle things get to give way before a request that nothing else can satisfy is let past the budget. */
const TRIM_MS = 100;

/** Runs that are under way go first, the smallest request first; then the lightest tenant's; then the oldest. */
export function nextToGrant<Waiting extends Ranked>(oldestFirst: Iterable<Waiting>): Waiting | undefined {
  const goesBefore = (a: Ranked, b: Ranked): boolean => {
    if (a.isUnderWay !== b.isUnderWay) return a.isUnderWay;
    return a.isUnderWay ? a.bytes < b.bytes : a.tenantBytes < b.tenantBytes;
  };
  let next: Waiting | undefined;
  for (const waiting of oldestFirst) if (!next || goesBefore(waiting, next)) next = waiting;
  return next;
}

interface Waiter {
  request: Request;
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

  /** Grants the next request if it fits, or if `mayOverdraw`. */
  #grantNext(mayOverdraw: boolean): boolean {
    const next = nextToGrant(
      Array.from(this.#waiters, ([holding, { request, tenant, grant }]) => ({
        holding,
        grant,
        bytes: request.bytes,
        isUnderWay: request.isUnderWay ?? false,
        tenantBytes: (request.tenantBytes ?? 0) + (this.#heldByTenant.get(tenant) ?? 0),
      })),
    );
    if (!next || (next.bytes > this.freeBytes && !mayOverdraw)) return false;
    this.#waiters.delete(next.holding);
    next.grant();
    return true;
  }

  #grantWaiters(): void {
    if (this.#isGranting || !this.isShort) return;
    this.#isGranting = true;
    while (this.#grantNext(false));
    this.#isGranting = false;
    if (!this.isShort || this.#timer) return;
    this.#timer = setTimeout(() => this.#onStillShort(), TRIM_MS).unref();
    for (const user of this.#users) user.trim();
  }

  /**
   * If no run is at work, no memory will come back: the request is larger than the whole budget, or sessions hold the
   * rest. Waiting would be for ever, so one run at a time goes past the budget.
   */
  #onStillShort(): void {
    this.#timer = undefined;
    if (!this.#users.some((user) => user.isWorking())) this.#grantNext(true);
    this.#grantWaiters();
  }
}
