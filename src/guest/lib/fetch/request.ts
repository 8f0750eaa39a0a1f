/** The Fetch standard's `Request`. Options that only a browser acts on, such as `mode` and `cache`, are ignored. */
import type { RedirectMode } from '../../../protocol/fetch-calls.js';
import { isToken } from '../../../protocol/http-syntax.js';
import { Headers, type HeadersInit } from './headers.js';
import { HEADERS, Message, PAYLOAD, setBody, shareBody } from './message.js';
import { Payload } from './payload.js';
import { type AbortSignal, absoluteUrl, idleSignal } from './platform.js';

export interface RequestInit {
  method?: unknown;
  headers?: HeadersInit;
  body?: unknown;
  redirect?: RedirectMode;
  signal?: AbortSignal | null;
}

/** The URL as it was written and the signal as it was given, which spares a plain `fetch` from loading libraries. */
export const GIVEN = Symbol('given');

export class Request extends Message {
  readonly method: string;
  readonly redirect: RedirectMode;
  readonly [GIVEN]: { url: string; signal: AbortSignal | null | undefined };

  constructor(input: unknown, options?: RequestInit | null) {
    super();
    const init = options ?? {};
    const base = input instanceof Request ? input : undefined;
    const signal = init.signal === undefined ? base?.[GIVEN].signal : init.signal;
    if (signal && typeof signal.addEventListener !== 'function') throw new TypeError('"signal" must be an AbortSignal');
    this[GIVEN] = { url: base ? base[GIVEN].url : `${input}`, signal };

    this.method = `${init.method ?? base?.method ?? 'GET'}`.toUpperCase();
    if (!isToken(this.method)) throw new TypeError(`${JSON.stringify(this.method)} is not a valid HTTP method`);
    this.redirect = init.redirect ?? base?.redirect ?? 'follow';
    if (!['follow', 'manual', 'error'].includes(this.redirect)) {
      throw new TypeError('"redirect" must be "follow", "manual" or "error"');
    }
    const headers = init.headers ?? base?.headers;
    if (headers !== undefined) this[HEADERS] = new Headers(headers);

    const own = Payload.of(init.body);
    if ((own[0] || base?.[PAYLOAD]) && (this.method === 'GET' || this.method === 'HEAD')) {
      throw new TypeError(`A ${this.method} request cannot have a body`);
    }
    setBody(this, own[0] ? own : [base?.[PAYLOAD]?.transfer() ?? null]);
  }

  get url(): string {
    return absoluteUrl(this[GIVEN].url);
  }

  get signal(): AbortSignal {
    this[GIVEN].signal ??= idleSignal();
    return this[GIVEN].signal;
  }

  clone(): Request {
    const { method, headers, redirect } = this;
    const { url, signal } = this[GIVEN];
    return shareBody(this, new Request(url, { method, headers, redirect, signal }));
  }

  get [Symbol.toStringTag](): string {
    return 'Request';
  }

  [Symbol.for('nodejs.util.inspect.custom')](): object {
    return { method: this.method, url: this[GIVEN].url, headers: this.headers };
  }
}
