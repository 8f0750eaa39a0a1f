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

/**
 * Refuses data of more than `maxSize` characters and items. It stops as soon as it knows, since a short wire can stand
 * for vast data: an array of a billion holes, or parts that are shared many times over.
 */
export function checkSize(untrusted: unknown, maxSize: number, what: string): void {
  const parts = [untrusted];
  let size = 0;
  for (const part of parts) {
    size += 1 + (typeof part === 'string' || Array.isArray(part) ? part.length : 0);
    if (ArrayBuffer.isView(part)) size += part.byteLength;
    if (size + parts.length > maxSize) throw overLimit(what, `${maxSize} characters`);
    if (typeof part !== 'object' || part === null || ArrayBuffer.isView(part)) continue;
    if (!Array.isArray(part)) size += Object.keys(part).join('').length;
    for (const item of Object.values(part)) parts.push(item);
  }
}
