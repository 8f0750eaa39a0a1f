// A run's proxy port with no jail around it, and the requests that a program would send to it.
import assert from 'node:assert/strict';
import { connect, createServer } from 'node:net';
import { buffer } from 'node:stream/consumers';
import { Gateway } from '../../../../dist/host/gateway/gateway.js';
import { listen } from './servers.js';

export const ESTABLISHED = 'HTTP/1.1 200 Connection established\r\n\r\n';
export const GET = 'GET / HTTP/1.1\r\nHost: site.test\r\nConnection: close\r\n\r\n';
const noDns = () => assert.fail('A name was resolved');

export async function proxyFor(t, network, { tor, resolve = noDns } = {}) {
  const run = await new Gateway(tor, undefined, resolve).open(network, 'program');
  t.after(() => run.close());
  const { port, open } = await listen(t, createServer(run.accept.bind(run)));
  const dial = () => connect({ port, host: '127.0.0.1', allowHalfOpen: true, noDelay: true });
  /** Sends everything at once, and returns all that comes back. */
  async function ask(...parts) {
    const socket = dial();
    socket.write(Buffer.concat(parts.map((part) => Buffer.from(part))));
    return (await buffer(socket)).toString('latin1');
  }
  return { run, port, open, dial, ask };
}

export const tunnelTo = (host) => `CONNECT ${host} HTTP/1.1\r\n\r\n`;
export const plain = (url, more = '') => `GET ${url} HTTP/1.1\r\nHost: other.test\r\nConnection: close\r\n${more}\r\n`;
export const socksTo = (name, port, command = 1) => [
  5,
  1,
  0,
  5,
  command,
  0,
  3,
  name.length,
  ...Buffer.from(name),
  port >> 8,
  port & 255,
];
export const socksCode = (reply) => reply.charCodeAt(3);
