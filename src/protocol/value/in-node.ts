/** The codec as the host and the worker use it. */
import { type Budget, decode, MAX_SLOW_KEYS_MS } from './decode.js';
import { type EncodeOptions, encode } from './encode.js';
import type { Wire } from './format.js';

/** Many times faster than a guest's way. */
const latin1 = (buffer: ArrayBufferLike, offset: number, length: number): string =>
  Buffer.from(buffer, offset, length).toString('latin1');

export const encodeInNode = (value: unknown, name: string, onFunction?: EncodeOptions['onFunction']): Wire =>
  encode(value, { name, onFunction, latin1 });

/** Some tens of milliseconds' worth. */
export const newBudget = (): Budget => ({ regExpCost: 64_000, slowKeysMs: MAX_SLOW_KEYS_MS });

/** Reads what a guest wrote. One budget serves all the values of a run. */
export function decodeFromGuest(untrustedWire: Wire, budget: Budget): unknown {
  if (untrustedWire[0] !== 'T') return decode(untrustedWire);
  // An error takes its stack from the wire, and capturing ours would be most of its cost.
  const { stackTraceLimit } = Error;
  Reflect.set(Error, 'stackTraceLimit', 0);
  try {
    return decode(untrustedWire, undefined, budget);
  } finally {
    Reflect.set(Error, 'stackTraceLimit', stackTraceLimit);
  }
}
