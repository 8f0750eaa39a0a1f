/** The one port that a program sees. The first byte of a connection tells SOCKS5 from HTTP. */
import type { Socket } from 'node:net';
import type { Dialer } from './dialer.js';
import { HttpClient } from './http-client.js';
import { httpProxy } from './http-proxy.js';
import type { Ledger } from './ledger.js';
import { readBytes } from './read-bytes.js';
import { SOCKS_VERSION } from './socks.js';
import { serveSocks } from './socks-proxy.js';
import { tunnels } from './tunnel.js';

/**
 * The most connections that a program may have open to the proxy. Each costs the host a descriptor, even one that never
 * asks for anything and so meets no other limit.
 */
const MAX_OPEN = 256;

export function programProxy(dialer: Dialer, ledger: Ledger): (program: Socket) => void {
  const tunnel = tunnels(dialer, ledger);
  const serveHttp = httpProxy(new HttpClient(dialer, ledger), tunnel, ledger);
  let open = 0;

  async function serve(program: Socket): Promise<void> {
    const first = await readBytes(program, 1);
    program.unshift(first);
    if (first[0] === SOCKS_VERSION) return serveSocks(program, tunnel, ledger.slicer);
    serveHttp(program);
  }

  return (program) => {
    if (open >= MAX_OPEN || !ledger.accept(program)) return void program.destroy();
    open++;
    program.once('close', () => open--);
    program.allowHalfOpen = true;
    program.setNoDelay(true);
    serve(program).catch(() => program.destroy());
  };
}
