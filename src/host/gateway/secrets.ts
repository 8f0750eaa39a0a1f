/** Which of `network.headers` go with a request. */
import { isIP } from 'node:net';
import type { NetworkOptions } from '../../protocol/types.js';
import { isPublic, matches } from './allow-list.js';
import { isWithin, type Pattern, parseSecretKey } from './hosts.js';
import type { Destination } from './http-client.js';
import { refused } from './network-error.js';

interface Entry {
  pattern: Pattern;
  scheme: string | undefined;
  headers: [name: string, value: string][];
}

/** Whether plain HTTP to this host stays off the public internet, or is encrypted by Tor. */
const isSheltered = (host: string): boolean =>
  isIP(host) ? !isPublic(host) : isWithin(host, 'localhost') || isWithin(host, 'onion');

const specificity = ({ pattern }: Entry): number =>
  (pattern.kind === 'any' ? 0 : pattern.host.length * 2) + (pattern.port === undefined ? 0 : 1);

export class Secrets {
  readonly #entries: Entry[];

  /** `byHost` has passed the option checks. */
  constructor(byHost: NetworkOptions['headers'] = {}) {
    this.#entries = Object.entries(byHost)
      .map(([key, headers]) => ({
        ...(parseSecretKey(key) as Omit<Entry, 'headers'>),
        headers: Object.entries(headers),
      }))
      .sort((a, b) => specificity(a) - specificity(b));
  }

  /**
   * Lower-case name → value, for one hop of a fetch that began at `first`. What went to the first origin goes to no
   * other, even one that the same key covers. Throws rather than send a secret in the clear, which the guest could
   * otherwise bring about by writing `http:`.
   */
  for(hop: Destination, first: Destination): Map<string, string> {
    if (this.#entries.length === 0) return new Map();
    const covering = ({ target }: Destination): Entry[] =>
      this.#entries.filter(({ pattern }) => matches(pattern, target));
    const spent = hop === first || hop.url.origin === first.url.origin ? [] : covering(first);
    const entries = covering(hop).filter((entry) => !spent.includes(entry));

    const sendable = entries.filter(
      ({ scheme }) => hop.secure || (scheme ? scheme === 'http:' : isSheltered(hop.target.host)),
    );
    if (sendable.length === 0 && entries.length > 0) {
      throw refused(hop.target, 'network.headers has headers for it, and they are sent only over https');
    }
    return new Map(
      sendable.flatMap(({ headers }) => headers.map(([name, value]) => [name.toLowerCase(), value.trim()])),
    );
  }
}
