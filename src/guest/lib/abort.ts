/** `AbortController` and `AbortSignal`, with the events that they stand on. */
import { Event, EventTarget } from './abort/events.js';
import { coded, integer, invalidType } from './shared/errors.js';
import { INSPECT, type Inspect, platform } from './shared/platform.js';
import type * as Timers from './timers.js';

/** Only this library can make a signal, or abort one. */
const OURS = Symbol();
let abort: (signal: AbortSignal, reason: unknown) => void;

export class AbortSignal extends EventTarget {
  #aborted = false;
  #reason: unknown;
  #onabort: ((event: Event) => unknown) | null = null;
  readonly #callOnabort = (event: Event): unknown => this.#onabort?.(event);
  /** The signals of `AbortSignal.any` that follow this one. */
  readonly #followers: AbortSignal[] = [];

  constructor(key: symbol) {
    if (key !== OURS) throw coded(new TypeError('Illegal constructor'), 'ERR_ILLEGAL_CONSTRUCTOR');
    super();
  }

  static {
    abort = (signal, given) => {
      if (signal.#aborted) return;
      const reason =
        given === undefined ? new platform.DOMException('This operation was aborted', 'AbortError') : given;
      // All are marked before any listener runs. The list grows as it is read.
      const all = new Set([signal]);
      for (const each of all) {
        each.#aborted = true;
        each.#reason = reason;
        for (const follower of each.#followers) if (!follower.#aborted) all.add(follower);
      }
      for (const each of all) each.dispatchEvent(new Event('abort'));
    };
  }

  static abort(reason?: unknown): AbortSignal {
    const signal = new AbortSignal(OURS);
    abort(signal, reason);
    return signal;
  }

  static timeout(ms: number): AbortSignal {
    const signal = new AbortSignal(OURS);
    const expire = (): void =>
      abort(signal, new platform.DOMException('The operation was aborted due to timeout', 'TimeoutError'));
    const { setTimeout } = kernel.library<typeof Timers>('timers');
    setTimeout(expire, integer(ms, 'delay', 0, 2 ** 32 - 1)).unref();
    return signal;
  }

  static any(signals: Iterable<AbortSignal>): AbortSignal {
    const leaders = [...signals];
    const signal = new AbortSignal(OURS);
    for (const [index, leader] of leaders.entries()) {
      if (!(leader instanceof AbortSignal))
        throw invalidType(`signals[${index}]`, 'an instance of AbortSignal', leader);
      if (leader.#aborted) abort(signal, leader.#reason);
      else leader.#followers.push(signal);
    }
    return signal;
  }

  get aborted(): boolean {
    return this.#aborted;
  }

  get reason(): unknown {
    return this.#reason;
  }

  get onabort(): unknown {
    return this.#onabort;
  }

  set onabort(handler: unknown) {
    this.#onabort = typeof handler === 'function' ? (handler as (event: Event) => unknown) : null;
    this.addEventListener('abort', this.#callOnabort);
  }

  throwIfAborted(): void {
    if (this.#aborted) throw this.#reason;
  }

  get [Symbol.toStringTag](): string {
    return 'AbortSignal';
  }

  [INSPECT](): string {
    return `AbortSignal { aborted: ${this.#aborted} }`;
  }
}

export class AbortController {
  readonly #signal = new AbortSignal(OURS);

  get signal(): AbortSignal {
    return this.#signal;
  }

  abort(reason?: unknown): void {
    abort(this.#signal, reason);
  }

  get [Symbol.toStringTag](): string {
    return 'AbortController';
  }

  [INSPECT](depth: number, options: object, inspect: Inspect): string {
    return `AbortController ${inspect({ signal: this.#signal }, { ...options, depth: (depth ?? Infinity) - 1 })}`;
  }
}
