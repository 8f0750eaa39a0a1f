/** Checks on what a guest gives a service. */

/** For work that a worker will not take on, whatever the run's budget. */
export const overLimit = (what: string, limit: string): Error =>
  Object.assign(new RangeError(`${what} is over the limit of ${limit}`), { code: 'GLOVEBOX_LIBRARY_LIMIT' });

/** The runtime reports this error, if nothing catches it, as the status `memory`. */
export const outOfMemory = (): Error => new RangeError('Array buffer allocation failed');

export function text(untrusted: unknown, maxLength: number, what: string): string {
  if (typeof untrusted !== 'string') throw new TypeError(`${what} must be a string`);
  if (untrusted.length > maxLength) throw overLimit(what, `${maxLength} characters`);
  return untrusted;
}
