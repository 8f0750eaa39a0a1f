/** The route through Tor's SOCKS5 port. Nothing here resolves a guest's name or dials a guest's address. */
import { connect, isIP, type Socket } from 'node:net';
import ipaddr from 'ipaddr.js';
import { GloveboxError } from '../../protocol/errors.js';
import type { Route } from './dialer.js';
import { showTarget, type Target } from './hosts.js';
import type { Ledger } from './ledger.js';
import { NetworkError } from './network-error.js';
import { readBytes } from './read-bytes.js';
import { ADDRESS, CONNECT, counted, LOGIN_VERSION, METHOD, REPLY, readAddress, SOCKS_VERSION } from './socks.js';

const UNREACHABLE = 'GLOVEBOX_TOR_UNREACHABLE';
const NO_CREDENTIALS = 'does not take the credentials that give each run its own circuits, as Tor does';
const HANDSHAKE_MS = 5000;

/** Those from 0xf0 come from a SocksPort that has ExtendedErrors. */
const REASONS = new Map([
  [REPLY.failure, 'general failure'],
  [REPLY.notAllowed, 'not allowed by its rules'],
  [REPLY.networkUnreachable, 'network unreachable'],
  [REPLY.hostUnreachable, 'host unreachable'],
  [REPLY.connectionRefused, 'connection refused'],
  [REPLY.expired, 'timed out'],
  [0xf0, 'no such onion service was found'],
  [0xf1, "the onion service's descriptor is invalid"],
  [0xf2, 'the introduction to the onion service failed'],
  [0xf3, 'the rendezvous with the onion service failed'],
  [0xf4, 'the onion service wants client authorization'],
  [0xf5, 'the onion service refused the client authorization'],
  [0xf6, 'the onion address is invalid'],
  [0xf7, 'the introduction to the onion service timed out'],
]);

const notReached = (target: Target, why: string): string => `Could not reach ${showTarget(target)} through Tor: ${why}`;

/** Tor has answered that it cannot connect. */
export class TorFailure extends NetworkError {
  readonly reply: number;

  constructor(target: Target, reply: number) {
    super('GLOVEBOX_TOR_FAILED', notReached(target, REASONS.get(reply) ?? `reply ${reply}`));
    this.reply = reply;
  }
}

/**
 * Offers credentials and nothing else. SOCKS libraries also offer to go without, and a port with PreferSOCKSNoAuth
 * takes that offer and lets all runs share circuits. Gives the method that the proxy picks.
 */
async function greet(socket: Socket): Promise<number> {
  socket.write(Uint8Array.of(SOCKS_VERSION, 1, METHOD.login));
  const [version, method] = await readBytes(socket, 2);
  if (version !== SOCKS_VERSION) throw new Error('the reply is not SOCKS5');
  return method as number;
}

/** Gives the code of Tor's reply. What follows the reply stays in the socket. */
async function request(socket: Socket, identity: string, { host, port }: Target): Promise<number> {
  if ((await greet(socket)) !== METHOD.login) throw new NetworkError(UNREACHABLE, `The SOCKS5 proxy ${NO_CREDENTIALS}`);
  socket.write(Uint8Array.of(LOGIN_VERSION, ...counted(identity), ...counted(identity)));
  if ((await readBytes(socket, 2))[1] !== REPLY.ok) throw new Error('the credentials were refused');
  const address = isIP(host)
    ? [isIP(host) === 4 ? ADDRESS.ipv4 : ADDRESS.ipv6, ...ipaddr.parse(host).toByteArray()]
    : [ADDRESS.name, ...counted(host)];
  socket.write(Uint8Array.of(SOCKS_VERSION, CONNECT, 0, ...address, port >> 8, port & 255));
  const [version, reply] = await readBytes(socket, 3);
  if (version !== SOCKS_VERSION || !(await readAddress(socket))) throw new Error('the reply is not SOCKS5');
  return reply as number;
}

/** Opens a SOCKS5 conversation, and rejects unless the proxy is willing to go on. */
export async function checkSocksPort(proxy: Target): Promise<void> {
  const socket = connect(proxy.port, proxy.host).on('error', () => {});
  const timer = setTimeout(() => socket.destroy(new Error(`no reply in ${HANDSHAKE_MS} ms`)), HANDSHAKE_MS);
  try {
    const method = await greet(socket);
    if (method !== METHOD.login && method !== METHOD.none) throw new Error(`it ${NO_CREDENTIALS}`);
  } catch (cause) {
    const { code, message } = cause as NodeJS.ErrnoException;
    throw new GloveboxError(
      UNREACHABLE,
      `No SOCKS5 proxy answers at ${showTarget(proxy)} (${code ?? message}). ` +
        'Start Tor, or set tor.host and tor.port to its SocksPort.',
      { cause },
    );
  } finally {
    clearTimeout(timer);
    socket.destroy();
  }
}

export function torRoute(proxy: Target, ledger: Ledger): Route {
  // Tor never puts streams with different SOCKS credentials on one circuit (IsolateSOCKSAuth, on by default).
  const identity = crypto.randomUUID();

  // It has no timer: Tor gives up after its SocksTimeout, and the socket ends with the run.
  return async (target) => {
    let socket: Socket | undefined;
    try {
      socket = await ledger.dial(() => connect({ host: proxy.host, port: proxy.port, noDelay: true }));
      const reply = await request(socket, identity, target);
      if (reply !== REPLY.ok) throw new TorFailure(target, reply);
      return socket;
    } catch (error) {
      socket?.destroy();
      if (error instanceof NetworkError) throw error;
      throw new NetworkError(UNREACHABLE, notReached(target, 'the proxy does not answer as Tor does'));
    }
  };
}
