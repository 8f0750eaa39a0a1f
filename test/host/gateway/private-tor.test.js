// Real clients through a real Tor network, in a namespace where every way around it is watched.
import assert from 'node:assert/strict';
import { createSocket } from 'node:dgram';
import { lookup } from 'node:dns/promises';
import { once } from 'node:events';
import { existsSync, readdirSync, readFileSync, readlinkSync } from 'node:fs';
import { after, test } from 'node:test';
import { Sandbox } from 'glovebox';
import { CLIENTS, goDirect, NO_WAY_OUT } from './support/clients.js';
import { enterNamespace } from './support/namespace.js';
import { startPrivateTor } from './support/private-tor.js';
import { eventually, site } from './support/servers.js';

const { trusted } = enterNamespace();

/** The namespace's resolver, which knows no name. */
const queries = [];
const dns = createSocket('udp4').on('message', (query, { port, address }) => {
  queries.push(query.toString('latin1'));
  dns.send(Buffer.concat([query.subarray(0, 2), Uint8Array.of(0x81, 0x83), query.subarray(4)]), port, address);
});
await once(dns.bind(53, '127.0.0.1').unref(), 'listening');

const tor = await startPrivateTor(['site.test']);
after(tor.stop);
const sandbox = new Sandbox({ tor: { port: tor.port }, timeout: 120_000 });
after(() => sandbox.close());
const plain = await site({ after });
const secure = await site({ after }, trusted);

function holds(pid, inode) {
  const folder = `/proc/${pid}/fd`;
  return (existsSync(folder) ? readdirSync(folder) : []).some((fd) => {
    try {
      return readlinkSync(`${folder}/${fd}`) === `socket:[${inode}]`;
    } catch {
      return false; // Closed since the listing.
    }
  });
}

/** For each connection to the sites: whether the kernel says that its other end belongs to an exit relay. */
const fromExit = [];
for (const { server } of [plain, secure]) {
  server.on('connection', ({ remotePort, localPort }) => {
    const port = (address = '') => Number.parseInt(address.split(':')[1], 16);
    const rows = readFileSync('/proc/net/tcp', 'utf8')
      .split('\n')
      .map((row) => row.trim().split(/\s+/));
    const inode = rows.find((row) => port(row[1]) === remotePort && port(row[2]) === localPort)?.[9];
    fromExit.push(tor.exitPids.some((pid) => holds(pid, inode)));
  });
}

test('the watchers notice a DNS query and a direct connection', async () => {
  await assert.rejects(lookup('leak.test'));
  assert.match(queries.splice(0).join(), /leak/);
  await fetch(plain.url);
  assert.deepEqual(fromExit.splice(0), [false]);
});

test('checkTor passes', () => sandbox.checkTor());

for (const [name, client] of Object.entries(CLIENTS)) {
  test(`${name} fetches HTTP and HTTPS through Tor`, async () => {
    for (const url of [`http://site.test:${plain.port}/`, `https://site.test:${secure.port}/`]) {
      const { output, error, stderr, torEnabled } = await sandbox.run(client(url));
      assert.deepEqual([output, torEnabled], ['hello', true], `${url}: ${error} ${stderr}`);
    }
  });
}

test('each run had a circuit of its own', async () => {
  const runs = 2 * Object.keys(CLIENTS).length;
  await eventually(() => tor.streams.length >= runs);
  assert.equal(new Set(tor.streams.map(({ circuit }) => circuit)).size, runs);
});

test('a program that ignores the proxy variables reaches nothing', async () => {
  for (const port of [plain.port, tor.port]) assert.equal((await sandbox.run(goDirect(port, 53))).stdout, NO_WAY_OUT);
});

test('with Tor stopped, runs fail', async () => {
  await tor.stop();
  const network = { allow: ['site.test', plain.host] };
  for (const url of [`http://site.test:${plain.port}/`, plain.url]) {
    for (const client of [CLIENTS.curl, CLIENTS['a snippet']]) {
      const { status, connections } = await sandbox.run({ ...client(url), network });
      assert.equal(status, 'error');
      assert.match(connections[0].error, /through Tor: the proxy does not answer/);
    }
  }
});

test('no DNS query and no direct connection was made', async () => {
  assert.deepEqual(queries, []);
  assert.deepEqual(fromExit, Array(2 * Object.keys(CLIENTS).length).fill(true));
});
