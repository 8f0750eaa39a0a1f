/** The Fetch standard's `Response`. */
import { Headers, type HeadersInit } from './headers.js';
import { HEADERS, Message, setBody, shareBody } from './message.js';
import { Payload } from './payload.js';
import { absoluteUrl } from './platform.js';

interface ResponseInit {
  status?: unknown;
  statusText?: unknown;
  headers?: HeadersInit;
}

export const hasNoBody = (status: number): boolean => status === 204 || status === 205 || status === 304;

export class Response extends Message {
  status: number;
  statusText: string;
  type = 'default';
  url = '';
  redirected = false;

  constructor(body?: unknown, init?: ResponseInit | null) {
    super();
    this.status = Math.trunc(Number(init?.status ?? 200));
    if (!(this.status >= 200 && this.status <= 599)) throw new RangeError('"status" must be from 200 to 599');
    this.statusText = `${init?.statusText ?? ''}`;
    if (init?.headers !== undefined) this[HEADERS] = new Headers(init.headers);
    const given = Payload.of(body);
    if (given[0] && hasNoBody(this.status))
      throw new TypeError(`A response with status ${this.status} cannot have a body`);
    setBody(this, given);
  }

  static json(value: unknown, init?: ResponseInit | null): Response {
    const text = JSON.stringify(value);
    if (text === undefined) throw new TypeError('The value cannot be written as JSON');
    const headers = new Headers(init?.headers);
    if (!headers.has('content-type')) headers.set('content-type', 'application/json');
    return new Response(text, { status: init?.status, statusText: init?.statusText, headers });
  }

  static redirect(url: unknown, status = 302): Response {
    if (![301, 302, 303, 307, 308].includes(status)) throw new RangeError(`${status} is not the status of a redirect`);
    return new Response(null, { status, headers: { location: absoluteUrl(url) } });
  }

  static error(): Response {
    return Object.assign(new Response(), { status: 0, type: 'error' });
  }

  get ok(): boolean {
    return this.status >= 200 && this.status <= 299;
  }

  clone(): Response {
    const { status, statusText, type, url, redirected, headers } = this;
    const copy = Object.assign(new Response(null, { headers }), { status, statusText, type, url, redirected });
    return shareBody(this, copy);
  }

  get [Symbol.toStringTag](): string {
    return 'Response';
  }

  [Symbol.for('nodejs.util.inspect.custom')](): object {
    const { status, statusText, ok, url, redirected, headers, bodyUsed } = this;
    return { status, statusText, ok, url, redirected, headers, bodyUsed };
  }
}
