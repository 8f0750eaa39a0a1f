// The host's half of `fetch`, called as a worker that has been taken over could call it.
import assert from 'node:assert/strict';
import { createServer } from 'node:net';
import { test } from 'node:test';
import * as fc from 'fast-check';
import { Gateway } from '../../../dist/host/gateway/gateway.js';
import { dropsWhenIdle, eventually, listen, scripted, site } from './support/servers.js';

async function open(t, network, resolve = () => assert.fail('A name was resolved')) {
  const run = await new Gateway(undefined, undefined, resolve).open(network, 'snippet');
  t.after(() => run.close());
  let lastId = 0;
  const get = (url, { method = 'GET', headers = [], body = null } = {}) =>
    run.call(['fetch', ++lastId, url, method, headers, body, 'follow']);
  return { run, get };
}

test('a malformed call is refused, and reaches no server', async (t) => {
  const web = await site(t);
  const { run } = await open(t, { allow: [web.host] });
  const good = ['fetch', 1, web.url, 'GET', ['a', 'b'], null, 'follow'];
  const wrong = fc.oneof(
    fc.object(),
    fc.boolean(),
    fc.bigInt(),
    fc.constantFrom(undefined, ['a'], [1, 2], [['a'], 'b']),
  );
  const property = fc.asyncProperty(fc.nat(good.length - 1), wrong, (at, value) =>
    assert.rejects(run.call(good.with(at, value)), { code: 'GLOVEBOX_INVALID_REQUEST' }),
  );
  await fc.assert(property, { seed: 5, numRuns: 300 });
  for (const call of [[], ['read'], ['close', 1]]) await assert.rejects(run.call(call), /Malformed call/);
  assert.equal(web.accepted, 0);
});

test('no method, header or URL can start a second request or line', async (t) => {
  const web = await site(t);
  const { get } = await open(t, { allow: [web.host] });
  const mistakes = [
    { method: 'GET / HTTP/1.1\r\nA:' },
    { headers: ['a', 'b\r\nHost: c'] },
    { headers: ['host ', 'c'] },
  ];
  for (const options of [...mistakes, { method: 'trace' }, { method: 'CONNECT' }]) {
    await assert.rejects(get(web.url, options), { code: 'GLOVEBOX_INVALID_REQUEST' });
  }
  const headers = ['Content-Length', '0', 'Transfer-Encoding', 'chunked', 'HOST', 'other.test', 'Upgrade', 'h2c'];
  const body = 'GET /second HTTP/1.1\r\nHost: a\r\n\r\n';
  await get(`${web.url}/echo?a b\r\nc`, { headers, body });
  assert.equal(web.requests.length, 1);
  const [seen] = web.requests;
  assert.deepEqual(
    [seen.url, seen.body, seen.headers.host, seen.headers.upgrade],
    ['/echo?a%20bc', body, web.host, undefined],
  );
});

test('a body that is not read is not downloaded', async (t) => {
  const web = await site(t);
  const { run, get } = await open(t, { allow: [web.host] });
  await get(`${web.url}/bytes?size=50000000`);
  for (let turn = 0; turn < 50; turn++) await get(web.url);
  assert.ok(run.traffic.connections[0].bytesReceived < 1e6);
});

test('a run cannot make the host hold more than 128 MiB, and gets back what it lets go', async (t) => {
  const deaf = await listen(t, createServer({ pauseOnConnect: true }));
  const brotli = await listen(
    t,
    createServer((socket) => socket.resume().write('HTTP/1.1 200 OK\r\nContent-Encoding: br\r\n\r\n')),
  );
  const web = await site(t);
  const { run, get } = await open(t, { allow: [deaf.host, brotli.host, web.host] });
  const full = { code: 'GLOVEBOX_NETWORK_LIMIT', message: /128 MiB/ };
  const upload = { method: 'PUT', body: new Uint8Array(50e6) };

  const uploads = Promise.allSettled([1, 2].map(() => get(`http://${deaf.host}`, upload)));
  await assert.rejects(get(`http://${deaf.host}`, upload), full);
  await eventually(() => deaf.accepted === 2);
  for (const id of [1, 2]) await run.call(['cancel', id]);
  await uploads;
  await get(web.url);

  for (let count = 0; count < 7; count++) await get(`http://${brotli.host}`);
  await assert.rejects(get(`http://${brotli.host}`), full);
  for (let id = 5; id < 12; id++) await run.call(['cancel', id]);
  for (let count = 0; count < 20; count++) await get(`${web.url}/packed?codings=br&size=10`);
  assert.equal((await get(web.url, upload))[0], 200);
});

test('a cancel ends a fetch that is still waiting for DNS, and a run has two look-ups at most', async (t) => {
  let lookups = 0;
  const never = () => new Promise(() => lookups++);
  const { run, get } = await open(t, { allow: ['*.site.test'] }, never);
  const fetches = [1, 2, 3, 4].map((id) => assert.rejects(get(`http://n${id}.site.test`), { code: 'ECANCELED' }));
  for (const id of [1, 2, 3, 4]) await run.call(['cancel', id]);
  await Promise.all(fetches);
  assert.equal(lookups, 2);
});

test('a GET is sent again if the server had dropped the idle connection, and a POST is not', async (t) => {
  const server = await dropsWhenIdle(t);
  const { get } = await open(t, { allow: [server.host] });
  for (let count = 0; count < 3; count++) assert.equal((await get(`http://${server.host}`)).at(-1), 'hello');
  await assert.rejects(get(`http://${server.host}`, { method: 'POST' }), { code: 'ECONNRESET' });
  assert.equal(server.accepted, 3);
});

test('whatever a server answers is a response or a rejection', async (t) => {
  const ok = 'HTTP/1.1 200 OK\r\n';
  const broken = [
    '',
    'nonsense',
    'HTTP/1.1 101 Switching\r\nConnection: upgrade\r\nUpgrade: x\r\n\r\n',
    `${ok}Content-Length: 1\r\nContent-Length: 2\r\n\r\nab`,
    `${ok}Content-Length: 9\r\n\r\nshort`,
    `${ok}Transfer-Encoding: chunked\r\n\r\n1\r\na\r\nzz\r\n`,
    `${ok}Content-Encoding: gzip\r\nContent-Length: 8\r\n\r\nnot gzip`,
    `${ok}Content-Encoding: gzip,gzip,gzip,gzip\r\n\r\n`,
    'HTTP/1.1 302 Found\r\nLocation: file:///etc/passwd\r\n\r\n',
    'HTTP/1.1 302 Found\r\nLocation: http://[\r\n\r\n',
  ];
  for (const reply of broken) {
    const { host } = await scripted(t, reply);
    const { run, get } = await open(t, { allow: [host] });
    async function readAll() {
      let done = (await get(`http://${host}`)).at(-1) !== null;
      while (!done) done = (await run.call(['read', 1, true])) === null;
    }
    await assert.rejects(readAll(), { name: 'NetworkError' }, reply);
  }
});
