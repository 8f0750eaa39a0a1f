/**
 * The times by which a worker keeps its runs' limits, and the host watches its workers. They depend on each other, and
 * stand here in rising order within each group. All are milliseconds.
 */

// ── Sharing a worker's core

/** How often a worker measures the guests that compute. A limit is passed by about this much. */
export const TICK_MS = 4;
/** CPU time in one turn after which a run is busy: nothing waits behind it. It takes two ticks to find its thread. */
export const BUSY_CPU_MS = 2 * TICK_MS;
/** On a loaded machine a turn gets its CPU time slowly. It is busy after this long anyway, once its thread is known. */
export const BUSY_WALL_MS = 30;
/** A turn that has had no CPU time for this long is checked for being asleep. */
export const ASLEEP_MS = 40;
/** A turn whose thread cannot be found holds the others up no longer than this. */
export const UNIDENTIFIED_MS = 250;

// ── Stopping a guest

/** CPU time in which a session's run that must end may return by itself, so that the session keeps its state. */
export const UNWIND_CPU_MS = 50;
/** A guest that has computed for this long after its isolate was disposed of is stuck, and its worker is replaced. */
export const STUCK_CPU_MS = 60;
/** So is one that has not stopped after this long, however little it has computed. */
export const STUCK_WALL_MS = 1000;

// ── The host's watch

/** What a host call's way there and back may be charged. The rest is time in which the run was kept waiting. */
export const TRANSIT_MS = 1;
/** How often the host looks at its workers. */
export const PATROL_MS = 20;
/** A gap this long between two looks means that the host's event loop was stalled. */
export const STALL_MS = 50;
/** How often a worker that has runs says that it is alive. */
export const HEARTBEAT_MS = 250;
/** A worker that is silent for this long while a run is overdue is killed. It must be more than STUCK_WALL_MS. */
export const SILENCE_MS = 1500;
/** The same, for a worker that is starting, or that the kernel says is waiting for a core. */
export const STARVED_MS = 30_000;
