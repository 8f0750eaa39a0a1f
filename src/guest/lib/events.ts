/** The module `events`: the `events` package, with what Node has added since that package took its copy. */
import Emitter from 'untyped/events/events.js';
import type { AbortSignal } from './abort.js';
import { AbortError, callable, coded, invalidType } from './shared/errors.js';
import { platform } from './shared/platform.js';
import { Queue } from './shared/queue.js';
import type * as Util from './util.js';

type Listener = (...args: unknown[]) => void;
type Options = { signal?: AbortSignal; close?: string[] };

const errorMonitor = Symbol('events.errorMonitor');
const captureRejectionSymbol = Symbol.for('nodejs.rejection');
const methods = Emitter.prototype;
const { emit, listenerCount } = methods;

/** The emitters that were made with `captureRejections`. */
const capturing = new WeakSet<Emitter>();

/** The package's constructor takes no options. A function, since packages inherit with `EventEmitter.call(this)`. */
function EventEmitter(this: Emitter, options?: { captureRejections?: boolean }): void {
  Emitter.init.call(this);
  if (options?.captureRejections) capturing.add(this);
}

EventEmitter.prototype = Object.defineProperty(methods, 'constructor', { value: EventEmitter });

function emitAndCapture(emitter: Emitter, name: PropertyKey, args: unknown[]): boolean {
  const listeners = emitter.rawListeners(name);
  const onRejection = (error: unknown): void => {
    const own = Reflect.get(emitter, captureRejectionSymbol);
    platform.process.nextTick(() => (own ? own.call(emitter, error, name, ...args) : emitter.emit('error', error)));
  };
  for (const listener of listeners)
    (Reflect.apply(listener, emitter, args) as Promise<unknown>)?.then?.(undefined, onRejection);
  return listeners.length > 0;
}

methods.emit = function (name, ...args) {
  if (name === 'error') {
    emit.call(this, errorMonitor, ...args);
    const [error] = args;
    if (!(error instanceof Error) && this.listenerCount('error') === 0) {
      const { inspect } = libraryHost.library<typeof Util>('util').default;
      const unhandled = coded(new Error(`Unhandled error. (${inspect(error)})`), 'ERR_UNHANDLED_ERROR');
      throw Object.assign(unhandled, { context: error });
    }
  } else if (capturing.has(this)) return emitAndCapture(this, name, args);
  return emit.call(this, name, ...args);
};

methods.listenerCount = function (name, listener) {
  return listener ? this.listeners(name).filter((each) => each === listener).length : listenerCount.call(this, name);
};

/** Listens to an emitter or an `EventTarget`. The function that it returns stops listening. */
function listen(source: unknown, name: string, listener: Listener): () => void {
  const emitter = source as Emitter;
  const target = source as AbortSignal;
  if (typeof emitter?.on === 'function') {
    emitter.on(name, listener);
    return () => emitter.removeListener(name, listener);
  }
  if (typeof target?.addEventListener !== 'function')
    throw invalidType('emitter', 'an instance of EventEmitter', source);
  target.addEventListener(name, listener);
  return () => target.removeEventListener(name, listener);
}

/** Listens for an event, and for what ends the wait for it: an emitter's error, or the signal. */
function watch(source: unknown, name: string, { signal }: Options, onEvent: Listener, onFailure: Listener): () => void {
  if (signal?.aborted) throw new AbortError(signal.reason);
  const stops = [listen(source, name, onEvent)];
  if (name !== 'error' && typeof (source as Emitter).on === 'function') stops.push(listen(source, 'error', onFailure));
  if (signal) stops.push(listen(signal, 'abort', () => onFailure(new AbortError(signal.reason))));
  return () => {
    for (const stop of stops) stop();
  };
}

function once(source: unknown, name: string, options: Options = {}): Promise<unknown[]> {
  return new Promise((resolve, reject) => {
    const onEvent: Listener = (...args) => {
      stop();
      resolve(args);
    };
    const stop = watch(source, name, options, onEvent, (error) => {
      stop();
      reject(error);
    });
  });
}

/** It listens from the call on, not from the first `next`, so no event in between is lost. */
function on(source: unknown, name: string, options: Options = {}): AsyncIterableIterator<unknown[]> {
  type Step = IteratorResult<unknown[]>;
  const DONE: Step = { value: undefined, done: true };
  const unread = new Queue<() => Step>();
  const readers: ((read: () => Step) => void)[] = [];
  let isOpen = true;

  function deliver(read: () => Step): void {
    const reader = readers.shift();
    if (reader) reader(read);
    else unread.push(read);
  }

  function close(): void {
    isOpen = false;
    for (const stop of stops) stop();
    for (const reader of readers.splice(0)) reader(() => DONE);
  }

  function fail(error: unknown): void {
    deliver(() => {
      throw error;
    });
    close();
  }

  const stops = [
    watch(source, name, options, (...value) => deliver(() => ({ value, done: false })), fail),
    ...(options.close ?? []).map((last) => listen(source, last, close)),
  ];
  return {
    async next() {
      const read =
        unread.shift() ?? (isOpen ? await new Promise<() => Step>((take) => readers.push(take)) : () => DONE);
      return read();
    },
    async return() {
      close();
      return DONE;
    },
    [Symbol.asyncIterator]() {
      return this;
    },
  };
}

function addAbortListener(signal: AbortSignal, listener: Listener): object {
  callable(listener, 'listener');
  if (signal.aborted) platform.queueMicrotask(listener);
  else signal.addEventListener('abort', listener, { once: true });
  return { [Symbol.dispose]: () => signal.removeEventListener('abort', listener) };
}

/** An `EventTarget` here has no bound on its listeners, so there is nothing to set on one. */
function setMaxListeners(count: number = Emitter.defaultMaxListeners, ...sources: Partial<Emitter>[]): void {
  if (sources.length === 0) Emitter.defaultMaxListeners = count;
  for (const source of sources) source.setMaxListeners?.(count);
}

Object.defineProperty(EventEmitter, 'name', { value: 'EventEmitter' });
// For `defaultMaxListeners` and `listenerCount`.
Object.setPrototypeOf(EventEmitter, Emitter);

export default Object.assign(EventEmitter, {
  EventEmitter,
  captureRejectionSymbol,
  errorMonitor,
  once,
  on,
  addAbortListener,
  setMaxListeners,
  getMaxListeners: (emitter: Emitter): number => emitter.getMaxListeners(),
  getEventListeners: (emitter: Emitter, name: string): unknown[] => emitter.listeners(name),
});
