/** Which run may have a core, and which may have memory. The host and its workers decide by the same rules. */

/** Whose run it is. */
export interface Claimant {
  /** Its session, or else its tenant. Runs with neither count as one party's. */
  party: number | string | undefined;
  source: unknown;
}

/** Each busy run has a thread, and the worker's own thread must still get the core often enough to keep their limits. */
const MAX_BUSY_RUNS = 16;
const MAX_BUSY_RUNS_OF_PARTY = 2;

/**
 * May a run compute in a worker whose core these `busy` runs hold? Another party's run may be quick, and must not wait
 * for a spinner. More of the same party's work gains nothing by sharing the core, so that gets one place more, for a
 * different script or for a run that has begun already and cannot go to another worker.
 */
export function admits(busy: readonly Claimant[], run: Claimant, hasBegun = false): boolean {
  if (busy.length === 0) return true;
  const own = busy.filter(({ party }) => party === run.party);
  if (busy.length >= MAX_BUSY_RUNS || own.length >= MAX_BUSY_RUNS_OF_PARTY) return false;
  return hasBegun || own.every(({ source }) => source !== run.source);
}

/** A run's request for memory. */
export interface MemoryRequest {
  bytes: number;
  /** All that its tenant holds. */
  tenantBytes: number;
  /** The run has begun and holds memory, which others may be waiting for. */
  isUnderWay: boolean;
}

function goesBefore(a: MemoryRequest, b: MemoryRequest): boolean {
  if (a.isUnderWay !== b.isUnderWay) return a.isUnderWay;
  return a.isUnderWay ? a.bytes < b.bytes : a.tenantBytes < b.tenantBytes;
}

/** Runs that are under way go first, the smallest request first; then the lightest tenant's; then the oldest. */
export function nextToGrant<Request extends MemoryRequest>(oldestFirst: Iterable<Request>): Request | undefined {
  let next: Request | undefined;
  for (const request of oldestFirst) if (!next || goesBefore(request, next)) next = request;
  return next;
}
