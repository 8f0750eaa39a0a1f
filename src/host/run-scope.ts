/**
 * The envelope around one run, snippet or program: the caller's abort signal, the first cause of a stop, the caller's
 * listeners, and the network's lifetime. Whoever runs the code asks the scope whether to go on, and ends it once.
 */
import type { LimitName, Status } from '../protocol/types.js';
import { onAbort } from './abort.js';
import type { RunNetwork } from './gateway/run-network.js';

/** Why a run is being stopped. */
export interface Cause {
  status: Status;
  /** The limit that it passed, where that is not the one that the status usually means. */
  limit?: LimitName;
  error?: string;
}

export const ABORTED: Cause = { status: 'aborted' };

/**
 * Copies the arrays, plain records and bytes in checked options, so that the caller may change them once the call has
 * returned. Anything else, such as a signal, a listener or a stream, is passed on as it is.
 */
export function copyInputs<Options>(options: Options): Options {
  if (typeof options !== 'object' || options === null) return options;
  if (Array.isArray(options)) return options.map(copyInputs) as Options;
  if (options instanceof Uint8Array) return Buffer.from(options) as Options;
  const prototype = Object.getPrototypeOf(options);
  if ((prototype !== Object.prototype && prototype !== null) || Symbol.asyncIterator in options) return options;
  return Object.fromEntries(Object.entries(options).map(([name, value]) => [name, copyInputs(value)])) as Options;
}

export class RunScope {
  #cause: Cause | undefined;
  #onStop: ((cause: Cause) => void)[] = [];
  #network: RunNetwork | undefined;
  #listenerFailure: { thrown: unknown } | undefined;
  /** What async listeners have returned, until it settles. */
  #listening: Set<Promise<void>> | undefined;
  readonly #forgetSignal: (() => void) | undefined;

  constructor(signal: AbortSignal | undefined) {
    if (signal?.aborted) this.#cause = ABORTED;
    else this.#forgetSignal = signal && onAbort(signal, () => this.stop(ABORTED));
  }

  /** Set once the run is being stopped. The first cause wins, so that a timeout never reads as a crash. */
  get cause(): Cause | undefined {
    return this.#cause;
  }

  get network(): RunNetwork | undefined {
    return this.#network;
  }

  stop(cause: Cause): void {
    if (this.#cause) return;
    this.#cause = cause;
    for (const listener of this.#onStop.splice(0)) listener(cause);
  }

  /** Calls `listener` when the run is stopped, or now if it has been. Returns the function that stops listening. */
  onStop(listener: (cause: Cause) => void): () => void {
    if (this.#cause) listener(this.#cause);
    else this.#onStop.push(listener);
    return () => {
      this.#onStop = this.#onStop.filter((other) => other !== listener);
    };
  }

  /** Waits for one step of the run. A stop gives undefined at once, and `discard` then gets what the step gives late. */
  until<Value>(step: Promise<Value>, discard?: (late: Value) => unknown): Promise<Value | undefined> {
    return new Promise((resolve, reject) => {
      const forget = this.onStop(() => resolve(undefined));
      step.then((value) => (this.#cause ? void discard?.(value) : resolve(value)), reject).finally(forget);
    });
  }

  /** Gives the run its network, which `end` closes. Gives undefined if the run has none, or is stopped first. */
  async openNetwork(opening: Promise<RunNetwork | undefined>): Promise<RunNetwork | undefined> {
    this.#network = await this.until(opening, (late) => late?.close());
    return this.#network;
  }

  /** Calls one of the caller's listeners. If it throws or rejects, the run is aborted and `end` throws the same. */
  notify<Value>(listener: (value: Value) => unknown, value: Value): void {
    if (this.#listenerFailure) return;
    try {
      const returned = listener(value);
      if (typeof (returned as PromiseLike<unknown> | undefined)?.then === 'function') this.#follow(returned);
    } catch (thrown) {
      this.#onListenerFailure(thrown);
    }
  }

  /**
   * Call it once, on every path, when the run is over; `traffic` can still be read from the network afterwards. It throws
   * or rejects with what a listener threw. It gives a promise only if async listeners are still at work, and waits for
   * them for `patienceMs` at most: a listener that never settles must not hold the result for ever.
   */
  end(patienceMs: number): Promise<void> | undefined {
    this.#forgetSignal?.();
    this.#onStop = [];
    this.#network?.close();
    if (this.#listenerFailure) throw this.#listenerFailure.thrown;
    return this.#listening?.size ? this.#awaitListeners(this.#listening, patienceMs) : undefined;
  }

  #follow(returned: unknown): void {
    const listening = this.#listening ?? new Set();
    this.#listening = listening;
    const settled: Promise<void> = Promise.resolve(returned)
      .catch((thrown) => this.#onListenerFailure(thrown))
      .then(() => void listening.delete(settled));
    listening.add(settled);
  }

  #onListenerFailure(thrown: unknown): void {
    this.#listenerFailure ??= { thrown };
    this.stop(ABORTED);
  }

  async #awaitListeners(listening: Set<Promise<void>>, patienceMs: number): Promise<void> {
    let timer: NodeJS.Timeout | undefined;
    await new Promise((resolve) => {
      timer = setTimeout(resolve, patienceMs);
      Promise.all(listening).then(resolve);
    });
    clearTimeout(timer);
    if (this.#listenerFailure) throw this.#listenerFailure.thrown;
  }
}
