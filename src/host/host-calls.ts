/** Answers one run's calls to host functions. It knows nothing of workers or jails, so every kind of guest can use it. */
import { AsyncResource } from 'node:async_hooks';
import { errorWire, Reply } from '../protocol/host-calls.js';
import { MAX_CALLS_IN_FLIGHT, NETWORK_FUNCTION } from '../protocol/limits.js';
import type { RunContext } from '../protocol/types.js';
import { encode } from '../protocol/value/encode.js';
import { isAsyncFunction, NOTHING, type Wire } from '../protocol/value/format.js';
import { decodeInSlices, newBudget } from '../protocol/value/from-guest.js';
import { type HostFunction, type HostFunctions, invoke, isBlocking } from './snippets/host-functions.js';
import { encodeForGuest } from './snippets/inputs.js';

/** The run whose calls are answered. */
export interface Caller {
  tenant: string | undefined;
  /** The most host functions that it may call. */
  limit: number;
  /** The gateway behind its `fetch`, if it has one. */
  network?(): { call(args: unknown[]): unknown } | undefined;
  reply(call: number, kind: Reply, wire: Wire): void;
  /** It has tried to make one call more than `limit`. That call and all later ones get no reply. */
  overLimit(): void;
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
  /** The number of each call that has had no final reply → the number of its function. */
  #unanswered: Map<number, number> | undefined;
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
    // A synchronous call has a place of its own, since its guest cannot take the replies that would make room.
    if (this.#unanswered.size > MAX_CALLS_IN_FLIGHT || this.#unanswered.has(call))
      throw new Error('Too many host calls');
    this.#unanswered.set(call, untrustedFunction);
    return this.#answer(call, untrustedFunction, untrustedArgs);
  }

  /** The log line for a run whose value stands though its deadline has come. */
  cutOffWarning(): string {
    const counts = new Map<string, number>();
    for (const id of this.#unanswered?.values() ?? []) {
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
      if (this.#isClosed) return;
      if (!Array.isArray(args)) throw new TypeError('Malformed arguments');
      const network = untrustedFunction === NETWORK_FUNCTION ? this.#caller.network?.() : undefined;
      if (network) this.#settle(call, network.call(args), (value) => encode(value, { name: 'result' }));
      else this.#call(call, this.#functions.find(untrustedFunction), args);
    } catch (thrown) {
      this.#reply(call, Reply.Throw, errorWire(thrown));
    }
  }

  #call(call: number, target: HostFunction | undefined, args: unknown[]): void {
    if (!target || !this.#scope) throw new Error('This host function belongs to a run that has ended');
    if (this.count >= this.#caller.limit) {
      this.close();
      this.#caller.overLimit();
      return;
    }
    this.count++;
    const { fn } = target;
    const result = this.#scope.runInAsyncScope(invoke, undefined, target, args, this.#runContext());
    // The guest's thread waits to hear what kind of result this is, unless the function is known to give a promise.
    if (isThenable(result) && !isAsyncFunction(fn) && !isBlocking(fn) && !this.#isClosed)
      this.#caller.reply(call, Reply.Pending, NOTHING);
    this.#settle(call, result, (value) => encodeForGuest(value, 'result'));
  }

  #settle(call: number, result: unknown, write: (value: unknown) => Wire): void {
    const succeed = (value: unknown): void => this.#reply(call, Reply.Value, write(value));
    if (!isThenable(result)) succeed(result);
    else {
      Promise.resolve(result)
        .then(succeed)
        .catch((thrown: unknown) => this.#reply(call, Reply.Throw, errorWire(thrown)));
    }
  }

  #reply(call: number, kind: Reply, wire: Wire): void {
    if (this.#isClosed) return;
    this.#unanswered?.delete(call);
    this.#caller.reply(call, kind, wire);
  }

  /** The signal is made when it is first read: few functions want it, and to abort one costs more than a call does. */
  #runContext(): RunContext {
    const signal = (): AbortSignal => {
      this.#ended ??= new AbortController();
      if (this.#isClosed) this.#ended.abort();
      return this.#ended.signal;
    };
    this.#context ??= {
      tenant: this.#caller.tenant,
      get signal() {
        return signal();
      },
    };
    return this.#context;
  }
}
