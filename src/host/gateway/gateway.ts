/** The only way out for a sandbox's guests. It is loaded on first use, so a sandbox with no network never pays for it. */
import { invalidOption, sandboxClosed } from '../../protocol/errors.js';
import type { NetworkOptions, ProxyOptions, SandboxOptions } from '../../protocol/types.js';
import { type Resolver, systemResolver } from './direct.js';
import type { Target } from './hosts.js';
import { RunNetwork, type Uplink } from './run-network.js';
import { checkSocksPort } from './tor.js';
import { upstreamProxy } from './upstream-proxy.js';

export class Gateway {
  readonly #torProxy: Target;
  readonly #uplink: Uplink;
  readonly #runs = new Set<RunNetwork>();
  /** Settles when runs may start. A failed handshake is forgotten, so the next run tries again. */
  #verified: Promise<void> | undefined;
  #closed = false;

  constructor(tor: SandboxOptions['tor'], proxy?: ProxyOptions | string, resolve: Resolver = systemResolver) {
    const given = typeof tor === 'object' ? tor : {};
    this.#torProxy = { host: given.host ?? '127.0.0.1', port: given.port ?? 9050 };
    this.#uplink = { tor: tor ? this.#torProxy : undefined, proxy: proxy ? upstreamProxy(proxy) : undefined, resolve };
    if (!tor || given.verify === false) this.#verified = Promise.resolve();
  }

  checkTor(): Promise<void> {
    return checkSocksPort(this.#torProxy);
  }

  /** The network of one run, which the caller closes when the run ends. */
  async open(network: NetworkOptions | undefined, kind: 'snippet' | 'program'): Promise<RunNetwork> {
    if (kind === 'program' && Object.keys(network?.headers ?? {}).length > 0) {
      throw invalidOption(
        'network.headers',
        "is for snippets: a program's TLS is opaque to the gateway, so it cannot add headers. " +
          'Give this run a network option without them.',
      );
    }
    this.#verified ??= this.checkTor().catch((error) => {
      this.#verified = undefined;
      throw error;
    });
    await this.#verified;
    if (this.#closed) throw sandboxClosed();

    const run: RunNetwork = new RunNetwork(network ?? {}, this.#uplink, () => this.#runs.delete(run));
    this.#runs.add(run);
    return run;
  }

  close(): void {
    this.#closed = true;
    for (const run of this.#runs) run.close();
  }
}
