// SOCKS5 byte by byte: as a program speaks it to the gateway, and as the gateway speaks it to Tor.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { createServer } from 'node:net';
import { text } from 'node:stream/consumers';
import { test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { SocksClient } from 'socks';
import { ESTABLISHED, GET, proxyFor, socksCode, socksTo, tunnelTo } from './support/proxy.js';
import { eventually, fakeTor, listen, site } from './support/servers.js';

test('SOCKS5 works with a real client, with credentials, and one byte at a time', async (t) => {
  const web = await site(t);
  const { port, dial } = await proxyFor(t, { allow: [web.host] });
  for (const host of ['127.0.0.1', '::ffff:127.0.0.1']) {
    const proxy = { host: '127.0.0.1', port, type: 5 };
    const { socket } = await SocksClient.createConnection({
      command: 'connect',
      proxy,
      destination: { host, port: web.port },
    });
    socket.write(GET);
    assert.match(await text(socket), /hello$/);
  }
  const slow = dial();
  for (const byte of [5, 1, 2, 1, 1, 117, 0, ...socksTo('127.0.0.1', web.port).slice(3)]) {
    slow.write(Uint8Array.of(byte));
    await sleep(1);
  }
  slow.write(GET);
  assert.match(await text(slow), /hello$/);
});

test('through Tor, a server that speaks first loses no bytes', async (t) => {
  const rest = await listen(
    t,
    createServer((socket) => socket.end(' and the rest')),
  );
  const { port } = await fakeTor(t, rest.port, 'the banner');
  const { ask } = await proxyFor(t, undefined, { tor: { port } });
  assert.equal(await ask(tunnelTo('mail.test:25')), `${ESTABLISHED}the banner and the rest`);
});

test('SOCKS5 refuses a wrong version at each step, and closes although the program does not', async (t) => {
  const { ask, open } = await proxyFor(t, {});
  assert.equal(await ask([5, 1, 2, 5, 1, 117, 1, 112]), '\x05\x02\x01\x01');
  assert.equal(socksCode(await ask([5, 1, 0, 4, 1, 0, 1, 127, 0, 0, 1, 0, 80])), 1);
  await eventually(() => open.size === 0);
  const { dial, open: kept } = await proxyFor(t, {});
  const socket = dial().resume();
  socket.write(Buffer.from(socksTo('other.test', 443)));
  await once(socket, 'end');
  await eventually(() => kept.size === 0);
  socket.destroy();
});

test("Tor's reason for a failure reaches the program and the result", async (t) => {
  for (const [given, passed, why] of [
    [5, 5, /connection refused/],
    [6, 6, /timed out/],
    [0xf6, 4, /onion address is invalid/],
    [0x77, 4, /reply 119/],
  ]) {
    const tor = await fakeTor(t, undefined, '', given);
    const { run, ask } = await proxyFor(t, undefined, { tor: { port: tor.port } });
    assert.equal(socksCode(await ask(socksTo('site.test', 80))), passed);
    assert.match(run.traffic.connections[0].error, why);
  }
});

test('a proxy that would go without credentials is never told the host', async (t) => {
  let heard = Buffer.alloc(0);
  const careless = createServer((socket) =>
    socket.on('data', (chunk) => {
      heard = Buffer.concat([heard, chunk]);
      socket.write(Uint8Array.of(5, 0));
    }),
  );
  const { port, open } = await listen(t, careless);
  const { ask } = await proxyFor(t, undefined, { tor: { port, verify: false } });
  assert.match(await ask(tunnelTo('site.test:80')), /^HTTP\/1.1 502 .*credentials.*GLOVEBOX_TOR_UNREACHABLE/s);
  await eventually(() => open.size === 0);
  assert.deepEqual([...heard], [5, 1, 2]);
});
