/** Gives the memory of a long message back at once, so that the next message can have it. */
import type { Part } from './value/format.js';

/** A shorter buffer is left to the collector. */
const MIN_BYTES = 256 * 1024;

/**
 * Empties a part that nothing needs any more, if it is a buffer. Left to the collector, such buffers pile up until they
 * cause a full collection, and each new one meanwhile needs new pages from the kernel. Node 20 has no `transfer`.
 *
 * It is for the worker's own thread, never the host or a guest. Once any buffer has been detached, V8 checks for that in
 * all of the isolate's loops over bytes, and a tight one takes half as long again.
 */
export function free(part: Part): void {
  if (typeof part !== 'string' && part.byteLength >= MIN_BYTES) part.transfer?.(0);
}
