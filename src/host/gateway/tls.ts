import { once } from 'node:events';
import { isIP, type Socket } from 'node:net';
import type { Ledger } from './ledger.js';

/**
 * Speaks TLS over a socket, to a server whose certificate is verified. No session is resumed: a ticket would let a
 * server link one run to another.
 */
export async function startTls(ledger: Ledger, plain: Socket, host: string): Promise<Socket> {
  ledger.check();
  if (plain.destroyed) throw plain.errored ?? new Error('The connection was closed');
  // Many runs never need it, and loading it with the rest would lengthen the host's pause.
  const socket = process.getBuiltinModule('node:tls').connect({
    socket: plain,
    host,
    servername: isIP(host) ? undefined : host,
    // Stated, so that NODE_TLS_REJECT_UNAUTHORIZED in the host's environment does not turn it off.
    rejectUnauthorized: true,
    ALPNProtocols: ['http/1.1'],
  });
  await once(ledger.own(socket), 'secureConnect');
  return socket;
}
