/** The route through an HTTP proxy, for a host that has no other way out. Every connection is a CONNECT tunnel. */
import { connect, isIP, type Socket } from 'node:net';
import { unescape as percentDecode } from 'node:querystring';
import type { ProxyOptions } from '../../protocol/types.js';
import { type AllowList, matches } from './allow-list.js';
import type { Route } from './dialer.js';
import type { AddressCheck } from './direct.js';
import { isWithin, type Pattern, parsePattern, showTarget, type Target, targetOfUrl } from './hosts.js';
import type { Ledger } from './ledger.js';
import { NetworkError } from './network-error.js';
import { readBytes } from './read-bytes.js';
import { startTls } from './tls.js';

const MAX_HEAD_BYTES = 16 * 1024;

export interface UpstreamProxy {
  address: Target;
  isSecure: boolean;
  /** A line of the request's head, or nothing. */
  authorization: string;
  bypass: Pattern[];
  checksAddresses: boolean;
}

/** The option has passed its checks. */
export function upstreamProxy(option: ProxyOptions | string): UpstreamProxy {
  const { url: text, bypass = [], checksAddresses = false } = typeof option === 'string' ? { url: option } : option;
  const url = new URL(text);
  const credentials = percentDecode(`${url.username}:${url.password}`);
  return {
    address: targetOfUrl(url) as Target,
    isSecure: url.protocol === 'https:',
    authorization:
      credentials === ':' ? '' : `Proxy-Authorization: Basic ${Buffer.from(credentials).toString('base64')}\r\n`,
    bypass: bypass.map((entry) => parsePattern(entry) as Pattern),
    checksAddresses,
  };
}

/** A guest reads this, so it names neither the proxy nor its credentials. */
const notReached = (target: Target, why: string): NetworkError =>
  new NetworkError('GLOVEBOX_PROXY_FAILED', `Could not reach ${showTarget(target)} through the upstream proxy: ${why}`);

/** Reads no further than the head: what follows it is the server's. */
async function readStatus(socket: Socket): Promise<number> {
  const head: number[] = [];
  const isWhole = (): boolean =>
    head.at(-1) === 10 && (head.at(-2) === 10 || (head.at(-2) === 13 && head.at(-3) === 10));
  while (!isWhole() && head.length < MAX_HEAD_BYTES) head.push(...(await readBytes(socket, 1)));
  const status = /^HTTP\/1\.[01] (\d{3})\b/.exec(Buffer.from(head).toString('latin1'));
  if (!status || !isWhole()) throw new Error('The reply is not HTTP');
  return Number(status[1]);
}

async function tunnel(proxy: UpstreamProxy, ledger: Ledger, target: Target, host: string): Promise<Socket> {
  let socket: Socket | undefined;
  try {
    socket = await ledger.dial(() => connect({ ...proxy.address, noDelay: true }));
    if (proxy.isSecure) socket = await startTls(ledger, socket, proxy.address.host);
    const authority = showTarget({ host, port: target.port });
    socket.write(`CONNECT ${authority} HTTP/1.1\r\nHost: ${authority}\r\n${proxy.authorization}\r\n`);
    const status = await readStatus(socket);
    if (status < 200 || status > 299) throw notReached(target, `it answered ${status}`);
    return socket;
  } catch (error) {
    socket?.destroy();
    if (error instanceof NetworkError) throw error;
    throw notReached(target, (error as NodeJS.ErrnoException).code ?? 'it does not answer as an HTTP proxy does');
  }
}

/**
 * A name that the operator has listed goes to the proxy unresolved, since such a host often has no DNS. A name that only
 * `*` covers is the guest's choice, and could lead the proxy to its own private network. So that name is resolved and
 * checked here, and the proxy is asked for the address, unless the operator says that the proxy checks addresses itself.
 */
export function proxyRoute(
  proxy: UpstreamProxy,
  allowList: AllowList,
  ledger: Ledger,
  check: AddressCheck,
  direct: Route,
): Route {
  return async (target) => {
    const { host } = target;
    // To the proxy, loopback would mean the proxy's own machine.
    const isLocal = isWithin(host, 'localhost') || host === '::1' || (isIP(host) === 4 && host.startsWith('127.'));
    if (isLocal || proxy.bypass.some((pattern) => matches(pattern, target))) return direct(target);
    if (!isIP(host) && (proxy.checksAddresses || allowList.lists(target))) return tunnel(proxy, ledger, target, host);
    const addresses = await check(target);
    // The proxy's network is unknown, and IPv4 is the likelier to be there.
    const { address } = addresses.find(({ family }) => family === 4) ?? (addresses[0] as { address: string });
    return tunnel(proxy, ledger, target, address);
  };
}
