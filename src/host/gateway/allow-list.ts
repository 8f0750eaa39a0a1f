/** Who may be reached. Pure: it resolves nothing and dials nothing. */
import { isIP } from 'node:net';
import ipaddr from 'ipaddr.js';
import { canonicalHost, isWithin, type Pattern, parsePattern, type Target } from './hosts.js';

/** IANA hands out public IPv6 addresses from this block alone. */
const GLOBAL_IPV6 = ipaddr.parseCIDR('2000::/3');
/** Azure's metadata and DNS service, which lies outside every reserved block. */
const AZURE_PLATFORM = '168.63.129.16';

/** Whether a canonical address is on the public internet. */
export function isPublic(address: string): boolean {
  const parsed = ipaddr.parse(address);
  if (parsed.range() !== 'unicast') return false;
  return parsed.kind() === 'ipv4' ? address !== AZURE_PLATFORM : parsed.match(GLOBAL_IPV6);
}

export function matches(pattern: Pattern, { host, port }: Target): boolean {
  if (pattern.port !== undefined && pattern.port !== port) return false;
  switch (pattern.kind) {
    case 'any':
      return true;
    case 'name':
      return host === pattern.host;
    case 'subdomains':
      return host.endsWith(`.${pattern.host}`);
    case 'addresses':
      return (
        isIP(host) === isIP(pattern.host) && ipaddr.parse(host).match(ipaddr.parse(pattern.host), pattern.prefixBits)
      );
  }
}

const NOT_PUBLIC = 'is not on the public internet, and network.allow does not list';

export class AllowList {
  /** The entries that are `*`, with or without a port. */
  readonly #anyHost: Pattern[];
  readonly #listed: Pattern[];
  readonly #throughTor: boolean;

  /** `allow` has passed the option checks. Left out, it means everywhere through Tor and nowhere without. */
  constructor(allow: string[] | undefined, throughTor: boolean) {
    const patterns = (allow ?? (throughTor ? ['*'] : [])).map((entry) => parsePattern(entry) as Pattern);
    this.#anyHost = patterns.filter(({ kind }) => kind === 'any');
    this.#listed = patterns.filter(({ kind }) => kind !== 'any');
    this.#throughTor = throughTor;
  }

  /** Why the guest may not ask for this target, if it may not. It comes before DNS: a query is a message too. */
  refusal(target: Target): string | undefined {
    const { host } = target;
    // RFC 7686: such a name must not reach DNS.
    if (isWithin(host, 'onion') && !this.#throughTor) return 'onion services need the tor option';
    if (this.lists(target)) return undefined;
    if (!this.#anyHost.some((pattern) => matches(pattern, target))) return 'network.allow does not list it';
    const special = isIP(host) ? !isPublic(host) : isWithin(host, 'localhost');
    return special ? `it ${NOT_PUBLIC} it` : undefined;
  }

  /**
   * Whether a target that has no refusal may be dialled at this address. Whoever owns a name chooses what it resolves
   * to, so listing a name opens no special address, except that `localhost` opens loopback.
   * `own` holds this machine's addresses, which `*` does not cover: the way to them passes no outside firewall.
   */
  mayDial(target: Target, resolved: string, own: ReadonlySet<string>): boolean {
    const address = canonicalHost(resolved);
    if (address === undefined || !isIP(address)) return false;
    if (this.lists({ host: address, port: target.port })) return true;
    if (isWithin(target.host, 'localhost')) return ipaddr.parse(address).range() === 'loopback';
    return isPublic(address) && (!own.has(address) || this.lists(target));
  }

  /** Whether an entry other than `*` covers the target. */
  lists(target: Target): boolean {
    return this.#listed.some((pattern) => matches(pattern, target));
  }
}

/** The refusal when `mayDial` holds for none of a target's addresses. It does not tell the guest what they are. */
export const NO_ADDRESS_ALLOWED = `its address ${NOT_PUBLIC} that address`;
