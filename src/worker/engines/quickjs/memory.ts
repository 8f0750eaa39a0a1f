/** A guest's memory, which holds all of its state. */

import { MIB } from '../../../protocol/limits.js';
import { type Memory, PAGE_BYTES, STACK_TOP, Wasm } from './abi.js';

/**
 * The size of every memory to begin with. Only the pages in use are resident. A memory cannot shrink, and the
 * allocator in an image knows only this size, so one that has grown serves no further run.
 */
export const INITIAL_BYTES = STACK_TOP + 5 * MIB;
/** Addresses stay positive as 32-bit integers. */
const MAX_BYTES = 2048 * MIB;

export const heapLimit = (memoryLimitMib: number): number => Math.min(memoryLimitMib * MIB, MAX_BYTES - 1);

/** QuickJS counts what it allocates against the limit. The maximum also bounds the gaps between, and text in transit. */
export function newMemory(memoryLimitMib: number, bytes = INITIAL_BYTES): Memory {
  const maximum = Math.ceil(Math.min(INITIAL_BYTES + 1.5 * memoryLimitMib * MIB, MAX_BYTES) / PAGE_BYTES);
  return new Wasm.Memory({ initial: bytes / PAGE_BYTES, maximum, shared: true });
}

const ZEROES = Buffer.alloc(PAGE_BYTES);

/** Makes a memory that has not grown the same as a new one. Pages that were never used stay out of RAM. */
export function wipe({ buffer }: Memory): void {
  const bytes = Buffer.from(buffer);
  for (let at = 0; at < bytes.length; at += PAGE_BYTES) {
    if (ZEROES.compare(bytes, at, at + PAGE_BYTES) !== 0) bytes.fill(0, at, at + PAGE_BYTES);
  }
}

/** An estimate: the part of a new memory that a small run touches, and all that has been added since. */
export const residentBytes = (size: number): number => (size > INITIAL_BYTES ? size : 1.5 * MIB);
