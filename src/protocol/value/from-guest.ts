/** Reads what a guest wrote, in the host or the worker. */
import { type Budget, withoutStacks } from './build.js';
import { advance, decode, type Makers, startWalk } from './decode.js';
import { Form, isTagged, type Wire } from './format.js';
import { parseInSlices } from './long-json.js';

/** Each takes a few milliseconds at worst. */
const SLICE_LENGTH = 64 * 1024;
const SLICE_STEPS = 2048;

const MAKERS: Makers = { makeBuffer: (bytes) => Buffer.from(bytes), makeFunction: undefined };

export { newBudget } from './build.js';

/** Yields between slices of the work. One budget serves all the values of a run. */
export function* decodeInSlices(untrustedWire: Wire, budget: Budget): Generator<void, unknown> {
  const { head, tail } = untrustedWire;
  if (head === Form.Json && typeof tail === 'string') return yield* parseInSlices(tail, SLICE_LENGTH);
  if (!isTagged(untrustedWire)) return decode(untrustedWire);
  const walk = startWalk(yield* parseInSlices(head, SLICE_LENGTH), tail, MAKERS, budget);
  while (!withoutStacks(() => advance(walk, SLICE_STEPS))) yield;
  return walk.value;
}

export function decodeFromGuest(untrustedWire: Wire, budget: Budget): unknown {
  const slices = decodeInSlices(untrustedWire, budget);
  for (;;) {
    const { done, value } = slices.next();
    if (done) return value;
  }
}
