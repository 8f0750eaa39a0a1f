/** HTTP/1.1 over a run's connections, which it reuses within the run and shares with no other. */
import type { ClientRequest, ClientRequestArgs, IncomingMessage } from 'node:http';
import type { Duplex } from 'node:stream';
import type { Dialer } from './dialer.js';
import type { RawHeaders } from './header-rules.js';
import { type Target, targetOfUrl } from './hosts.js';
import type { Ledger } from './ledger.js';
import { failed, invalidRequest, type NetworkError } from './network-error.js';
import { http } from './node-http.js';
import { SlicedSocket } from './sliced-socket.js';

export interface Destination {
  url: URL;
  target: Target;
  secure: boolean;
}

export interface Started {
  /** The caller counts and writes the body, and ends it. */
  outgoing: ClientRequest;
  /** Rejects with a NetworkError. */
  response: Promise<IncomingMessage>;
  /** Ends the exchange at once. `outgoing.destroy()` alone would say nothing until the connection was made. */
  cancel(): void;
}

const MAX_URL_CHARS = 64 * 1024;
/** Below the 5 s after which common servers drop an idle connection, so that few requests race with that. */
const IDLE_MS = 4000;
const IDEMPOTENT = new Set(['GET', 'HEAD', 'OPTIONS', 'PUT', 'DELETE']);
const DROPPED = new Set(['ECONNRESET', 'EPIPE']);

export function destinationOf(untrustedUrl: string, base?: URL): Destination {
  const invalid = (why: string): Error => invalidRequest(`${why}: ${JSON.stringify(untrustedUrl.slice(0, 200))}`);
  if (untrustedUrl.length > MAX_URL_CHARS) throw invalid(`The URL is longer than ${MAX_URL_CHARS} characters`);
  const url = URL.parse(untrustedUrl, base?.href);
  if (!url) throw invalid('Not an absolute URL');
  const secure = url.protocol === 'https:';
  if (!secure && url.protocol !== 'http:') throw invalid('Only http: and https: URLs can be fetched');
  const target = targetOfUrl(url);
  if (!target) throw invalid('The URL has no valid host and port');
  return { url, target, secure };
}

/**
 * Whether a request failed only because the server had dropped the idle connection, and is of a kind that may be sent
 * again (RFC 9110 section 9.2.2). Each such failure uses up a connection, so repeats are bounded.
 */
export const mayRepeat = ({ reusedSocket, method }: ClientRequest, error: unknown): boolean =>
  reusedSocket && IDEMPOTENT.has(method) && DROPPED.has((error as NetworkError).code);

/** Node's pool of idle connections, with the dialer as its only source of new ones. */
class Pool extends http.Agent {
  readonly #connect: (target: Target) => Promise<Duplex>;

  constructor(connect: (target: Target) => Promise<Duplex>) {
    super({ keepAlive: true, timeout: IDLE_MS });
    this.#connect = connect;
  }

  override createConnection(
    options: ClientRequestArgs,
    done?: (error: Error | null, socket: Duplex) => void,
  ): undefined {
    const target = { host: options.host as string, port: options.port as number };
    this.#connect(target).then((socket) => done?.(null, socket), done as (error: Error) => void);
  }
}

export class HttpClient {
  readonly #ledger: Ledger;
  readonly #plain: Pool;
  readonly #secure: Pool;

  constructor(dialer: Dialer, ledger: Ledger) {
    this.#ledger = ledger;
    const pool = (secure: boolean): Pool =>
      new Pool(async (target) => new SlicedSocket(await dialer.connect(target, secure), ledger.slicer));
    this.#plain = pool(false);
    this.#secure = pool(true);
  }

  start({ url, target, secure }: Destination, method: string, headers: RawHeaders): Started {
    const path = url.pathname + url.search;
    const sent = ['Host', url.host, ...headers];
    this.#ledger.countBytes(sent.reduce((sum, text) => sum + text.length + 2, method.length + path.length));
    this.#ledger.check();

    const outgoing = http.request({
      agent: secure ? this.#secure : this.#plain,
      host: target.host,
      port: target.port,
      method,
      path,
      headers: sent,
      insecureHTTPParser: false,
    });
    let fail: (error?: unknown) => void;
    const response = new Promise<IncomingMessage>((resolve, reject) => {
      fail = (error = {}) => reject(failed(target, error));
      // A reply of 101 closes the request with neither a response nor an error.
      outgoing.on('error', fail).on('close', fail);
      outgoing.on('response', (incoming) => {
        outgoing.off('close', fail);
        resolve(incoming);
      });
    });
    const cancel = (): void => {
      outgoing.destroy();
      fail({ code: 'ECANCELED' });
    };
    return { outgoing, response, cancel };
  }
}
