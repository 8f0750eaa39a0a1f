/** Gives the memory of a long message back at once, so that the next message can have it. It runs in guests too. */
import { apply, lengthOfBuffer } from './primordials.js';
import type { Part } from './value/format.js';

/** A shorter buffer is left to the collector. */
const MIN_BYTES = 256 * 1024;
/** Node 20 lacks it. */
const { transfer } = ArrayBuffer.prototype as Partial<ArrayBuffer>;

/**
 * Empties a part that nothing needs any more, if it is a buffer. Left to the collector, such buffers pile up until they
 * cause a full collection, and each new one meanwhile needs new pages from the kernel.
 */
export function free(part: Part): void {
  if (typeof part !== 'string' && lengthOfBuffer(part) >= MIN_BYTES && transfer) apply(transfer, part, [0]);
}
