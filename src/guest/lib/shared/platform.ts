/** What one library takes from another. It asks the library host, since a snippet may declare a `Buffer` of its own. */
import type * as AbortLibrary from '../abort.js';
import type * as BufferLibrary from '../buffer.js';
import type * as ConsoleLibrary from '../console.js';
import type * as DomExceptionLibrary from '../dom-exception.js';
import type * as TextLibrary from '../text.js';
import type * as TimersLibrary from '../timers.js';
import type * as UrlLibrary from '../url.js';
import type * as WebStreamsLibrary from '../web-streams.js';

export const webStreams = (): typeof WebStreamsLibrary => libraryHost.library('web-streams');
export const timers = (): typeof TimersLibrary => libraryHost.library('timers');

export const platform = {
  get Buffer() {
    return libraryHost.library<typeof BufferLibrary>('buffer').Buffer;
  },
  get console() {
    return libraryHost.library<typeof ConsoleLibrary>('console').console;
  },
  get DOMException() {
    return libraryHost.library<typeof DomExceptionLibrary>('dom-exception').DOMException;
  },
  get TextDecoder() {
    return libraryHost.library<typeof TextLibrary>('text').TextDecoder;
  },
  get TextEncoder() {
    return libraryHost.library<typeof TextLibrary>('text').TextEncoder;
  },
  get URL() {
    return libraryHost.library<typeof UrlLibrary>('url').URL;
  },
  get URLSearchParams() {
    return libraryHost.library<typeof UrlLibrary>('url').URLSearchParams;
  },
  get AbortController() {
    return libraryHost.library<typeof AbortLibrary>('abort').AbortController;
  },
  get queueMicrotask() {
    return timers().queueMicrotask;
  },
  /** For a package that searches the global object. */
  globalThis: {},
  /** All that the bundled packages ask of Node's `process`. */
  process: {
    cwd: (): string => '/',
    nextTick: (callback: unknown, ...args: unknown[]): void => timers().nextTick(callback, ...args),
  },
};

/** The method by which an object shows itself in a log. */
export const INSPECT: unique symbol = Symbol.for('nodejs.util.inspect.custom');

export type Inspect = (value: unknown, options?: object) => string;
