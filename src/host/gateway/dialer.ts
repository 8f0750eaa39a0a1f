/** The one place where a run's connections are made: counted, checked, dialled and metered, in that order. */
import { once } from 'node:events';
import { isIP, type Socket } from 'node:net';
import type { Target } from './hosts.js';
import type { Ledger } from './ledger.js';
import { failed, type NetworkError, refused } from './network-error.js';
import type { Policy } from './policy.js';

/** A way out: direct, or through Tor. A run has one, with no other to fall back on. */
export type Route = (target: Target) => Promise<Socket>;

export class Dialer {
  readonly #policy: Policy;
  readonly #ledger: Ledger;
  readonly #route: Route;

  constructor(policy: Policy, ledger: Ledger, route: Route) {
    this.#policy = policy;
    this.#ledger = ledger;
    this.#route = route;
  }

  /** Rejects with a NetworkError. With `secure`, the socket speaks TLS to a server whose certificate is verified. */
  async connect(target: Target, secure: boolean): Promise<Socket> {
    const connection = this.#ledger.countConnection(target);
    // What the list shows if the run ends first.
    connection.error = 'The run ended before the connection was made';
    try {
      const refusal = this.#policy.refusal(target);
      if (refusal) throw refused(target, refusal);
      const plain = await this.#route(target);
      const socket = secure ? await this.#ledger.pace.run(() => this.#startTls(plain, target.host)) : plain;
      this.#ledger.check();
      delete connection.error;
      socket.once('error', (error) => {
        connection.error ??= failed(target, error).message;
      });
      this.#ledger.meter(socket, connection);
      return socket;
    } catch (cause) {
      const error = failed(target, cause);
      connection.error = error.message;
      throw error;
    }
  }

  /** Lists a refusal that was decided before any connection was asked for. */
  listRefusal(target: Target, error: NetworkError): void {
    this.#ledger.countConnection(target).error = error.message;
  }

  /** No session is resumed: a ticket would let a server link one run to another. */
  async #startTls(plain: Socket, host: string): Promise<Socket> {
    this.#ledger.check();
    if (plain.destroyed) throw plain.errored ?? new Error('The connection was closed');
    // Only snippets need it, and loading it with the rest would lengthen the host's pause.
    const socket = process.getBuiltinModule('node:tls').connect({
      socket: plain,
      host,
      servername: isIP(host) ? undefined : host,
      // Stated, so that NODE_TLS_REJECT_UNAUTHORIZED in the host's environment does not turn it off.
      rejectUnauthorized: true,
      ALPNProtocols: ['http/1.1'],
    });
    await once(this.#ledger.own(socket), 'secureConnect');
    return socket;
  }
}
