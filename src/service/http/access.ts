/** Who may ask: the API key, and the headers that give away a web page of another origin. */
import { hash } from 'node:crypto';
import type { IncomingHttpHeaders } from 'node:http';
import { BlockList, isIP } from 'node:net';
import type { Config } from '../config.js';
import { Refusal } from '../refusal.js';

const LOOPBACK = new BlockList();
LOOPBACK.addSubnet('127.0.0.0', 8);
LOOPBACK.addAddress('::1', 'ipv6');

export function isLoopback(host: string): boolean {
  const family = isIP(host);
  return family ? LOOPBACK.check(host, family === 4 ? 'ipv4' : 'ipv6') : host.toLowerCase() === 'localhost';
}

/** Keys are looked up by digest, so that the time taken says nothing about them. */
const digest = (key: string): string => hash('sha256', key);

export class Access {
  readonly #tenants = new Map<string, string>();
  /** The last Host header that passed. Nearly every request has the same one. */
  #goodHost = 'localhost';

  constructor(keys: Config['keys']) {
    for (const [tenant, own] of Object.entries(keys)) {
      for (const key of [own.key].flat()) this.#tenants.set(digest(key), tenant);
    }
  }

  get hasKeys(): boolean {
    return this.#tenants.size > 0;
  }

  checkOrigin({ host = '', origin }: IncomingHttpHeaders): void {
    // A page whose own name was pointed at loopback has a matching Origin. Only a key or its Host stops it.
    if (!this.hasKeys && host !== this.#goodHost) {
      if (!isLoopback(host.replace(/:\d+$/, '').replace(/^\[(.*)\]$/, '$1'))) {
        throw new Refusal('GLOVEBOX_FORBIDDEN', 'Without API keys, the Host header must name a loopback address');
      }
      this.#goodHost = host;
    }
    if (origin !== undefined && origin !== `http://${host}` && origin !== `https://${host}`) {
      throw new Refusal('GLOVEBOX_FORBIDDEN', 'Requests from web pages of another origin are refused');
    }
  }

  /** Undefined where the service has no keys. Piston's clients send the key with no `Bearer`, and Judge0's in a header of its own. */
  tenant({ authorization = '', 'x-auth-token': token }: IncomingHttpHeaders): string | undefined {
    if (!this.hasKeys) return undefined;
    const tenant = this.#tenants.get(digest((token as string | undefined) || authorization.replace(/^Bearer +/i, '')));
    if (tenant !== undefined) return tenant;
    throw new Refusal('GLOVEBOX_UNAUTHORIZED', 'Send a valid API key as "Authorization: Bearer KEY"');
  }
}
