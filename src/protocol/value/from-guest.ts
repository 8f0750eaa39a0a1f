/** Reads what a guest wrote, in the host or the worker. */
import { type Budget, type Makers, withoutStacks } from './build.js';
import { advance, decode, startWalk } from './decode.js';
import { Form, isPacked, isTagged, type Wire } from './format.js';
import { parseInSlices } from './long-json.js';
import { unpackAll, unpackSome } from './packed/unpack.js';
import { startUnpacking, type Unpacker } from './packed/unpacker.js';

/** Each takes a few milliseconds at worst. */
const SLICE_LENGTH = 64 * 1024;
const SLICE_STEPS = 2048;
const PACKED_SLICE_STEPS = 4096;

export const MAKERS: Makers = {
  makeBuffer: (bytes) => Buffer.from(bytes),
  makeFunction: undefined,
  // Unlike `eval`, this works in a host that forbids code from strings.
  evaluate: (source) => process.getBuiltinModule('node:vm').runInThisContext(source),
};

export { newBudget } from './build.js';

/** Gives the unpacker at its end, for what it has measured. */
export function* unpackInSlices(untrustedWire: Wire): Generator<void, Unpacker> {
  const unpacker = startUnpacking(untrustedWire, MAKERS);
  while (!unpackSome(unpacker, PACKED_SLICE_STEPS)) yield;
  return unpacker;
}

/** Yields between slices of the work. One budget serves all the values of a run. */
export function* decodeInSlices(untrustedWire: Wire, budget: Budget): Generator<void, unknown> {
  const { head, tail } = untrustedWire;
  if (head === Form.Json && typeof tail === 'string') return yield* parseInSlices(tail, SLICE_LENGTH);
  if (isPacked(untrustedWire)) return unpackAll(yield* unpackInSlices(untrustedWire));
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
