/**
 * Whose memory a worker's growth is. The kernel counts the pages that each thread touches for the first time, but not
 * who gives pages back. So there are two sure bounds on what a guest holds: at most all that it has touched, and at
 * least that, less everything that was freed meanwhile by anybody. A guest is stopped only on a lower bound.
 */

/** What is known of one guest's memory. */
export interface Bounds {
  atLeastBytes: number;
  atMostBytes: number;
}

/** What happened in the worker between two samples. */
export interface Interval {
  /** Of its resident memory. It is negative if that shrank. */
  growthBytes: number;
  /** Page faults of all its threads, times the size of a page. */
  touchedBytes: number;
}

/** How many pages one fault can bring in, where the kernel uses transparent huge pages. */
const PAGES_IN_HUGE_PAGE = 512;

/** A guest's bounds after an interval in which it touched `ownBytes`, for sure or only perhaps. */
export function advance(bounds: Bounds, ownBytes: number, isSure: boolean, interval: Interval): Bounds {
  const { growthBytes, touchedBytes } = interval;
  const freedBytes = Math.max(0, touchedBytes - growthBytes);
  // Growth beyond the count of faults came in huge pages. It is surely this guest's where others' faults are too few.
  const hugeBytes = Math.max(0, Math.min(growthBytes - touchedBytes, PAGES_IN_HUGE_PAGE * ownBytes));
  const sureHugeBytes = Math.max(0, hugeBytes - PAGES_IN_HUGE_PAGE * Math.max(0, touchedBytes - ownBytes));
  return {
    atLeastBytes: Math.max(0, bounds.atLeastBytes + (isSure ? ownBytes + sureHugeBytes : 0) - freedBytes),
    atMostBytes: bounds.atMostBytes + ownBytes + hugeBytes,
  };
}

export interface MeteredGuest extends Bounds {
  /** What it may hold, garbage included. */
  allowedBytes: number;
  /** How much the worker has grown since its run began, apart from the isolates whose size is known. */
  workerGrowthBytes: number;
}

/** What the worker's own buffers and helper threads may add meanwhile. */
const OWN_GROWTH_BYTES = 256 * 2 ** 20;

/**
 * The guest that has passed its limit, if one has. Others' frees can keep a lower bound down for ever, so there is a
 * second proof: the worker has grown by more than all its guests are allowed together. Then one of those that have
 * touched more than they are allowed holds it, and the lower bounds say which.
 */
export function overLimit<Guest extends MeteredGuest>(guests: readonly Guest[]): Guest | undefined {
  const allowedBytes = guests.reduce((sum, guest) => sum + Math.min(guest.atMostBytes, guest.allowedBytes), 0);
  const isOver = (guest: Guest): boolean =>
    guest.atLeastBytes > guest.allowedBytes ||
    (guest.atMostBytes > guest.allowedBytes && guest.workerGrowthBytes > allowedBytes + OWN_GROWTH_BYTES);
  const excess = (guest: Guest): number => guest.atLeastBytes - guest.allowedBytes;
  return guests.filter(isOver).sort((a, b) => excess(b) - excess(a))[0];
}
