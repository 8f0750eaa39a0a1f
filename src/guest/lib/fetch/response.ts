/** The Fetch standard's `Response`. */
import { dictionary, nameInterface } from '../shared/interface.js';
import { Headers, type HeadersInit } from './headers.js';
import { HEADERS, Message, setBody, shareBody } from './message.js';
import { Payload } from './payload.js';
import { absoluteUrl } from './platform.js';

interface ResponseInit {
  status?: unknown;
  statusText?: unknown;
  headers?: HeadersInit;
}

interface Head {
  status: number;
  statusText: string;
  type: string;
  url: string;
  redirected: boolean;
}

export const hasNoBody = (status: number): boolean => status === 204 || status === 205 || status === 304;

/** A response with no body yet, and with a head that the constructor need not accept. */
export let responseWith: (head: Partial<Head>, headers: Headers | string[]) => Response;

export class Response extends Message {
  readonly #head: Head;

  static {
    responseWith = (head, headers) => {
      const response = new Response();
      Object.assign(response.#head, head);
      response[HEADERS] = headers;
      return response;
    };
    nameInterface(Response, 'Response', [
      'status',
      'statusText',
      'headers',
      'bodyUsed',
      'ok',
      'redirected',
      'type',
      'url',
    ]);
  }

  constructor(body?: unknown, options?: ResponseInit | null) {
    super();
    const init = dictionary(options, 'init');
    const status = Math.trunc(Number(init.status ?? 200));
    if (!(status >= 200 && status <= 599)) throw new RangeError('"status" must be from 200 to 599');
    const statusText = `${init.statusText ?? ''}`;
    if (/[^\t -~\x80-\xff]/.test(statusText)) throw new TypeError('"statusText" must be one line of Latin-1 text');
    this.#head = { status, statusText, type: 'default', url: '', redirected: false };
    if (init.headers !== undefined) this[HEADERS] = new Headers(init.headers);
    const given = Payload.of(body);
    if (given[0] && hasNoBody(status)) throw new TypeError(`A response with status ${status} cannot have a body`);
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
    return responseWith({ status }, ['location', absoluteUrl(url)]);
  }

  static error(): Response {
    return responseWith({ status: 0, type: 'error' }, []);
  }

  get status(): number {
    return this.#head.status;
  }

  get statusText(): string {
    return this.#head.statusText;
  }

  get type(): string {
    return this.#head.type;
  }

  get url(): string {
    return this.#head.url;
  }

  get redirected(): boolean {
    return this.#head.redirected;
  }

  get ok(): boolean {
    return this.status >= 200 && this.status <= 299;
  }

  clone(): Response {
    return shareBody(this, responseWith(this.#head, new Headers(this.headers)));
  }
}
