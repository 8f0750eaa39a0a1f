/**
 * What the libraries use of packages whose own types are missing, or would bring Node's into the guest's. The prefix
 * hides a package from the type checker, and the bundler removes it.
 */

declare module 'untyped/@exodus/bytes/utf8.js' {
  export function utf8fromStringLoose(text: string): Uint8Array;
  export function utf8toString(bytes: Uint8Array): string;
  export function utf8toStringLoose(bytes: Uint8Array): string;
}

declare module 'untyped/@exodus/bytes/encoding.js' {
  export function normalizeEncoding(label: string): string | null;
  export class TextDecoder {
    constructor(encoding: string, options: object);
    decode(bytes: Uint8Array, options: { stream: boolean }): string;
  }
  export class TextEncoder {
    encodeInto(text: string, target: Uint8Array): { read: number; written: number };
  }
}

declare module 'untyped/node-inspect-extracted' {
  const port: {
    inspect: ((value: unknown, ...options: unknown[]) => string) & Record<string, unknown>;
    formatWithOptions(...args: unknown[]): string;
    getStringWidth(text: string): number;
    stripVTControlCharacters(text: string): string;
  };
  export default port;
}

declare module 'untyped/fast-xml-parser' {
  export class XMLParser {
    constructor(options: object);
    parse(xml: unknown): unknown;
  }
}

declare module 'untyped/jsonwebtoken' {
  const jwt: {
    sign(payload: unknown, key: unknown, options: unknown): string;
    verify(...args: unknown[]): unknown;
    decode(...args: unknown[]): unknown;
  } & Record<'JsonWebTokenError' | 'NotBeforeError' | 'TokenExpiredError', unknown>;
  export default jwt;
}

declare module 'untyped/handlebars/lib/handlebars.runtime.js' {
  export interface Template {
    (context: unknown, options: unknown): unknown;
    _setup(...args: unknown[]): unknown;
    _child(...args: unknown[]): unknown;
  }
  export interface Environment {
    Exception: new (message: string) => Error;
    template(specification: object): Template;
    create(): Environment;
  }
  const runtime: Environment;
  export default runtime;
}

declare module 'untyped/events/events.js' {
  type Listener = (...args: never[]) => unknown;
  export default class EventEmitter {
    static defaultMaxListeners: number;
    static init(this: EventEmitter): void;
    rawListeners(name: PropertyKey): Listener[];
    on(name: PropertyKey, listener: Listener): this;
    removeListener(name: PropertyKey, listener: Listener): this;
    emit(name: PropertyKey, ...args: unknown[]): boolean;
    listeners(name: PropertyKey): Listener[];
    listenerCount(name: PropertyKey, listener?: Listener): number;
    setMaxListeners(count: number): this;
    getMaxListeners(): number;
  }
}

declare module 'untyped/readable-stream/lib/stream.js' {
  import type EventEmitter from 'untyped/events/events.js';

  export class Duplex extends EventEmitter {
    constructor(options?: object);
    readonly readableObjectMode: boolean;
    readonly writableEnded: boolean;
    _read(size: number): void;
    push(chunk: unknown): boolean;
    write(chunk: unknown, done?: (error?: unknown) => void): boolean;
    end(): this;
    destroy(error?: unknown): this;
    [Symbol.asyncIterator](): AsyncIterator<unknown>;
  }
  const Stream: Record<'Readable' | 'Writable' | 'Duplex' | 'Transform', typeof Duplex> & {
    promises: { finished(stream: Duplex, options?: object): Promise<void> };
    setDefaultHighWaterMark(objectMode: boolean, size: number): void;
  };
  export default Stream;
}

declare module 'untyped/path-browserify' {
  const path: Record<string, (...args: unknown[]) => unknown>;
  export default path;
}

declare module 'untyped/unenv/node/*' {
  const module: Record<string, (...args: unknown[]) => unknown>;
  export default module;
}

declare module 'untyped/diff' {
  export function diffArrays(
    before: string[],
    after: string[],
    options: { comparator(a: string, b: string): boolean; maxEditLength: number },
  ): { added: boolean; removed: boolean; value: string[] }[] | undefined;
}

declare module 'untyped/urlpattern-polyfill/urlpattern' {
  export const URLPattern: unknown;
}
