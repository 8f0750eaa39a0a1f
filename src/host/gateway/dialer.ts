/** The one place where a run's connections are made: counted, checked, dialled and metered, in that order. */
import type { Socket } from 'node:net';
import type { AllowList } from './allow-list.js';
import type { Target } from './hosts.js';
import type { Ledger } from './ledger.js';
import { failed, type NetworkError, refused } from './network-error.js';
import { startTls } from './tls.js';

/** A way out: direct, through an HTTP proxy, or through Tor. A run has one, with no other to fall back on. */
export type Route = (target: Target) => Promise<Socket>;

export class Dialer {
  readonly #allowList: AllowList;
  readonly #ledger: Ledger;
  readonly #route: Route;

  constructor(allowList: AllowList, ledger: Ledger, route: Route) {
    this.#allowList = allowList;
    this.#ledger = ledger;
    this.#route = route;
  }

  /** Rejects with a NetworkError. With `secure`, the socket speaks TLS to a server whose certificate is verified. */
  async connect(target: Target, secure: boolean): Promise<Socket> {
    const connection = this.#ledger.countConnection(target);
    // What the list shows if the run ends first.
    connection.error = 'The run ended before the connection was made';
    try {
      const refusal = this.#allowList.refusal(target);
      if (refusal) throw refused(target, refusal);
      const plain = await this.#route(target);
      const socket = secure ? await this.#ledger.slicer.run(() => startTls(this.#ledger, plain, target.host)) : plain;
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
}
