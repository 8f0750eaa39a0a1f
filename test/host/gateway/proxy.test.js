// The proxy protocols byte by byte, with no jail: what a program could send, and what a server could answer.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { createServer } from 'node:net';
import { buffer } from 'node:stream/consumers';
import { finished } from 'node:stream/promises';
import { test } from 'node:test';
import * as fc from 'fast-check';
import { ESTABLISHED, GET, plain, proxyFor, socksCode, socksTo, tunnelTo } from './support/proxy.js';
import { dropsWhenIdle, eventually, listen, pattern, scripted, site } from './support/servers.js';

test('CONNECT, SOCKS5 and plain requests reach a listed server, and are listed', async (t) => {
  const web = await site(t);
  const { run, ask } = await proxyFor(t, { allow: [web.host] });
  const tunnelled = await ask(tunnelTo(web.host), GET);
  assert.match(tunnelled, /^HTTP\/1.1 200 Connection established\r\n\r\nHTTP\/1.1 200 OK.*hello$/s);
  assert.match(await ask(socksTo('127.0.0.1', web.port), GET), /hello$/);
  assert.match(await ask(plain(web.url)), /^HTTP\/1.1 200 OK.*hello$/s);

  const { connections } = run.traffic;
  assert.equal(connections.length, 3);
  const bytesReceived = tunnelled.length - ESTABLISHED.length;
  assert.deepEqual(connections[0], { host: '127.0.0.1', port: web.port, bytesSent: GET.length, bytesReceived });
});

test('a refusal names the host, and neither DNS nor the server hears of it', async (t) => {
  const web = await site(t);
  const { run, ask } = await proxyFor(t, { allow: ['listed.test'] });
  assert.match(await ask(tunnelTo('other.test:443')), /^HTTP\/1.1 403 Refused to connect to other.test:443: /);
  assert.match(await ask(plain(web.url)), new RegExp(`^HTTP/1.1 403 .*\r\n\r\nRefused to connect to ${web.host}`, 's'));
  assert.equal(socksCode(await ask(socksTo('other.test', 443))), 2);
  assert.equal(web.accepted, 0);
  assert.deepEqual(
    run.traffic.connections.map(({ host, error }) => [host, /does not list/.test(error)]),
    ['other.test', '127.0.0.1', 'other.test'].map((host) => [host, true]),
  );
});

test('the address that is checked is the one that is dialled', async (t) => {
  const web = await site(t);
  let lookups = 0;
  const resolve = async () => [{ address: '127.0.0.1', family: 4, lookup: ++lookups }];

  const byName = await proxyFor(t, { allow: ['*', 'site.test'] }, { resolve });
  const refusal = await byName.ask(tunnelTo(`site.test:${web.port}`));
  assert.match(refusal, /403 Refused to connect to site.test:\d+: its address is not on the public internet/);
  assert.doesNotMatch(refusal, /127\.0\.0\.1/);
  assert.equal(web.accepted, 0);

  const byBoth = await proxyFor(t, { allow: ['site.test', web.host] }, { resolve });
  assert.match(await byBoth.ask(tunnelTo(`site.test:${web.port}`), GET), /hello$/);
  assert.equal(lookups, 2, 'once in each run, and never between the check and the dial');
});

test('a plain request goes to the host in its URL, without the headers that are for the proxy', async (t) => {
  const web = await site(t);
  const { ask } = await proxyFor(t, { allow: [web.host] });
  const chunked = 'Proxy-Authorization: Basic eA==\r\nX-Kept: 1\r\nTransfer-Encoding: chunked\r\n';
  await ask(plain(`${web.url}/echo?a=1`, chunked), `${GET.length.toString(16)}\r\n${GET}\r\n0\r\n\r\n`);
  const headers = { host: web.host, 'x-kept': '1', 'transfer-encoding': 'chunked', connection: 'keep-alive' };
  assert.deepEqual(web.requests, [{ method: 'GET', url: '/echo?a=1', headers, body: GET }]);
});

test('a plain POST with no body is not sent in chunks', async (t) => {
  const web = await site(t);
  const { ask } = await proxyFor(t, { allow: [web.host] });
  assert.match(await ask(plain(web.url).replace('GET', 'POST')), /hello$/);
  assert.deepEqual(web.requests[0].headers, { host: web.host, 'content-length': '0', connection: 'keep-alive' });
});

test('a connection may have 16 requests unanswered, and is closed at the next', async (t) => {
  const web = await site(t);
  const { ask, dial, open } = await proxyFor(t, { allow: [web.host] });
  const piped = (path, count) => `GET ${web.url}${path} HTTP/1.1\r\n\r\n`.repeat(count);
  assert.equal((await ask(piped('/', 15), plain(web.url))).match(/hello/g).length, 16);
  const socket = dial().on('error', () => {});
  socket.resume().write(piped('/silent', 1000));
  await eventually(() => socket.readableEnded || socket.destroyed);
  await eventually(() => open.size === 0);
  assert.ok(web.requests.length <= 32, `${web.requests.length}`);
});

test('each request on a kept connection is checked', async (t) => {
  const [web, other] = [await site(t), await site(t)];
  const { ask } = await proxyFor(t, { allow: [web.host] });
  assert.match(await ask(`GET ${web.url}/ HTTP/1.1\r\n\r\n`, plain(other.url)), /hello.*403 Refused/s);
  assert.equal(other.accepted, 0);
});

test('a plain GET is sent again if the server had dropped the idle connection', async (t) => {
  const { host } = await dropsWhenIdle(t);
  const { ask } = await proxyFor(t, { allow: [host] });
  for (let count = 0; count < 3; count++) assert.match(await ask(plain(`http://${host}/`)), /hello$/);
});

test('a tunnel carries large data intact, and the answer after the program has finished sending', async (t) => {
  const server = createServer({ allowHalfOpen: true }, async (socket) => {
    const chunks = [];
    await once(
      socket.on('data', (chunk) => chunks.push(chunk)),
      'end',
    );
    socket.end(Buffer.concat(chunks));
  });
  const { host } = await listen(t, server);
  const { dial, open } = await proxyFor(t, { allow: [host] });
  for (const sent of [pattern(8e6), pattern(3)]) {
    const socket = dial().end(Buffer.concat([Buffer.from(tunnelTo(host)), sent]));
    assert.ok((await buffer(socket)).subarray(ESTABLISHED.length).equals(sent));
  }
  await eventually(() => open.size === 0);
});

test('what the proxy does not offer gets the answer that its protocol has for it', async (t) => {
  const gone = await site(t);
  gone.close();
  const { ask } = await proxyFor(t, { allow: [gone.host] });
  for (const command of [2, 3]) assert.equal(socksCode(await ask(socksTo('127.0.0.1', gone.port, command))), 7);
  assert.equal(socksCode(await ask([5, 1, 0, 5, 1, 0, 9])), 8);
  assert.equal(await ask([5, 1, 1]), '\x05\xff');
  assert.equal(socksCode(await ask(socksTo('127.0.0.1', gone.port))), 5);
  assert.match(await ask(tunnelTo(gone.host)), /^HTTP\/1.1 502 .*ECONNREFUSED/);
  for (const request of [
    tunnelTo('site.test'),
    tunnelTo('site.test:0'),
    GET,
    plain('ftp://site.test/'),
    'nonsense\r\n',
  ]) {
    assert.match(await ask(request), /^HTTP\/1.1 400 /, request);
  }
});

test('a server that does not speak HTTP is a 502', async (t) => {
  const upgrade = 'HTTP/1.1 101 Switching\r\nConnection: upgrade\r\nUpgrade: x\r\n\r\n';
  const replies = [
    '',
    'nonsense',
    upgrade,
    'HTTP/1.1 099 Low\r\n\r\n',
    `HTTP/1.1 200 OK\r\nA: ${'a'.repeat(1e5)}\r\n\r\n`,
  ];
  for (const reply of replies) {
    const { host } = await scripted(t, reply);
    const { ask } = await proxyFor(t, { allow: [host] });
    assert.match(await ask(plain(`http://${host}/`)), /^HTTP\/1.1 502 /, reply.slice(0, 20));
  }
});

test('damaged and cut requests never throw in the host, and leave no connection', async (t) => {
  const { dial, open } = await proxyFor(t, { allow: [] });
  const whole = [tunnelTo('a.test:1'), plain('http://a.test/', 'Content-Length: 1\r\n'), socksTo('a.test', 1)];
  const damage = fc.array(fc.tuple(fc.nat(80), fc.nat(255)), { maxLength: 3 });
  const property = fc.asyncProperty(
    fc.constantFrom(...whole),
    damage,
    fc.nat(120),
    async (request, changes, length) => {
      const bytes = Buffer.from(request);
      for (const [at, byte] of changes) bytes[at % bytes.length] = byte;
      const reply = await buffer(dial().end(bytes.subarray(0, length)));
      assert.doesNotMatch(reply.toString(), / 200 /);
    },
  );
  await fc.assert(property, { seed: 5, numRuns: 400 });
  await eventually(() => open.size === 0);
});

test('requests and connections stop at their limits, and so does the list', async (t) => {
  const web = await site(t);
  for (const [option, listed] of [
    ['maxRequests', 2],
    ['maxConnections', 3],
  ]) {
    const { run, ask } = await proxyFor(t, { allow: [web.host], [option]: 2 });
    for (let count = 1; count <= 6; count++) {
      assert.match(await ask(tunnelTo(web.host), GET), count <= 2 ? /hello$/ : new RegExp(`403 Exceeded .*${option}`));
    }
    assert.equal(run.traffic.connections.length, listed);
  }
  assert.equal(web.accepted, 4);
});

test('no more than maxBytes pass, in either direction', async (t) => {
  const web = await site(t);
  for (const request of [
    tunnelTo(web.host) + GET.replace('/', '/bytes?size=5000000'),
    plain(`${web.url}/bytes?size=5000000`),
  ]) {
    const { run, ask, dial } = await proxyFor(t, { allow: [web.host], maxBytes: 200_000 });
    const socket = dial().resume();
    socket.write(request);
    await finished(socket, { writable: false }).catch(() => {});
    assert.ok(socket.bytesRead <= 200_000);
    assert.match(run.traffic.connections[0].error, /200000 bytes \(network.maxBytes\)/);
    assert.match(await ask(tunnelTo(web.host)), /403 Exceeded the limit of 200000 bytes/);
  }
  let arrived = 0;
  const sink = await listen(
    t,
    createServer((socket) => socket.on('data', (chunk) => (arrived += chunk.length))),
  );
  const { ask } = await proxyFor(t, { allow: [sink.host], maxBytes: 200_000 });
  await ask(tunnelTo(sink.host), pattern(5e6)).catch(() => {});
  await eventually(() => sink.accepted === 1 && sink.open.size === 0);
  assert.ok(arrived <= 200_000, `${arrived}`);
});

test('a program cannot hold more than 256 connections to the proxy', async (t) => {
  const { dial, open } = await proxyFor(t, {});
  let dropped = 0;
  const sockets = Array.from({ length: 300 }, () =>
    dial()
      .on('end', () => dropped++)
      .resume(),
  );
  await eventually(() => dropped === 44 && open.size === 256);
  for (const socket of sockets) socket.destroy();
  await eventually(() => open.size === 0);
});

test('closing the run ends its connections, and one that is still being resolved is never made', async (t) => {
  const web = await site(t);
  let answer;
  const resolve = () => new Promise((found) => (answer = found));
  const { run, ask, open } = await proxyFor(t, { allow: [web.host, 'site.test'] }, { resolve });
  const asked = Promise.allSettled([
    ask(tunnelTo(web.host)),
    ask(plain(`${web.url}/silent`)),
    ask(tunnelTo(`site.test:${web.port}`)),
  ]);
  await eventually(() => web.open.size === 2 && web.requests.length === 1 && answer);
  run.close();
  answer([{ address: '127.0.0.1', family: 4 }]);
  await Promise.allSettled([asked, ask(tunnelTo(web.host))]);
  await eventually(() => web.open.size === 0 && open.size === 0);
  assert.equal(web.accepted, 2);
});
