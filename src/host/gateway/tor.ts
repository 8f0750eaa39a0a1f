/** The route through Tor's SOCKS5 port. Nothing here resolves a guest's name or dials a guest's address. */
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { connect, type Socket } from 'node:net';
import { setImmediate } from 'node:timers/promises';
import { SocksClient } from 'socks';
import { GloveboxError } from '../../protocol/errors.js';
import type { Route } from './dialer.js';
import { showTarget, type Target } from './hosts.js';
import type { Ledger } from './ledger.js';
import { NetworkError } from './network-error.js';
import { readBytes } from './read-bytes.js';
import { NO_AUTHENTICATION, SOCKS_VERSION, USER_AND_PASSWORD } from './socks-proxy.js';

const UNREACHABLE = 'GLOVEBOX_TOR_UNREACHABLE';
const HANDSHAKE_MS = 5000;
/** Tor's own SocksTimeout. The run's deadline usually comes first. */
const CIRCUIT_MS = 120_000;

/** Opens a SOCKS5 conversation, and rejects unless the proxy picks a method that a run can use. */
export async function checkProxy(proxy: Target): Promise<void> {
  const socket = connect(proxy.port, proxy.host).on('error', () => {});
  const timer = setTimeout(() => socket.destroy(new Error(`no reply in ${HANDSHAKE_MS} ms`)), HANDSHAKE_MS);
  try {
    const methods = [NO_AUTHENTICATION, USER_AND_PASSWORD];
    socket.write(Uint8Array.of(SOCKS_VERSION, methods.length, ...methods));
    const [version, method] = await readBytes(socket, 2);
    if (version !== SOCKS_VERSION) throw new Error('the reply is not SOCKS5');
    if (!methods.includes(method as number)) throw new Error('it wants a kind of authentication that Tor does not');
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

/**
 * One turn after its handshake, SocksClient emits any bytes that came with the proxy's reply and resumes the socket,
 * whether or not anything reads it yet. This holds the socket still for that turn, and puts those bytes back.
 */
async function keepEarlyBytes(socket: Socket): Promise<void> {
  const holdStill = (): void => {};
  const putBack = (bytes: Buffer): void => socket.unshift(bytes);
  socket.on('readable', holdStill).once('data', putBack);
  await setImmediate();
  socket.off('data', putBack).off('readable', holdStill);
}

export function torRoute(proxy: Target, ledger: Ledger): Route {
  // Tor never puts streams with different SOCKS credentials on one circuit (IsolateSOCKSAuth, on by default).
  const identity = randomUUID();

  return async (target) => {
    const failure = (code: string, why: string): NetworkError =>
      new NetworkError(code, `Could not reach ${showTarget(target)} through Tor: ${why}`);

    const socket = ledger.own(connect({ host: proxy.host, port: proxy.port, noDelay: true }));
    try {
      await once(socket, 'connect');
      await SocksClient.createConnection({
        command: 'connect',
        proxy: { host: proxy.host, port: proxy.port, type: 5, userId: identity, password: identity },
        destination: target,
        existing_socket: socket,
        timeout: CIRCUIT_MS,
      });
    } catch (error) {
      ledger.check();
      const reply = /rejected connection - (\w+)$/.exec((error as Error).message)?.[1];
      throw reply ? failure('GLOVEBOX_TOR_FAILED', reply) : failure(UNREACHABLE, 'the proxy does not answer');
    }
    await keepEarlyBytes(socket);
    return socket;
  };
}
