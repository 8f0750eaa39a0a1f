/** Answers one run's calls to host functions. It knows nothing of workers or jails, so every kind of guest can use it. */
import { AsyncResource } from 'node:async_hooks';
import { errorWire, guestWaitsFor, hasRoomForCall, Reply } from '../protocol/host-calls.js';
import { NETWORK_FUNCTION } from '../protocol/limits.js';
import type { RunContext } from '../protocol/types.js';
import { encode } from '../protocol/value/encode.js';
import { lengthOf, NOTHING, type Wire } from '../protocol/value/format.js';
import { decodeInSlices, newBudget } from '../protocol/value/from-guest.js';
import { type HostFunction, type HostFunctions, invoke, isBlocking } from './snippets/host-functions.js';
import { type Encoder, encodeForGuest } from './snippets/inputs.js';

/** The run whose calls are answered. */
export interface Caller {
  tenant: string | undefined;
  /** The `runId` option. */
  id?: string;
  /** The most host functions that it may call. */
  limit: number;
  /** How its functions' values are written. The default is JSON. */
  encoder?: Encoder;
  /** The gateway behind its `fetch`, if it has one. */
  network?(): { call(args: unknown[]): unknown } | undefined;
  reply(call: number, kind: Reply, wire: Wire): void;
  /** It has tried to make one call more than `limit`. That call and all later ones get no reply. */
  overLimit(): void;
}

interface Call {
  fn: number;
  length: number;
}

const MAX_NAMES_IN_WARNING = 5;

const isThenable = (value: unknown): value is PromiseLike<unknown> =>
  typeof (value as PromiseLike<unknown> | undefined)?.then === 'function';

export class HostCalls {
  /** How many host functions the run has called. Requests to its network do not count. */
  count = 0;

  readonly #functions: HostFunctions;
  readonly #caller: Caller;
  /** The async context of whoever started the run. Its functions would otherwise get that of the worker's pipe. */
  readonly #scope: AsyncResource | undefined;
  readonly #budget = newBudget();
  /** The calls that have had no final reply, by number, and the length of their arguments together. */
  #unanswered: Map<number, Call> | undefined;
  #unansweredLength = 0;
  /**
   * A guest holds its own calls back while there is no room for them. One that waits in a synchronous call cannot take
   * the replies that make room, so it sends that call at once, and the call is held back here. There is at most one.
   */
  #heldBack: { call: number; length: number; start?: () => void } | undefined;
  #context: RunContext | undefined;
  #ended: AbortController | undefined;
  #isClosed = false;

  /** Make it in the caller's async context, once `functions` is complete. */
  constructor(functions: HostFunctions, caller: Caller) {
    this.#functions = functions;
    this.#caller = caller;
    this.#scope = functions.isEmpty ? undefined : new AsyncResource('Glovebox');
  }

  /**
   * Gives the steps that read the arguments, a slice at a time, and then call the function. The steps never throw. This
   * method does, if the guest has broken the protocol.
   */
  answer(call: number, untrustedFunction: number, untrustedArgs: Wire): Generator<void, void> {
    this.#unanswered ??= new Map();
    const length = lengthOf(untrustedArgs);
    const hasRoom = hasRoomForCall(this.#unanswered.size, this.#unansweredLength);
    const mayBeHeldBack = guestWaitsFor(call) && !this.#heldBack;
    if (this.#unanswered.has(call) || !(hasRoom || mayBeHeldBack)) throw new Error('Too many host calls');
    this.#unanswered.set(call, { fn: untrustedFunction, length });
    this.#unansweredLength += length;
    if (!hasRoom) this.#heldBack = { call, length };
    return this.#answer(call, untrustedFunction, untrustedArgs);
  }

  /** Whether `context`, as `currentRun()` gives it, is that of this run. */
  serves(context: RunContext | undefined): boolean {
    return context !== undefined && context === this.#context;
  }

  /** The log line for a run whose value stands though its deadline has come. */
  cutOffWarning(): string {
    const counts = new Map<string, number>();
    for (const { fn: id } of this.#unanswered?.values() ?? []) {
      const name = id === NETWORK_FUNCTION ? 'fetch' : (this.#functions.find(id)?.name ?? 'a host function');
      counts.set(name, (counts.get(name) ?? 0) + 1);
    }
    const calls = [...counts].map(([name, count]) => `${count} ${count === 1 ? 'call' : 'calls'} of ${name}`);
    if (calls.length > MAX_NAMES_IN_WARNING) calls.splice(MAX_NAMES_IN_WARNING, calls.length, 'others');
    const work = calls.length > 0 ? `${calls.join(', ')}, and the code that awaited a reply` : 'code that still ran';
    return `The time limit came after the value had settled, and cut off ${work}`;
  }

  /** The run is over or being stopped: no more functions are called, no more replies go out, and its signal aborts. */
  close(): void {
    this.#isClosed = true;
    this.#ended?.abort();
  }

  *#answer(call: number, untrustedFunction: number, untrustedArgs: Wire): Generator<void, void> {
    try {
      const args = yield* decodeInSlices(untrustedArgs, this.#budget);
      if (!Array.isArray(args)) throw new TypeError('Malformed arguments');
      if (this.#heldBack?.call !== call) this.#start(call, untrustedFunction, args);
      else {
        this.#heldBack.start = () => this.#start(call, untrustedFunction, args);
        this.#startHeldBack();
      }
    } catch (thrown) {
      if (this.#heldBack?.call === call) this.#heldBack = undefined;
      this.#fail(call, thrown);
    }
  }

  #startHeldBack(): void {
    const held = this.#heldBack;
    if (!held?.start || !hasRoomForCall((this.#unanswered?.size ?? 0) - 1, this.#unansweredLength - held.length))
      return;
    this.#heldBack = undefined;
    held.start();
  }

  #start(call: number, untrustedFunction: number, args: unknown[]): void {
    if (this.#isClosed) return;
    try {
      const network = untrustedFunction === NETWORK_FUNCTION ? this.#caller.network?.() : undefined;
      if (network) this.#settle(call, network.call(args), (value) => encode(value, { name: 'result' }));
      else this.#callFunction(call, this.#functions.find(untrustedFunction), args);
    } catch (thrown) {
      this.#fail(call, thrown);
    }
  }

  #callFunction(call: number, target: HostFunction | undefined, args: unknown[]): void {
    if (!target || !this.#scope) throw new Error('This host function belongs to a run that has ended');
    if (this.count >= this.#caller.limit) {
      this.close();
      this.#caller.overLimit();
      return;
    }
    this.count++;
    const result = this.#scope.runInAsyncScope(invoke, undefined, target, args, this.#runContext());
    const { encoder = encode } = this.#caller;
    this.#settle(call, result, (value) => encodeForGuest(encoder, value, 'result'), isBlocking(target.fn));
  }

  /** `blocks` keeps a waiting guest asleep until a promise has settled. */
  #settle(call: number, result: unknown, write: (value: unknown) => Wire, blocks = false): void {
    const succeed = (value: unknown): void => this.#reply(call, Reply.Value, write(value));
    if (!isThenable(result)) {
      succeed(result);
      return;
    }
    if (guestWaitsFor(call) && !blocks && !this.#isClosed) this.#caller.reply(call, Reply.Pending, NOTHING);
    Promise.resolve(result)
      .then(succeed)
      .catch((thrown: unknown) => this.#fail(call, thrown));
  }

  #fail(call: number, thrown: unknown): void {
    this.#reply(call, Reply.Throw, errorWire(thrown));
  }

  #reply(call: number, kind: Reply, wire: Wire): void {
    if (this.#isClosed) return;
    this.#unansweredLength -= this.#unanswered?.get(call)?.length ?? 0;
    this.#unanswered?.delete(call);
    this.#caller.reply(call, kind, wire);
    this.#startHeldBack();
  }

  /** The id and the signal are made when first read: few functions want them, and each costs more than a call does. */
  #runContext(): RunContext {
    if (this.#context) return this.#context;
    const signal = (): AbortSignal => {
      this.#ended ??= new AbortController();
      if (this.#isClosed) this.#ended.abort();
      return this.#ended.signal;
    };
    let { id } = this.#caller;
    this.#context = {
      get id() {
        id ??= crypto.randomUUID();
        return id;
      },
      tenant: this.#caller.tenant,
      get signal() {
        return signal();
      },
    };
    return this.#context;
  }
}
