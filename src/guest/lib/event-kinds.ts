/** The standard subclasses of `Event`. They stand apart so that a snippet that only aborts does not make them. */
import type * as Events from './event-target.js';
import { nameInterface } from './shared/interface.js';

const { Event } = libraryHost.library<typeof Events>('event-target');

/** A kind of event that only carries more fields. `defaults` names them. */
function eventWith(name: string, defaults: Record<string, unknown>): typeof Event {
  class Kind extends Event {
    readonly #fields: Record<string, unknown> = {};

    static {
      for (const key of Object.keys(defaults)) {
        const get = function (this: Kind): unknown {
          return this.#fields[key];
        };
        Object.defineProperty(Kind.prototype, key, { get, enumerable: true, configurable: true });
      }
    }

    constructor(...args: ConstructorParameters<typeof Event>) {
      super(...args);
      for (const [key, fallback] of Object.entries(defaults)) this.#fields[key] = args[1]?.[key] ?? fallback;
    }
  }
  nameInterface(Kind, name, ['type', 'defaultPrevented', 'cancelable', 'timeStamp', ...Object.keys(defaults)]);
  return Object.defineProperty(Kind, 'name', { value: name });
}

export const CustomEvent = eventWith('CustomEvent', { detail: null });
export const ErrorEvent = eventWith('ErrorEvent', { message: '', filename: '', lineno: 0, colno: 0, error: undefined });
export const PromiseRejectionEvent = eventWith('PromiseRejectionEvent', { promise: undefined, reason: undefined });
export const MessageEvent = eventWith('MessageEvent', {
  data: null,
  origin: '',
  lastEventId: '',
  source: null,
  ports: Object.freeze([]),
});
