/** The host's half of a snippet's `fetch`. Redirects are followed and secrets added here, out of the worker's sight. */
import { isUtf8 } from 'node:buffer';
import type { IncomingMessage } from 'node:http';
import type { BodyPart, Content, FetchReply } from '../../protocol/fetch-calls.js';
import type { Dialer } from './dialer.js';
import { checkRequest, type FetchRequest, redirected } from './fetch-request.js';
import { without } from './header-rules.js';
import { type Destination, HttpClient, type Started } from './http-client.js';
import type { Ledger } from './ledger.js';
import { failed, invalidRequest, NetworkError } from './network-error.js';
import { ResponseBody } from './response-body.js';
import type { Secrets } from './secrets.js';
import { Slots } from './slots.js';

const MAX_REDIRECTS = 20;
const REDIRECT_STATUSES = new Set([301, 302, 303, 307, 308]);
const METHODS_WITHOUT_BODY = new Set(['GET', 'HEAD', 'DELETE', 'OPTIONS']);
/** More wait for a turn and reuse the connections. A turn ends with the head, so unread bodies hold up nothing. */
const AWAITING_HEAD_AT_ONCE = 64;

/** One fetch, from its call until its body is read or it is cancelled. */
interface Exchange {
  /** The latest hop. */
  hop?: Started;
  body?: ResponseBody;
  reading?: boolean;
  cancelled?: boolean;
}

const sizeOf = (content: Content | null): number => (content === null ? 0 : Buffer.byteLength(content));

/** A copy. A Buffer is often a view of Node's shared pool, and a structured clone would carry all of that along. */
const ownBytes = (bytes: Buffer): Uint8Array => new Uint8Array(bytes);

export class SnippetFetch {
  readonly #dialer: Dialer;
  readonly #ledger: Ledger;
  readonly #secrets: Secrets;
  readonly #client: HttpClient;
  readonly #turns = new Slots(AWAITING_HEAD_AT_ONCE);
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
      if (call === 'read' && exchange?.body && !exchange.reading) return this.#read(id, exchange, exchange.body);
      if (call === 'cancel') return void this.#cancel(id);
    }
    throw invalidRequest('Malformed call');
  }

  close(): void {
    for (const id of this.#exchanges.keys()) this.#cancel(id);
  }

  async #fetch(id: number, untrustedRequest: unknown[]): Promise<FetchReply> {
    this.#ledger.countRequest();
    const first = checkRequest(untrustedRequest);
    const headChars = first.headers.reduce((sum, text) => sum + text.length, first.destination.url.href.length);
    const release = this.#ledger.hold(headChars + sizeOf(first.body));
    const exchange: Exchange = {};
    this.#exchanges.set(id, exchange);
    try {
      const [request, incoming] = await this.#turns.run(() => this.#follow(first, exchange));
      const { url, target } = request.destination;
      const body = new ResponseBody(incoming, target, this.#ledger);
      exchange.body = body;
      const bytes = body.take();
      if (body.done) this.#exchanges.delete(id);
      // A whole body is most often wanted as text, which is cheaper to make here than in the guest.
      const content = body.done && isUtf8(bytes) ? bytes.toString() : ownBytes(bytes);
      const { statusCode = 0, statusMessage = '', rawHeaders } = incoming;
      return [statusCode, statusMessage, rawHeaders, url.href, request !== first, content, body.done];
    } catch (error) {
      if (!exchange.cancelled) this.#cancel(id);
      throw failed(first.destination.target, error);
    } finally {
      // A server can answer without reading the upload, which then stays in memory until the request closes.
      const outgoing = exchange.hop?.outgoing;
      if (outgoing && !outgoing.closed) outgoing.once('close', release);
      else release();
    }
  }

  /** The last request of a chain of redirects, and its response. Each hop goes through the dialer's checks. */
  async #follow(first: FetchRequest, exchange: Exchange): Promise<[FetchRequest, IncomingMessage]> {
    for (let request = first, hops = 0; ; hops++) {
      this.#ledger.check();
      if (exchange.cancelled) throw new NetworkError('ECANCELED', 'The request was cancelled');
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
    const headers = [...without(request.headers, secrets), ...[...secrets].flat()];
    const size = sizeOf(body);
    if (size > 0 || !METHODS_WITHOUT_BODY.has(method)) headers.push('content-length', `${size}`);
    this.#ledger.countBytes(size);

    exchange.hop = this.#client.start(destination, method, headers);
    // Text would be joined to the head, and turn its Latin-1 into UTF-8.
    exchange.hop.outgoing.end(typeof body === 'string' ? Buffer.from(body) : body);
    return exchange.hop.response;
  }

  #secretsFor(hop: Destination, first: Destination): Map<string, string> {
    try {
      return this.#secrets.for(hop, first);
    } catch (error) {
      this.#dialer.listRefusal(hop.target, error as NetworkError);
      throw error;
    }
  }

  async #read(id: number, exchange: Exchange, body: ResponseBody): Promise<BodyPart> {
    exchange.reading = true;
    try {
      const bytes = await body.read();
      if (body.done) this.#exchanges.delete(id);
      return [ownBytes(bytes), body.done];
    } catch (error) {
      if (!exchange.cancelled) this.#cancel(id);
      throw error;
    } finally {
      exchange.reading = false;
    }
  }

  #cancel(id: number): void {
    const exchange = this.#exchanges.get(id);
    if (!exchange) return;
    this.#exchanges.delete(id);
    exchange.cancelled = true;
    exchange.body?.cancel();
    exchange.hop?.cancel();
  }
}
