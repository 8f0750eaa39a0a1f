/** One run's share of the gateway. Nothing in it is shared with another run: no connection, cache or circuit. */
import type { Socket } from 'node:net';
import type { NetworkOptions } from '../../protocol/types.js';
import type { Traffic } from '../result.js';
import { AllowList } from './allow-list.js';
import { Dialer, type Route } from './dialer.js';
import { addressCheck, directRoute, type Resolver } from './direct.js';
import type { Target } from './hosts.js';
import { Ledger } from './ledger.js';
import { programProxy } from './program-proxy.js';
import { proxyEnvironment } from './program-setup.js';
import { Secrets } from './secrets.js';
import { SnippetFetch } from './snippet-fetch.js';
import { torRoute } from './tor.js';
import { proxyRoute, type UpstreamProxy } from './upstream-proxy.js';

/** How a sandbox's connections leave the host. At most one of `tor` and `proxy` is set. */
export interface Uplink {
  tor: Target | undefined;
  proxy: UpstreamProxy | undefined;
  resolve: Resolver;
}

function routeOf({ tor, proxy, resolve }: Uplink, allowList: AllowList, ledger: Ledger): Route {
  if (tor) return torRoute(tor, ledger);
  const check = addressCheck(allowList, ledger, resolve);
  const direct = directRoute(ledger, check);
  return proxy ? proxyRoute(proxy, allowList, ledger, check, direct) : direct;
}

export class RunNetwork {
  readonly #ledger: Ledger;
  readonly #dialer: Dialer;
  readonly #secrets: Secrets;
  readonly #torEnabled: boolean;
  readonly #onClose: () => void;
  #proxy: ((program: Socket) => void) | undefined;
  #fetch: SnippetFetch | undefined;
  #closed = false;

  constructor(options: NetworkOptions, uplink: Uplink, onClose: () => void) {
    this.#torEnabled = uplink.tor !== undefined;
    const allowList = new AllowList(options.allow, this.#torEnabled);
    const ledger = new Ledger(options);
    this.#ledger = ledger;
    this.#dialer = new Dialer(allowList, ledger, routeOf(uplink, allowList, ledger));
    this.#secrets = new Secrets(options.headers);
    this.#onClose = onClose;
  }

  /** What the run has done so far. Read it when the run has ended. */
  get traffic(): Traffic {
    return { torEnabled: this.#torEnabled, connections: this.#ledger.connections };
  }

  /** Serves a TCP connection that a program made to its proxy port: HTTP proxy (CONNECT and plain) or SOCKS5. */
  accept(socket: Socket): void {
    if (this.#closed) return void socket.destroy();
    this.#proxy ??= programProxy(this.#dialer, this.#ledger);
    this.#proxy(socket);
  }

  /** The variables that lead a program to its proxy port. */
  environment(port: number): Record<string, string> {
    return proxyEnvironment(port);
  }

  /** Does what a snippet's `fetch` asks. A rejection is fit for the guest to see. */
  call(untrustedArgs: unknown[]): Promise<unknown> {
    this.#fetch ??= new SnippetFetch(this.#dialer, this.#ledger, this.#secrets);
    return this.#fetch.call(untrustedArgs);
  }

  /** Ends every connection, and refuses new ones. */
  close(): void {
    if (this.#closed) return;
    this.#closed = true;
    this.#ledger.close();
    this.#fetch?.close();
    this.#onClose();
  }
}
