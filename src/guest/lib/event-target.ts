/** `EventTarget` and `Event`. */
import { dispatchOf, Event } from './event-target/event.js';
import { invalidType, needArguments } from './shared/errors.js';
import { nameInterface, tagOf } from './shared/interface.js';
import { platform } from './shared/platform.js';

export { Event };

type Handler = ((event: Event) => unknown) | { handleEvent?(event: Event): unknown };
type Signal = EventTarget & { aborted: boolean };
type Options = boolean | { capture?: boolean; once?: boolean; passive?: boolean; signal?: Signal } | null;
type Arguments = [type: string, handler: Handler | null, options?: Options];

interface Listener {
  handler: Handler;
  capture: boolean;
  once: boolean;
  passive: boolean;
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

  addEventListener(...args: Arguments): void {
    needArguments(args.length, 'type', 'listener');
    const [type, handler, options] = args;
    const capture = captures(options);
    const { once = false, passive = false, signal } = (typeof options === 'object' && options) || {};
    if (signal !== undefined && tagOf(signal) !== 'AbortSignal') {
      throw invalidType('options.signal', 'an instance of AbortSignal', signal);
    }
    if (handler === null || handler === undefined) return;
    if (Object(handler) !== handler) throw invalidType('listener', 'an instance of EventListener', handler);
    if (signal?.aborted || this.#find(type, handler, capture)) return;
    const listeners = this.#listeners.get(`${type}`) ?? new Set();
    const listener = { handler, capture, once, passive };
    this.#listeners.set(`${type}`, listeners.add(listener));
    signal?.addEventListener('abort', () => listeners.delete(listener));
  }

  removeEventListener(...args: Arguments): void {
    needArguments(args.length, 'type', 'listener');
    const [type, handler, options] = args;
    this.#listeners.get(`${type}`)?.delete(this.#find(type, handler, captures(options)) as Listener);
  }

  dispatchEvent(event: Event): boolean {
    if (!(event instanceof Event)) throw invalidType('event', 'an instance of Event', event);
    const dispatch = dispatchOf(event);
    if (dispatch.isUnderWay) {
      throw new platform.DOMException(`The event "${event.type}" is already being dispatched`, 'InvalidStateError');
    }
    Object.assign(dispatch, { target: this, isUnderWay: true });
    const listeners = this.#listeners.get(event.type) ?? new Set();
    for (const listener of [...listeners]) {
      if (dispatch.isStopped) break;
      if (!listeners.has(listener)) continue;
      if (listener.once) listeners.delete(listener);
      const { handler } = listener;
      dispatch.isPassive = listener.passive;
      try {
        if (typeof handler === 'function') handler.call(this, event);
        else handler.handleEvent?.(event);
      } catch (thrown) {
        // In Node this is an uncaught exception, not the dispatcher's.
        libraryHost.fail(thrown);
      }
    }
    Object.assign(dispatch, { isUnderWay: false, isStopped: false, isPassive: false });
    return !event.defaultPrevented;
  }
}

nameInterface(EventTarget, 'EventTarget');

/** Gives a class the property `on<type>`. Its listener takes its place in line when the property is first set. */
export function addHandlerProperty(
  { prototype }: { prototype: object },
  type: string,
  onSet?: (target: never) => void,
): void {
  const handlers = new WeakMap<object, ((event: Event) => unknown) | null>();
  Object.defineProperty(prototype, `on${type}`, {
    configurable: true,
    get(this: EventTarget) {
      return handlers.get(this) ?? null;
    },
    set(this: EventTarget, handler) {
      if (!handlers.has(this)) this.addEventListener(type, (event) => handlers.get(this)?.call(this, event));
      handlers.set(this, typeof handler === 'function' ? handler : null);
      onSet?.(this as never);
    },
  });
}
