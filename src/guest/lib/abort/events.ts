/** `Event` and `EventTarget` as Node has them: one target, with no tree to bubble through. */
import { invalidType, needArguments } from '../shared/errors.js';

type Handler = ((event: Event) => unknown) | { handleEvent(event: Event): unknown };
type Options = boolean | { capture?: boolean; once?: boolean; signal?: EventTarget & { aborted: boolean } } | null;

interface Listener {
  handler: Handler;
  capture: boolean;
  once: boolean;
}

const stopped = new WeakSet<Event>();

export class Event {
  readonly type: string;
  readonly bubbles: boolean;
  readonly cancelable: boolean;
  readonly timeStamp = kernel.elapsed();
  defaultPrevented = false;
  target: EventTarget | null = null;
  currentTarget: EventTarget | null = null;

  constructor(...args: [type: string, options?: { bubbles?: boolean; cancelable?: boolean }]) {
    needArguments(args.length, 'type');
    this.type = `${args[0]}`;
    this.bubbles = !!args[1]?.bubbles;
    this.cancelable = !!args[1]?.cancelable;
  }

  preventDefault(): void {
    this.defaultPrevented = this.cancelable;
  }

  stopPropagation(): void {}

  stopImmediatePropagation(): void {
    stopped.add(this);
  }
}

const captures = (options: Options | undefined): boolean =>
  !!(typeof options === 'object' ? options?.capture : options);

export class EventTarget {
  readonly #listeners = new Map<string, Set<Listener>>();

  #find(type: string, handler: Handler | null, capture: boolean): Listener | undefined {
    for (const listener of this.#listeners.get(`${type}`) ?? []) {
      if (listener.handler === handler && listener.capture === capture) return listener;
    }
    return undefined;
  }

  addEventListener(type: string, handler: Handler | null, options?: Options): void {
    if (handler === null || handler === undefined) return;
    if (Object(handler) !== handler) throw invalidType('listener', 'an instance of EventListener', handler);
    const { once = false, signal } = (typeof options === 'object' && options) || {};
    const capture = captures(options);
    if (signal?.aborted || this.#find(type, handler, capture)) return;
    this.#listeners.set(`${type}`, (this.#listeners.get(`${type}`) ?? new Set()).add({ handler, capture, once }));
    signal?.addEventListener('abort', () => this.removeEventListener(type, handler, capture));
  }

  removeEventListener(type: string, handler: Handler | null, options?: Options): void {
    this.#listeners.get(`${type}`)?.delete(this.#find(type, handler, captures(options)) as Listener);
  }

  dispatchEvent(event: Event): boolean {
    if (!(event instanceof Event)) throw invalidType('event', 'an instance of Event', event);
    event.target = event.currentTarget = this;
    const listeners = this.#listeners.get(event.type) ?? new Set();
    for (const listener of [...listeners]) {
      if (stopped.has(event)) break;
      if (!listeners.has(listener)) continue;
      if (listener.once) listeners.delete(listener);
      const { handler } = listener;
      try {
        if (typeof handler === 'function') handler.call(this, event);
        else handler.handleEvent(event);
      } catch (thrown) {
        // In Node this is an uncaught exception, not the dispatcher's.
        kernel.fail(thrown);
      }
    }
    stopped.delete(event);
    event.currentTarget = null;
    return !event.defaultPrevented;
  }
}
