/** Hosts and host patterns, each brought to its one spelling before anything is compared or dialled. */
import { isIP, isIPv6 } from 'node:net';

/** Where a guest wants to go. `host` comes from `canonicalHost`. */
export interface Target {
  host: string;
  port: number;
}

/** An entry of `network.allow`, or a key of `network.headers`. With no `port` it covers every port. */
export type Pattern = { port: number | undefined } & (
  | { kind: 'any' }
  | { kind: 'name' | 'subdomains'; host: string }
  | { kind: 'addresses'; host: string; prefixBits: number }
);

const DNS_NAME = /^(?=.{1,253}$)[a-z0-9_-]{1,63}(\.[a-z0-9_-]{1,63})*$/;
const MAPPED_IPV4 = /^::ffff:([0-9a-f]{1,4}):([0-9a-f]{1,4})$/;
const MAX_HOST_CHARS = 1024;

/**
 * A lower-case ASCII name with no final dot, a dotted-decimal IPv4 address or a compressed IPv6 address with no
 * brackets; undefined if the text is none of these. The URL parser reads every numeric form that a resolver would
 * (`2130706433`, `0x7f.1`, `0177.0.0.1`), so none of them can pass for a name.
 */
export function canonicalHost(untrustedHost: string): string | undefined {
  if (untrustedHost.length > MAX_HOST_CHARS) return undefined;
  const spelled = isIPv6(untrustedHost) ? `[${untrustedHost}]` : untrustedHost;
  // The parser would drop or split at these, and so see another host than the guest named.
  if (!/^(\[[0-9a-f:.]+\]|[^\s\p{Cc}/\\?#@:]+)$/iu.test(spelled)) return undefined;
  const hostname = URL.parse(`http://${spelled}`)?.hostname;
  return hostname === undefined ? undefined : fromUrlHostname(hostname);
}

function fromUrlHostname(hostname: string): string | undefined {
  if (hostname.startsWith('[')) return unmapped(hostname.slice(1, -1));
  const name = hostname.replace(/\.$/, '');
  return DNS_NAME.test(name) ? name : undefined;
}

/** A socket that dials `::ffff:a.b.c.d` reaches `a.b.c.d`. */
function unmapped(ipv6: string): string {
  const groups = MAPPED_IPV4.exec(ipv6)?.slice(1);
  if (!groups) return ipv6;
  return groups
    .map((group) => Number.parseInt(group, 16))
    .flatMap((pair) => [pair >> 8, pair & 255])
    .join('.');
}

const isPort = (port: number): boolean => port >= 1 && port <= 65535;

const target = (host: string | undefined, port: number): Target | undefined =>
  host !== undefined && isPort(port) ? { host, port } : undefined;

export const targetOf = (untrustedHost: string, port: number): Target | undefined =>
  target(canonicalHost(untrustedHost), port);

/** For an http: or https: URL, whose host the parser has already read. */
export const targetOfUrl = ({ hostname, port, protocol }: URL): Target | undefined =>
  target(fromUrlHostname(hostname), Number(port || (protocol === 'https:' ? 443 : 80)));

export const showTarget = ({ host, port }: Target): string =>
  host.includes(':') ? `[${host}]:${port}` : `${host}:${port}`;

/** Whether `host` is `domain` or a name below it. */
export const isWithin = (host: string, domain: string): boolean => host === domain || host.endsWith(`.${domain}`);

export function parsePattern(text: string): Pattern | undefined {
  const bare = /^([0-9a-f:.]+)(?:\/(\d{1,3}))?$/i.exec(text);
  const parts =
    bare && isIPv6(bare[1] as string) ? bare : /^(\[.+\]|[^:/]+)(?:\/(\d{1,3}))?(?::(\d{1,5}))?$/.exec(text);
  if (!parts) return undefined;
  const [, written = '', bits, portText] = parts;
  const port = portText === undefined ? undefined : Number(portText);
  if (port !== undefined && !isPort(port)) return undefined;
  if (written === '*' && bits === undefined) return { kind: 'any', port };

  const wildcard = written.startsWith('*.');
  const host = canonicalHost(wildcard ? written.slice(2) : written);
  if (host === undefined) return undefined;
  const family = isIP(host);
  if (!family) return bits === undefined ? { kind: wildcard ? 'subdomains' : 'name', host, port } : undefined;

  // `010.0.0.1` is 8.0.0.1, which its author is unlikely to mean.
  if (wildcard || (family === 4 && host !== written)) return undefined;
  const allBits = family === 4 ? 32 : 128;
  const prefixBits = Number(bits ?? allBits);
  return prefixBits <= allBits ? { kind: 'addresses', host, prefixBits, port } : undefined;
}

/** A key of `network.headers`: one host or the subdomains of one, after an optional scheme. */
export function parseSecretKey(key: string): { pattern: Pattern; scheme: string | undefined } | undefined {
  const [, scheme, rest = ''] = /^(?:(https?:)\/\/)?([^/]*)$/.exec(key) ?? [];
  const pattern = parsePattern(rest);
  return pattern && pattern.kind !== 'any' ? { pattern, scheme } : undefined;
}
