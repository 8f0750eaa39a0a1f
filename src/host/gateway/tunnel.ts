/** A program's opaque connection, as HTTP CONNECT and SOCKS5 both make one. */
import type { Socket } from 'node:net';
import type { TimeSlicer } from '../time-slicer.js';
import type { Dialer } from './dialer.js';
import type { Target } from './hosts.js';
import { cut, type Ledger } from './ledger.js';

/** RFC 1928 allows 10 s from a failure to the close. */
const LINGER_MS = 2000;

/** Connects, writes `greeting` to the program, and then relays both ways. Rejects with a NetworkError. */
export type Tunnel = (program: Socket, target: Target, greeting: string | Uint8Array) => Promise<void>;

function relay(from: Socket, to: Socket, slicer: TimeSlicer): void {
  // One side may have finished sending and still wait for the answer.
  from.allowHalfOpen = true;
  const pass = slicer.pump(from, {
    take: (bytes) => to.write(bytes),
    end: () => void slicer.run(() => to.end()),
    isFull: () => !to.writable || to.writableNeedDrain,
  });
  to.on('drain', pass);
  from.once('close', (hadError) => void slicer.run(() => (hadError ? cut(to) : to.destroySoon())));
}

export const tunnels =
  (dialer: Dialer, ledger: Ledger): Tunnel =>
  async (program, target, greeting) => {
    ledger.countRequest();
    const remote = await dialer.connect(target, false);
    if (program.destroyed) return void remote.destroy();
    program.write(greeting);
    program.prependListener('data', (chunk: Buffer) => ledger.countBytes(chunk.length));
    relay(program, remote, ledger.slicer);
    relay(remote, program, ledger.slicer);
  };

/** Sends a last reply. What the program still sends is dropped for a while: closing on it could lose the reply. */
export function dismiss(program: Socket, slicer: TimeSlicer, reply: string | Uint8Array): void {
  if (program.destroyed) return;
  program.end(reply);
  slicer.pump(program, { take() {} });
  const timer = setTimeout(() => program.destroy(), LINGER_MS).unref();
  program.once('close', () => clearTimeout(timer));
}
