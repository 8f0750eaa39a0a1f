/** The Fetch standard's `Request`. It keeps the options that only a browser acts on, such as `mode`, and ignores them. */
import type { RedirectMode } from '../../../protocol/fetch-calls.js';
import { isToken } from '../../../protocol/http-syntax.js';
import type { AbortSignal } from '../abort.js';
import { dictionary, nameInterface } from '../shared/interface.js';
import { platform } from '../shared/platform.js';
import { Headers, type HeadersInit } from './headers.js';
import { HEADERS, Message, PAYLOAD, setBody, shareBody } from './message.js';
import { Payload } from './payload.js';
import { absoluteUrl } from './platform.js';

export interface RequestInit extends Record<string, unknown> {
  headers?: HeadersInit;
  signal?: AbortSignal | null;
}

/** Each option that has a list of values. The first is its default. */
const CHOICES = Object.entries({
  redirect: ['follow', 'manual', 'error'],
  mode: ['cors', 'no-cors', 'same-origin'],
  credentials: ['same-origin', 'omit', 'include'],
  cache: ['default', 'no-store', 'reload', 'no-cache', 'force-cache', 'only-if-cached'],
  duplex: ['half'],
});

const DEFAULTS = {
  ...Object.fromEntries(CHOICES.map(([name, values]) => [name, values[0]])),
  method: 'GET',
  integrity: '',
  referrer: 'about:client',
  referrerPolicy: '',
  keepalive: false,
  destination: '',
  isReloadNavigation: false,
  isHistoryNavigation: false,
};

/** The URL and the signal are as they were given, which spares a plain `fetch` from loading their libraries. */
interface Settings extends Record<string, unknown> {
  url: string;
  signal?: AbortSignal | null;
  method: string;
  redirect: RedirectMode;
  integrity: string;
}

export let settingsOf: (request: Request) => Settings;

/** With this as a third argument the URL is left unread, for `fetch`: the gateway reads it anyway. */
export const UNREAD_URL = Symbol();

function methodOf(given: unknown): string {
  const method = `${given}`;
  if (!isToken(method)) throw new TypeError(`${JSON.stringify(method)} is not a valid HTTP method`);
  return /^(DELETE|GET|HEAD|OPTIONS|POST|PUT)$/i.test(method) ? method.toUpperCase() : method;
}

function checkedUrl(input: unknown): string {
  const href = absoluteUrl(input);
  if (/^[^/]*\/\/[^/]*@/.test(href)) throw new TypeError('A URL cannot hold credentials: use an Authorization header');
  return href;
}

function applyOptions(settings: Settings, init: RequestInit): void {
  for (const [name, values] of CHOICES) {
    if (init[name] === undefined) continue;
    if (!values.includes(`${init[name]}`)) throw new TypeError(`"${name}" must be one of ${values.join(', ')}`);
    settings[name] = `${init[name]}`;
  }
  for (const name of ['integrity', 'referrer', 'referrerPolicy'])
    if (init[name] !== undefined) settings[name] = `${init[name]}`;
  if (init.keepalive !== undefined) settings.keepalive = !!init.keepalive;
  if (init.method !== undefined) settings.method = methodOf(init.method);
  if (init.signal && typeof init.signal.addEventListener !== 'function')
    throw new TypeError('"signal" must be an AbortSignal');
  if (init.signal !== undefined) settings.signal = init.signal;
}

export class Request extends Message {
  readonly #settings: Settings;

  static {
    settingsOf = (request) => request.#settings;
    nameInterface(Request, 'Request', ['method', 'url', 'headers', 'redirect']);
    for (const name of [...Object.keys(DEFAULTS), 'url']) {
      const get = function (this: Request): unknown {
        return this.#settings[name];
      };
      Object.defineProperty(Request.prototype, name, { get, enumerable: true, configurable: true });
    }
  }

  constructor(input: unknown, options?: RequestInit | null, key?: symbol) {
    super();
    const init = dictionary(options, 'init');
    const base = input instanceof Request ? input : undefined;
    const url = base ? base.#settings.url : key === UNREAD_URL ? `${input}` : checkedUrl(input);
    this.#settings = { ...(base ? base.#settings : DEFAULTS), url } as Settings;
    applyOptions(this.#settings, init);
    const headers = init.headers ?? base?.headers;
    if (headers !== undefined) this[HEADERS] = new Headers(headers);

    const own = Payload.of(init.body);
    const { method } = this.#settings;
    if ((own[0] || base?.[PAYLOAD]) && (method === 'GET' || method === 'HEAD')) {
      throw new TypeError(`A ${method} request cannot have a body`);
    }
    setBody(this, own[0] ? own : [base?.[PAYLOAD]?.transfer() ?? null]);
  }

  get signal(): AbortSignal {
    this.#settings.signal ??= new platform.AbortController().signal;
    return this.#settings.signal;
  }

  clone(): Request {
    return shareBody(this, new Request(this.#settings.url, { ...this.#settings, headers: this.headers }, UNREAD_URL));
  }
}
