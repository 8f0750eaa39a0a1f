/** The guest's side of host functions. */
import type { ErrorData } from '../protocol/host-calls.js';
import { MAX_CALLS_IN_FLIGHT, MAX_LENGTH_IN_FLIGHT, MIN_ARGUMENT_LIMIT } from '../protocol/limits.js';
import { create, defineProperty, SafeError, SafePromise, setOwn, slice } from '../protocol/primordials.js';
import { Post } from '../protocol/turns.js';
import { makeError } from '../protocol/value/build.js';
import { toWire } from '../protocol/value/encode.js';
import { lengthOf, NOTHING, type Wire } from '../protocol/value/format.js';
import { errorFrom, isQuickJs, postPaced } from './port.js';
import { state } from './state.js';
import { readValue, treeOf } from './values.js';

interface Call {
  id: number;
  fn: number;
  args: Wire;
  size: number;
  ok: boolean;
  reply: Wire;
  resolve: () => void;
  next: Call | undefined;
}

let inFlight: Record<number, Call | undefined> = create(null);
let callsInFlight = 0;
let lengthInFlight = 0;
let firstUnsent: Call | undefined;
let lastUnsent: Call | undefined;
let lastId = 0;

export const hasCallsInFlight = (): boolean => callsInFlight > 0;
export const hasUnsentCalls = (): boolean => firstUnsent !== undefined;

/** Replies to the calls made so far will be ignored. */
export function dropCalls(): void {
  if (lastId === 0) return;
  inFlight = create(null);
  callsInFlight = lengthInFlight = lastId = 0;
  firstUnsent = lastUnsent = undefined;
}

function sendCalls(): void {
  while (firstUnsent && callsInFlight < MAX_CALLS_IN_FLIGHT && lengthInFlight < MAX_LENGTH_IN_FLIGHT) {
    const call = firstUnsent;
    firstUnsent = call.next;
    if (!firstUnsent) lastUnsent = undefined;
    inFlight[call.id] = call;
    callsInFlight++;
    lengthInFlight += call.size;
    const { args } = call;
    call.args = NOTHING;
    call.next = undefined;
    if (state.run?.closed === false) postPaced(Post.Call, call.id, `${call.fn}`, args);
  }
}

function checkLength(length: number): void {
  const limit = state.run?.setup.outputLimit ?? 0;
  if (length > limit && length > MIN_ARGUMENT_LIMIT) {
    throw makeError('RangeError', `The arguments of a host call exceed the output limit of ${limit} bytes`);
  }
}

/** A function of its own, so that a call which waits does not hold the tree. */
function encodeArguments(values: unknown[]): Wire {
  const tree = treeOf(values, 'arguments');
  checkLength(tree.byteCount);
  return toWire(tree);
}

export async function callHost(fn: number, values: unknown[]): Promise<unknown> {
  const args = encodeArguments(values);
  const size = lengthOf(args);
  checkLength(size);
  const call: Call = {
    id: ++lastId,
    fn,
    args,
    size,
    ok: false,
    reply: NOTHING,
    resolve: undefined as never,
    next: undefined,
  };
  const replied = new SafePromise<void>((resolve) => {
    call.resolve = resolve;
  });
  if (lastUnsent) lastUnsent.next = call;
  else firstUnsent = call;
  lastUnsent = call;
  sendCalls();
  const caller = isQuickJs ? new SafeError() : undefined;
  await replied;
  if (call.ok) return readValue(call.reply);
  // Made after the await, so that the error's stack holds the author's line that waits for it.
  const error = errorFrom(readValue(call.reply) as ErrorData);
  if (caller) setOwn(error, 'stack', `${error.stack}${slice(`${caller.stack}`, 'Error'.length)}`, false);
  throw error;
}

/** With `deliver` false the reply only makes room for the next call. */
export function receiveReply(id: number, ok: boolean, wire: Wire, deliver: boolean): void {
  const call = inFlight[id];
  if (!call) return;
  delete inFlight[id];
  callsInFlight--;
  lengthInFlight -= call.size;
  call.ok = ok;
  // A promise that is resolved with an object shows it to any `then` that the guest has put on Object.prototype.
  call.reply = wire;
  if (deliver) call.resolve();
  sendCalls();
}

export function makeHostFunction(id: number, name: string): unknown {
  const stub = (...args: unknown[]): Promise<unknown> => callHost(id, args);
  defineProperty(stub, 'name', { __proto__: null, value: name } as object);
  return stub;
}
