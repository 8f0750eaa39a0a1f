/** Reads what a guest wrote, in the host or the worker. */
import { advance, type Budget, decode, MAX_SLOW_KEYS_MS, startWalk } from './decode.js';
import { Form, isTagged, type Wire } from './format.js';
import { parseInSlices } from './long-json.js';

/** Each takes a few milliseconds at worst. */
const SLICE_LENGTH = 64 * 1024;
const SLICE_STEPS = 2048;

/** Some tens of milliseconds' worth. */
export const newBudget = (): Budget => ({ regExpCost: 64_000, slowKeysMs: MAX_SLOW_KEYS_MS });

/** An error takes its stack from the wire, and capturing ours would be most of its cost. */
function withoutStacks<Result>(work: () => Result): Result {
  const { stackTraceLimit } = Error;
  Reflect.set(Error, 'stackTraceLimit', 0);
  try {
    return work();
  } finally {
    Reflect.set(Error, 'stackTraceLimit', stackTraceLimit);
  }
}

/** Yields between slices of the work. One budget serves all the values of a run. */
export function* decodeInSlices(untrustedWire: Wire, budget: Budget): Generator<void, unknown> {
  const { head, tail } = untrustedWire;
  if (head === Form.Json && typeof tail === 'string') return yield* parseInSlices(tail, SLICE_LENGTH);
  if (!isTagged(untrustedWire)) return decode(untrustedWire);
  const walk = startWalk(yield* parseInSlices(head, SLICE_LENGTH), tail, undefined, budget);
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
