// The `proxy` option, in a namespace that has only loopback, against a proxy that joins every tunnel to one site.
import assert from 'node:assert/strict';
import { createServer as createHttpServer } from 'node:http';
import { createServer as createHttpsServer } from 'node:https';
import { connect } from 'node:net';
import { test } from 'node:test';
import { Sandbox } from 'glovebox';
import { Gateway } from '../../../dist/host/gateway/gateway.js';
import { CLIENTS } from './support/clients.js';
import { enterNamespace } from './support/namespace.js';
import { eventually, listen, scripted, site } from './support/servers.js';

const identities = enterNamespace({ localNames: ['inner.test'] });
const snippet = CLIENTS['a snippet'];

/** `asked` lists the target and the credentials of each CONNECT. */
async function proxyTo(t, { port }, identity) {
  const asked = [];
  const server = identity ? createHttpsServer(identity) : createHttpServer();
  server.on('connect', ({ url, headers }, socket) => {
    asked.push([url, atob(headers['proxy-authorization']?.split(' ')[1] ?? '')]);
    const remote = connect(port, '127.0.0.1').on('error', () => socket.destroy());
    socket.on('error', () => {}).on('close', () => remote.destroy());
    socket.write('HTTP/1.1 200 Connection established\r\nVia: test\r\n\r\n');
    socket.pipe(remote).pipe(socket);
  });
  const served = await listen(t, server);
  return Object.assign(served, { asked, url: `${identity ? 'https' : 'http'}://${served.host}` });
}

function sandboxWith(t, proxy, ...allow) {
  const sandbox = new Sandbox({ proxy, network: { allow }, timeout: 30_000 });
  t.after(() => sandbox.close());
  return sandbox;
}

for (const identity of [undefined, identities.trusted]) {
  test(`snippets and programs reach a name that the host cannot resolve, by ${identity ? 'https' : 'http'}`, async (t) => {
    const web = await site(t, identities.trusted);
    const proxy = await proxyTo(t, web, identity);
    const sandbox = sandboxWith(t, proxy.url.replace('//', '//ada:p%40ss@'), 'site.test');
    const fetched = await sandbox.run(snippet('https://site.test/'));
    const curled = await sandbox.run(CLIENTS.curl('https://site.test/'));
    assert.deepEqual([fetched.value, curled.stdout, fetched.connections[0].host], ['hello', 'hello', 'site.test']);
    assert.deepEqual(proxy.asked, Array(2).fill(['site.test:443', 'ada:p@ss']));
    assert.ok(web.requests.every(({ headers }) => !headers['proxy-authorization']));

    const network = { allow: ['site.test'], maxBytes: 50_000 };
    const cut = await sandbox.run({ ...CLIENTS.curl('https://site.test/bytes?size=5000000'), network });
    assert.match(cut.connections[0].error, /maxBytes/);
    await eventually(() => proxy.open.size === 0);
  });
}

test('the allow list still decides, and * does not let a name lead the proxy to a private address', async (t) => {
  const proxy = await proxyTo(t, await site(t));
  for (const [allow, url] of [
    ['site.test', 'http://other.test/'],
    ['*', 'http://inner.test/'],
  ]) {
    const { exception } = await sandboxWith(t, proxy.url, allow).run(snippet(url));
    assert.equal(exception.code, 'GLOVEBOX_NETWORK_REFUSED');
  }
  assert.deepEqual(proxy.asked, []);

  // An address that counts as public. It is only ever text in a request to the proxy above.
  const resolve = async () => [{ address: '11.0.0.1', family: 4 }];
  for (const checksAddresses of [false, true]) {
    const network = await new Gateway(false, { url: proxy.url, checksAddresses }, resolve).open(
      { allow: ['*'] },
      'snippet',
    );
    t.after(() => network.close());
    assert.equal((await network.call(['fetch', 1, 'http://site.test/', 'GET', [], null, 'follow']))[0], 200);
  }
  assert.deepEqual(proxy.asked, [
    ['11.0.0.1:80', ''],
    ['site.test:80', ''],
  ]);
});

test('loopback and the hosts in bypass are dialled directly', async (t) => {
  const web = await site(t);
  const proxy = await proxyTo(t, web);
  const sandbox = sandboxWith(t, { url: proxy.url, bypass: ['inner.test'] }, web.host, 'inner.test');
  for (const url of [web.url, `http://inner.test:${web.port}`])
    assert.equal((await sandbox.run(snippet(url))).value, 'hello');
  assert.equal(proxy.accepted, 0);
});

test('a failure says what the proxy did, and shows a guest neither its address nor its password', async (t) => {
  const gone = await scripted(t, '');
  gone.close();
  const failures = [
    [`http://a:secret@${gone.host}`, /ECONNREFUSED/],
    [`http://a:secret@${(await scripted(t, 'HTTP/1.1 407 No\r\n\r\n')).host}`, /answered 407/],
    [`http://${(await scripted(t, 'x'.repeat(100_000))).host}`, /does not answer as an HTTP proxy does/],
    [(await proxyTo(t, gone, identities.selfSigned)).url, /SELF_SIGNED/],
  ];
  for (const [proxy, why] of failures) {
    const result = await sandboxWith(t, proxy, 'site.test').run(snippet('http://site.test/'));
    assert.equal(result.exception.code, 'GLOVEBOX_PROXY_FAILED');
    assert.match(result.error, why);
    assert.doesNotMatch(JSON.stringify(result), /secret|127\.0\.0\.1/);
  }
});

test('a bad option is refused, without its value', () => {
  for (const options of [
    { proxy: 'a:secret@proxy.test:3128' },
    { proxy: 'socks5://a:secret@proxy.test' },
    { proxy: {} },
    { proxy: { url: 'http://proxy.test', bypass: ['not a host'] } },
    { proxy: 'http://proxy.test', tor: true },
  ]) {
    assert.throws(
      () => new Sandbox(options),
      ({ code, field, message }) =>
        code === 'GLOVEBOX_INVALID_OPTION' && /^proxy/.test(field) && !/secret/.test(message),
    );
  }
});
