// How runs share the host's time and its descriptors.

import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import { once } from 'node:events';
import { createServer } from 'node:net';
import { buffer } from 'node:stream/consumers';
import { test } from 'node:test';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { promisify } from 'node:util';
import { Ledger } from '../../../dist/host/gateway/ledger.js';
import { ESTABLISHED, plain, proxyFor, tunnelTo } from './support/proxy.js';
import { eventually, listen, pattern, site } from './support/servers.js';

/** The most by which `count()` grows in one turn of the event loop, until it reaches `total`. */
async function mostInOneTurn(count, total) {
  let most = 0;
  for (let before = 0, until = Date.now() + 30_000; before < total; await nextTurn()) {
    assert.ok(Date.now() < until, `Stuck at ${before}`);
    most = Math.max(most, count() - before);
    before = count();
  }
  return most;
}

const CROWD = 24;
const tinyChunks = (count) => `Transfer-Encoding: chunked\r\n\r\n${'1\r\na\r\n'.repeat(count)}`;

test("a program's tiny chunks are parsed over many turns of the event loop", async (t) => {
  const sink = await listen(
    t,
    createServer((socket) => socket.resume()),
  );
  const { dial, open } = await proxyFor(t, { allow: [sink.host] });
  const sockets = Array.from({ length: CROWD }, () => dial().on('error', () => {}));
  await eventually(() => open.size === CROWD);
  const counted = t.mock.method(Ledger.prototype, 'countBytes');
  for (const socket of sockets) socket.write(`POST http://${sink.host}/ HTTP/1.1\r\n${tinyChunks(1000)}`);
  const most = await mostInOneTurn(() => counted.mock.callCount(), CROWD * 1000);
  assert.ok(most < (CROWD * 1000) / 2, `${most}`);
});

test("a server's tiny chunks are parsed over many turns of the event loop", async (t) => {
  const web = await listen(t, createServer());
  const { run, dial } = await proxyFor(t, { allow: [web.host] });
  for (let count = 0; count < CROWD; count++) {
    dial()
      .on('error', () => {})
      .resume()
      .write(plain(`http://${web.host}/`));
  }
  await eventually(() => web.open.size === CROWD && run.traffic.connections.every(({ bytesSent }) => bytesSent > 0));
  for (const socket of web.open) socket.write(`HTTP/1.1 200 OK\r\n${tinyChunks(5000)}`);
  const heard = () => run.traffic.connections.filter(({ bytesReceived }) => bytesReceived > 0).length;
  const most = await mostInOneTurn(heard, CROWD);
  assert.ok(most < CROWD / 2, `${most}`);
});

test('the tunnels of many runs are served over many turns of the event loop, and lose nothing', async (t) => {
  const web = await listen(t, createServer());
  const sent = pattern(200_000);
  const proxies = await Promise.all(Array.from({ length: CROWD }, () => proxyFor(t, { allow: [web.host] })));
  const sockets = proxies.map(({ dial }) => dial());
  for (const socket of sockets) socket.write(tunnelTo(web.host));
  await Promise.all(sockets.map((socket) => once(socket, 'readable')));
  await eventually(() => web.open.size === CROWD);
  // Each chunk is made to cost what it would on a slow machine.
  const counted = t.mock.method(Ledger.prototype, 'countBytes', () => {
    for (const until = performance.now() + 1; performance.now() < until; );
  });
  for (const socket of web.open) socket.end(sent);
  assert.ok((await mostInOneTurn(() => counted.mock.callCount(), CROWD * 3)) <= 10);
  for (const received of await Promise.all(sockets.map(buffer))) {
    assert.ok(received.subarray(ESTABLISHED.length).equals(sent));
  }
});

/** Runs a module in a host that may have only 400 descriptors, and gives the JSON that it prints. */
async function inSmallHost(code) {
  const module = `import { Sandbox } from '${import.meta.resolve('glovebox')}'; import fs from 'node:fs'; ${code}`;
  const command = ['-c', 'ulimit -n 400; exec "$@"', 'sh', process.execPath, '--input-type=module', '-e', module];
  return JSON.parse((await promisify(execFile)('sh', command, { timeout: 120_000 })).stdout);
}

test('runs that hoard connections leave descriptors for the host and for a modest run', async (t) => {
  const web = await site(t);
  const hoard = `
import socket, time
held = []
for _ in range(120):
    try:
        held.append(socket.create_connection(("127.0.0.1", 61080)))
        held[-1].sendall(b"CONNECT ${web.host} HTTP/1.1\\r\\n\\r\\n")
        held[-1].recv(999)
    except OSError: pass
print()
time.sleep(100)`;
  const [open, modest, later] = await inSmallHost(`
    const sandbox = new Sandbox({ network: { allow: ['${web.host}'] }, timeout: 100_000 });
    const stop = new AbortController();
    const hoarders = [];
    for (let n = 0; n < 4; n++) {
      const code = ${JSON.stringify(hoard)};
      await new Promise((onStdout) => hoarders.push(sandbox.run({ lang: 'python3', code, onStdout, signal: stop.signal })));
    }
    const open = fs.readdirSync('/proc/self/fd').length;
    const modest = await sandbox.run({ lang: 'sh', code: 'curl -sS ${web.url}' });
    stop.abort();
    await Promise.all(hoarders);
    const later = await sandbox.run({ code: "(await Promise.allSettled(Array.from({ length: 150 }, () => fetch('${web.url}/unfinished')))).map(({ reason }) => reason?.code ?? 'ok')" });
    console.log(JSON.stringify([open, modest.output, later.value]));
    await sandbox.close();`);
  assert.ok(open > 100 && open < 250, `${open}`);
  assert.equal(modest, 'hello');
  assert.deepEqual(new Set(later), new Set(['ok', 'GLOVEBOX_NETWORK_LIMIT']));
  assert.ok(later.filter((code) => code === 'ok').length > 50, 'The descriptors came back');
});

test('programs wait for a turn when the host has few descriptors', async () => {
  const statuses = await inSmallHost(`
    const sandbox = new Sandbox({ workers: 200, network: { allow: [] } });
    const results = await Promise.all(Array.from({ length: 200 }, () => sandbox.run({ lang: 'sh', code: 'sleep 0.3' })));
    console.log(JSON.stringify(results.map(({ status }) => status)));
    await sandbox.close();`);
  assert.deepEqual(statuses, Array(200).fill('ok'));
});

test("the gateway does not make the host load Node's own fetch", async () => {
  const loaded = await inSmallHost(`
    await import('${import.meta.resolve('../../../dist/host/gateway/gateway.js')}');
    console.log(JSON.stringify(process.moduleLoadList.join()));`);
  assert.match(loaded, /_http_agent/);
  assert.doesNotMatch(loaded, /deps\/undici/);
});
