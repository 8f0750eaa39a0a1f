/** `AbortController` and `AbortSignal`. */
import type * as Events from './event-target.js';
import { illegalConstructor, integer, invalidType } from './shared/errors.js';
import { INSPECT, type Inspect, platform, timers } from './shared/platform.js';

const { addHandlerProperty, Event, EventTarget } = libraryHost.library<typeof Events>('event-target');

/** Only this library can make a signal, or abort one. */
const OURS = Symbol();
let abort: (signal: AbortSignal, reason: unknown) => void;

export class AbortSignal extends EventTarget {
  #aborted = false;
  #reason: unknown;
  /** The signals of `AbortSignal.any` that follow this one. */
  readonly #followers: AbortSignal[] = [];

  constructor(key: symbol) {
    if (key !== OURS) throw illegalConstructor();
    super();
  }

  static {
    addHandlerProperty(AbortSignal, 'abort');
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
    timers()
      .setTimeout(expire, integer(ms, 'delay', 0, 2 ** 32 - 1))
      .unref();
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
