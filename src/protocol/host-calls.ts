/** What the host answers when a guest calls one of its functions. */
import { create } from './primordials.js';
import { encode } from './value/encode.js';
import type { Wire } from './value/format.js';

export enum Reply {
  /** The wire is the function's value. */
  Value,
  /** The wire is an ErrorData. */
  Throw,
  /** A function that is not `async` has returned a promise. The guest goes on, and a second reply follows. */
  Pending,
  /** From the worker, to a guest that waits in a synchronous call: its run is over, and its session lives on. */
  Cancelled,
}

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
