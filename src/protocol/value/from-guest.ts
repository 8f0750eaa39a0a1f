/** Reads what a guest wrote, in the host or the worker. */
import { type Budget, decode, MAX_SLOW_KEYS_MS } from './decode.js';
import { isTagged, type Wire } from './format.js';

/** Some tens of milliseconds' worth. */
export const newBudget = (): Budget => ({ regExpCost: 64_000, slowKeysMs: MAX_SLOW_KEYS_MS });

/** One budget serves all the values of a run. */
export function decodeFromGuest(untrustedWire: Wire, budget: Budget): unknown {
  if (!isTagged(untrustedWire)) return decode(untrustedWire);
  // An error takes its stack from the wire, and capturing ours would be most of its cost.
  const { stackTraceLimit } = Error;
  Reflect.set(Error, 'stackTraceLimit', 0);
  try {
    return decode(untrustedWire, undefined, budget);
  } finally {
    Reflect.set(Error, 'stackTraceLimit', stackTraceLimit);
  }
}
