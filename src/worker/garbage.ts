/** V8 is in no hurry to free what lies outside its heap, so this thread says when it has let go of much of that. */

import { free } from '../protocol/free.js';
import { MIB } from '../protocol/limits.js';

/** With any argument, it collects only the young generation. */
type Collect = (...options: [] | [{ type: 'minor' }]) => void;
let gc: Collect | undefined;

function collect(...options: Parameters<Collect>): void {
  // The flag is the whole process's, so another thread may clear it too soon.
  while (!gc) {
    const { setFlagsFromString } = process.getBuiltinModule('node:v8');
    // A guest's context that was made while the flag is set would have the function too.
    setFlagsFromString('--expose-gc');
    gc = process.getBuiltinModule('node:vm').runInNewContext('globalThis.gc') as Collect | undefined;
    setFlagsFromString('--no-expose-gc');
  }
  gc(...options);
}

function every(bytes: number, then: () => void): (more: number) => void {
  let sum = 0;
  return (more) => {
    sum += more;
    if (sum < bytes) return;
    sum = 0;
    then();
  };
}

/** Counts the bytes of something long-lived that was let go, such as a WebAssembly memory, toward a full collection. */
export const dropped = every(48 * MIB, () => collect());

/** Left to pile up, messages would raise the worker's resident size even after they were freed. */
const collectMessages = every(4 * MIB, () => collect({ type: 'minor' }));

/** glibc's thresholds follow no block that is longer than 32 MiB. */
const MAX_BLOCK_BYTES = 31 * MIB;
let largestBlockBytes = MIB;

/**
 * A long message is copied several times on its way, and each copy is freed soon after. glibc's `malloc` returns free
 * memory to the kernel once that passes twice the largest block that it has freed (see M_MMAP_THRESHOLD in mallopt(3)),
 * so the next message would need new pages again, which cost several times as much as the copies do. Freeing one block of
 * three times the message, which is never touched, makes it keep enough for them all, and never more than 62 MiB at
 * the top of a heap. Any guest that makes a buffer of that size has the same effect.
 */
function keepRoomForCopies(messageBytes: number): void {
  const bytes = Math.min(MAX_BLOCK_BYTES, 3 * messageBytes);
  if (bytes <= largestBlockBytes) return;
  largestBlockBytes = bytes;
  free(Buffer.allocUnsafeSlow(bytes).buffer);
}

/** Call it with the length of each message that has crossed. */
export function passed(bytes: number): void {
  keepRoomForCopies(bytes);
  // A long buffer is freed as soon as it has been passed on, and Node keeps a long text out of the young generation.
  collectMessages(Math.min(bytes, MIB));
}
