/** What the host answers when a guest calls one of its functions. */
import { MAX_CALLS_IN_FLIGHT, MAX_LENGTH_IN_FLIGHT } from './limits.js';
import { create } from './primordials.js';
import { encode } from './value/encode.js';
import type { Wire } from './value/format.js';

export enum Reply {
  /** The wire is the function's value. */
  Value,
  /** The wire is an ErrorData. */
  Throw,
  /** To a guest that waits: the function has given a promise. The guest goes on, and a second reply follows. */
  Pending,
  /** From the worker, to a guest that waits in a synchronous call: its run is over, and its session lives on. */
  Cancelled,
}

/** A call's number is odd if the guest sleeps until the first reply to it. */
export const callNumber = (serial: number, waits: boolean): number => 2 * serial + (waits ? 1 : 0);
export const guestWaitsFor = (call: number): boolean => call % 2 === 1;

/** Whether a run with so many unanswered calls, whose arguments have this length together, may start another. */
export const hasRoomForCall = (calls: number, length: number): boolean =>
  calls < MAX_CALLS_IN_FLIGHT && length < MAX_LENGTH_IN_FLIGHT;

/** All that a guest learns of an error in the host or the worker. A stack or another field may hold paths and secrets. */
export interface ErrorData {
  name: string;
  message: string;
  code?: string | number;
}

function errorData(thrown: unknown): ErrorData {
  const data: ErrorData = Object.assign(create(null), { name: 'Error', message: 'The host function failed' });
  try {
    const { name, message, code } = Object(thrown) as Record<string, unknown>;
    if (typeof name === 'string') data.name = name;
    if (typeof message === 'string') data.message = message;
    else if (Object(thrown) !== thrown) data.message = String(thrown);
    if (typeof code === 'string' || typeof code === 'number') data.code = code;
  } catch {
    // A getter of the thrown value has thrown too.
  }
  return data;
}

/** The wire of an ErrorData, for whatever was thrown. It never throws. */
export const errorWire = (thrown: unknown): Wire => encode(errorData(thrown), { name: 'error' });
