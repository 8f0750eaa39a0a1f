/** A program's opaque connection, as HTTP CONNECT and SOCKS5 both make one. */
import type { Socket } from 'node:net';
import type { Dialer } from './dialer.js';
import type { Target } from './hosts.js';
import type { Ledger } from './ledger.js';

/** Connects, writes `greeting` to the program, and then relays both ways. Rejects with a NetworkError. */
export type Tunnel = (program: Socket, target: Target, greeting: string | Uint8Array) => Promise<void>;

/** Ends a connection with a reset, so that the other end does not take part of a stream for the whole. */
export function cut(socket: Socket): void {
  // libuv refuses to reset a socket that is being shut down, and would leave it open.
  if (socket.writableEnded || socket.destroyed) socket.destroy();
  else socket.resetAndDestroy();
}

function relay(from: Socket, to: Socket): void {
  // One side may have finished sending and still wait for the answer.
  from.allowHalfOpen = true;
  from.pipe(to);
  from.once('close', (hadError) => (hadError ? cut(to) : to.destroySoon()));
}

export const tunnels =
  (dialer: Dialer, ledger: Ledger): Tunnel =>
  async (program, target, greeting) => {
    ledger.countRequest();
    const remote = await dialer.connect(target, false);
    if (program.destroyed) return void remote.destroy();
    program.write(greeting);
    program.on('data', (chunk: Buffer) => ledger.countBytes(chunk.length));
    relay(program, remote);
    relay(remote, program);
  };

/** Sends a last reply. What the program still sends is dropped: closing on unread bytes could lose the reply. */
export function dismiss(program: Socket, reply: string | Uint8Array): void {
  program.end(reply);
  program.resume();
}
