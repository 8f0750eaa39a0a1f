/**
 * The guest's side of host functions. A call to an `async` one gives a promise at once, and its reply comes in a later
 * turn. For any other the guest's thread sleeps until the host replies: with the value, with the error, or to say that
 * the function gave a promise, whose outcome again comes in a later turn.
 */
import { callNumber, type ErrorData, hasRoomForCall, Reply } from '../protocol/host-calls.js';
import { MIN_ARGUMENT_LIMIT } from '../protocol/limits.js';
import { create, defineProperty, SafeError, SafePromise, setOwn, slice } from '../protocol/primordials.js';
import { Post } from '../protocol/turns.js';
import { makeError } from '../protocol/value/build.js';
import { isTree, toWire } from '../protocol/value/encode.js';
import { lengthOf, NOTHING, type Wire } from '../protocol/value/format.js';
import { askHost, errorFrom, isQuickJs, pace, post } from './port.js';
import { runHasEnded, state } from './state.js';
import { readValue, writeValue } from './values.js';

interface Call {
  fn: number;
  /** Dropped once they are sent. */
  args: Wire;
  length: number;
  /** The final reply, once that has come. */
  kind: Reply;
  reply: Wire;
  /** Settles the promise that the snippet holds, if it holds one. */
  wake: (() => void) | undefined;
  promise: Promise<unknown> | undefined;
  /** In the queue of unsent calls. */
  next: Call | undefined;
}

/** Sent, by number, and still without a final reply. */
let inFlight: Record<number, Call | undefined> = create(null);
let callsInFlight = 0;
let lengthInFlight = 0;
/** Calls for which the host has no room yet. They wait here, at the guest's own expense. */
let firstUnsent: Call | undefined;
let lastUnsent: Call | undefined;
let callsSent = 0;
let callsLost = 0;
/** isolated-vm does not report a rejected promise that is collected within its turn, so this holds the call's. */
const latest: { answered: Call | undefined } = { answered: undefined };

export const hasCallsInFlight = (): boolean => callsInFlight > callsLost;
export const hasUnsentCalls = (): boolean => firstUnsent !== undefined;

/** Replies to the calls made so far will be ignored. */
export function dropCalls(): void {
  if (callsSent === 0) return;
  inFlight = create(null);
  callsInFlight = lengthInFlight = callsSent = callsLost = 0;
  firstUnsent = lastUnsent = latest.answered = undefined;
}

function checkLength(length: number, limit: number): void {
  if (length > limit && length > MIN_ARGUMENT_LIMIT) {
    throw makeError('RangeError', `The arguments of a host call exceed the output limit of ${limit} bytes`);
  }
}

function newCall(fn: number, values: unknown[]): Call {
  const limit = state.run?.setup.outputLimit ?? 0;
  const draft = writeValue(values, 'arguments', limit);
  if (isTree(draft)) checkLength(draft.byteCount, limit);
  const args = toWire(draft);
  const length = lengthOf(args);
  checkLength(length, limit);
  return {
    fn,
    args,
    length,
    kind: Reply.Pending,
    reply: NOTHING,
    wake: undefined,
    promise: undefined,
    next: undefined,
  };
}

/**
 * A call is counted before it is sent, so the guest's count is never below the host's. If the stack then overflows, the
 * host may or may not have the call. It keeps its place, but the run no longer waits for it.
 */
function send<Result>(call: Call, waits: boolean, transmit: (number: number, args: Wire) => Result): Result {
  const number = callNumber(++callsSent, waits);
  const { args } = call;
  call.args = NOTHING;
  inFlight[number] = call;
  callsInFlight++;
  lengthInFlight += call.length;
  try {
    return transmit(number, args);
  } catch (overflow) {
    delete inFlight[number];
    callsLost++;
    throw overflow;
  }
}

function takeUnsent(call: Call): Call {
  firstUnsent = call.next;
  if (!firstUnsent) lastUnsent = undefined;
  call.next = undefined;
  return call;
}

function sendWhileThereIsRoom(): void {
  while (firstUnsent && hasRoomForCall(callsInFlight, lengthInFlight)) {
    const call = takeUnsent(firstUnsent);
    send(call, false, (number, args) => state.run?.state === 'running' && post(Post.Call, number, `${call.fn}`, args));
    pace();
  }
}

function record(number: number, kind: Reply, reply: Wire): Call | undefined {
  const call = inFlight[number];
  if (!call) return undefined;
  delete inFlight[number];
  callsInFlight--;
  lengthInFlight -= call.length;
  call.kind = kind;
  // As a wire: a promise that is resolved with an object shows it to any `then` that the guest has put on a prototype.
  call.reply = reply;
  return call;
}

/** A reply that comes as a turn. With `deliver` false it only makes room for the next call. */
export function receiveReply(number: number, kind: Reply, reply: Wire, deliver: boolean): void {
  latest.answered = record(number, kind, reply);
  if (deliver) latest.answered?.wake?.();
  sendWhileThereIsRoom();
}

/** Sleeps until the host has called the function. The host holds the call back meanwhile, if it has no room. */
function sendAndWait(call: Call): void {
  const { run } = state;
  if (run?.state !== 'running') throw runHasEnded();
  send(call, true, (number, args) => {
    const { kind, reply } = askHost(number, call.fn, args);
    if (kind === Reply.Cancelled) run.state = 'abandoned';
    else if (kind !== Reply.Pending) record(number, kind, reply)?.wake?.();
  });
  if (run.state !== 'running') throw runHasEnded();
}

const errorOf = (call: Call): Error => errorFrom(readValue(call.reply) as ErrorData);

async function awaitOutcome(call: Call): Promise<unknown> {
  // QuickJS's stacks do not follow an `await`.
  const caller = isQuickJs ? new SafeError() : undefined;
  await new SafePromise<void>((resolve) => {
    call.wake = resolve;
  });
  if (call.kind === Reply.Value) return readValue(call.reply);
  // Made after the await, so that the error's stack holds the author's line that waits for it.
  const error = errorOf(call);
  if (caller) setOwn(error, 'stack', `${error.stack}${slice(`${caller.stack}`, 'Error'.length)}`, false);
  throw error;
}

function promiseOf(call: Call): Promise<unknown> {
  call.promise = awaitOutcome(call);
  return call.promise;
}

async function rejection(thrown: unknown): Promise<never> {
  throw thrown;
}

/** Calls a function that is known to give a promise. Like an `async` function, this never throws. */
export function callHost(fn: number, values: unknown[]): Promise<unknown> {
  try {
    const call = newCall(fn, values);
    if (lastUnsent) lastUnsent.next = call;
    else firstUnsent = call;
    lastUnsent = call;
    sendWhileThereIsRoom();
    return promiseOf(call);
  } catch (thrown) {
    return rejection(thrown);
  }
}

function callHostAndWait(fn: number, values: unknown[]): unknown {
  const call = newCall(fn, values);
  // The host must see the calls in the order in which they were made.
  while (firstUnsent) sendAndWait(takeUnsent(firstUnsent));
  sendAndWait(call);
  if (call.kind === Reply.Throw) throw errorOf(call);
  return call.kind === Reply.Value ? readValue(call.reply) : promiseOf(call);
}

export function makeHostFunction(id: number, name: string, isAsync: boolean): unknown {
  const stub = (...args: unknown[]): unknown => (isAsync ? callHost(id, args) : callHostAndWait(id, args));
  defineProperty(stub, 'name', { __proto__: null, value: name } as object);
  return stub;
}
