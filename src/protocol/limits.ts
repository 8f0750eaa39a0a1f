/** Numbers on which the host and the guest runtime agree. */

export const MIB = 2 ** 20;

/** The number of the host function that is the run's network. */
export const NETWORK_FUNCTION = 0;
/** Host calls in flight for one run. Further calls wait inside the guest, at its own expense. */
export const MAX_CALLS_IN_FLIGHT = 4096;
/** With the count of calls, this bounds what one run can make the host hold. */
export const MAX_LENGTH_IN_FLIGHT = 16 * MIB;
/** The arguments of one host call may be as long as the output limit, or this if it is more. */
export const MIN_ARGUMENT_LIMIT = MIB;
/** Bytes of an exception that do not count as output. */
export const EXCEPTION_ALLOWANCE = 16 * 1024;
/** A value's `output` repeats its shared parts, so it may be longer than the value, up to this. */
export const outputTextLimit = (outputLimit: number): number => 2 * outputLimit + 1024;

/** The longest sleep that a guest can ask of its worker. Node's timers fire at once if given more. */
export const MAX_SLEEP_MS = 2 ** 31 - 1;
