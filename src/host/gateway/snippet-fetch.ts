/** The host's half of a snippet's `fetch`. Redirects are followed and secrets added here, out of the worker's sight. */
import type { IncomingMessage } from 'node:http';
import type { BodyPart, Content, FetchReply } from '../../protocol/fetch-calls.js';
import type { Dialer } from './dialer.js';
import { checkRequest, type FetchRequest, redirected } from './fetch-request.js';
import { lengthHeader, without } from './header-rules.js';
import { type Destination, HttpClient, mayRepeat, type Started } from './http-client.js';
import type { Ledger } from './ledger.js';
import { failed, invalidRequest, NetworkError } from './network-error.js';
import { ResponseBody } from './response-body.js';
import type { Secrets } from './secrets.js';
import { Semaphore } from './semaphore.js';

const MAX_REDIRECTS = 20;
const REDIRECT_STATUSES = new Set([301, 302, 303, 307, 308]);
/**
 * How many requests may wait for a response's head at once. Later ones queue, and then reuse the connections. A place
 * is freed when the head arrives, so unread bodies hold up nothing.
 */
const AWAITING_HEAD_AT_ONCE = 64;

/** One fetch, from its call until its body is read or it is cancelled. */
interface Exchange {
  /** The latest hop. */
  hop?: Started;
  body?: ResponseBody;
  reading?: boolean;
  cancelled?: boolean;
}

const cancelled = (): Error => new NetworkError('ECANCELED', 'The request was cancelled');

const sizeOf = (content: Content | null): number => (content === null ? 0 : Buffer.byteLength(content));

export class SnippetFetch {
  readonly #dialer: Dialer;
  readonly #ledger: Ledger;
  readonly #secrets: Secrets;
  readonly #client: HttpClient;
  readonly #awaitingHead = new Semaphore(AWAITING_HEAD_AT_ONCE);
  readonly #exchanges = new Map<number, Exchange>();

  constructor(dialer: Dialer, ledger: Ledger, secrets: Secrets) {
    this.#dialer = dialer;
    this.#ledger = ledger;
    this.#secrets = secrets;
    this.#client = new HttpClient(dialer, ledger);
  }

  /** Takes a FetchCall, from a worker that may have been taken over. */
  async call([call, id, ...rest]: unknown[]): Promise<FetchReply | BodyPart | undefined> {
    if (typeof id === 'number') {
      const exchange = this.#exchanges.get(id);
      if (call === 'fetch' && !exchange) return this.#fetch(id, rest);
      if (call === 'read' && !exchange) throw invalidRequest('The body ended with the run that fetched it');
      if (call === 'read' && exchange?.body && !exchange.reading) {
        return this.#read(id, exchange, exchange.body, rest[0] === true);
      }
      if (call === 'cancel') return void (exchange && this.#cancel(id, exchange));
    }
    throw invalidRequest('Malformed call');
  }

  close(): void {
    for (const [id, exchange] of this.#exchanges) this.#cancel(id, exchange);
  }

  async #fetch(id: number, untrustedRequest: unknown[]): Promise<FetchReply> {
    this.#ledger.countRequest();
    const first = checkRequest(untrustedRequest);
    const headChars = first.headers.reduce((sum, text) => sum + text.length, first.destination.url.href.length);
    const reserved = headChars + sizeOf(first.body);
    this.#ledger.reserve(reserved);
    const exchange: Exchange = { reading: true };
    this.#exchanges.set(id, exchange);
    try {
      const [request, incoming] = await this.#awaitingHead.run(() => this.#follow(first, exchange));
      const { url, target } = request.destination;
      exchange.body = new ResponseBody(incoming, target, this.#ledger);
      // A cancel that came between the head and this line found no body to end.
      if (exchange.cancelled) throw cancelled();
      const whole = await exchange.body.whole();
      if (whole !== undefined) this.#finish(id, exchange);
      const { statusCode = 0, statusMessage = '', rawHeaders } = incoming;
      return [statusCode, statusMessage, rawHeaders, url.href, request !== first, whole ?? null];
    } catch (error) {
      this.#cancel(id, exchange);
      throw failed(first.destination.target, error);
    } finally {
      exchange.reading = false;
      // A server can answer without reading the upload, which then stays in memory until the request closes.
      const outgoing = exchange.hop?.outgoing;
      const release = (): void => this.#ledger.hold(-reserved);
      if (outgoing && !outgoing.closed) outgoing.once('close', release);
      else release();
    }
  }

  /** The last request of a chain of redirects, and its response. Each hop goes through the dialer's checks. */
  async #follow(first: FetchRequest, exchange: Exchange): Promise<[FetchRequest, IncomingMessage]> {
    for (let request = first, hops = 0; ; hops++) {
      this.#ledger.check();
      if (exchange.cancelled) throw cancelled();
      const incoming = await this.#send(request, first.destination, exchange);
      const status = incoming.statusCode as number;
      if (!REDIRECT_STATUSES.has(status) || request.redirect === 'manual') return [request, incoming];
      const { location } = incoming.headers;
      if (request.redirect === 'error') throw invalidRequest('The response is a redirect, and redirect is "error"');
      if (location === undefined) return [request, incoming];
      if (hops === MAX_REDIRECTS) throw invalidRequest(`More than ${MAX_REDIRECTS} redirects`);

      if (incoming.complete && exchange.hop?.outgoing.writableFinished) incoming.resume();
      else exchange.hop?.cancel();
      request = redirected(request, status, location);
      this.#ledger.countRequest();
    }
  }

  #send(request: FetchRequest, first: Destination, exchange: Exchange): Promise<IncomingMessage> {
    const { destination, method, body } = request;
    const secrets = this.#secretsFor(destination, first);
    const headers = without(request.headers, secrets);
    for (const secret of secrets) headers.push(...secret);
    const size = sizeOf(body);
    headers.push(...lengthHeader(method, size));
    this.#ledger.countBytes(size);

    exchange.hop = this.#client.start(destination, method, headers);
    // Text would be joined to the head, and turn its Latin-1 into UTF-8.
    exchange.hop.outgoing.end(typeof body === 'string' ? Buffer.from(body) : body);
    const { outgoing, response } = exchange.hop;
    return response.catch((error) => {
      if (exchange.cancelled || !mayRepeat(outgoing, error)) throw error;
      return this.#send(request, first, exchange);
    });
  }

  #secretsFor(hop: Destination, first: Destination): Map<string, string> {
    try {
      return this.#secrets.for(hop, first);
    } catch (error) {
      this.#dialer.listRefusal(hop.target, error as NetworkError);
      throw error;
    }
  }

  async #read(id: number, exchange: Exchange, body: ResponseBody, asText: boolean): Promise<BodyPart> {
    exchange.reading = true;
    try {
      const part = await body.read(asText);
      if (part === null) this.#finish(id, exchange);
      return part;
    } catch (error) {
      this.#cancel(id, exchange);
      throw error;
    } finally {
      exchange.reading = false;
    }
  }

  /** A worker may have cancelled the exchange, and given its id to another. */
  #finish(id: number, exchange: Exchange): void {
    if (!exchange.cancelled) this.#exchanges.delete(id);
  }

  #cancel(id: number, exchange: Exchange): void {
    this.#finish(id, exchange);
    exchange.cancelled = true;
    exchange.body?.cancel();
    exchange.hop?.cancel();
  }
}
