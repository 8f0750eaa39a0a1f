/** V8 is in no hurry to free what lies outside its heap, so this thread says when it has let go of much of that. */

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

/**
 * Counts the bytes of a message that has crossed, toward a collection of the young generation. Left to pile up,
 * messages would raise the worker's resident size even after they were freed.
 */
export const passed = every(4 * MIB, () => collect({ type: 'minor' }));
