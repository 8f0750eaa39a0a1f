import assert from 'node:assert/strict';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { after, before, test } from 'node:test';
import { isLoopback } from '../../dist/service/http/access.js';
import { glovebox, killAll, serve, until, withKey } from './helpers.js';

const KEYS = { acme: ['acme-key-0123456789', 'acme-new-0123456789'], zenith: 'zenith-key-0123456789' };
const ACME = withKey(KEYS.acme[0]);

let open;
let keyed;
const sites = [];
const hosts = [];

before(async () => {
  for (const name of ['first', 'second', 'unlisted']) {
    const site = createServer(({ headers }, response) => response.end(`${name} ${headers['x-secret']}`));
    await once(site.listen(0, '127.0.0.1'), 'listening');
    sites.push(site);
    hosts.push(`127.0.0.1:${site.address().port}`);
  }
  const network = { allow: hosts.slice(0, 2), headers: { [hosts[0]]: { 'x-secret': 'hidden' } } };
  [open, keyed] = await Promise.all([
    serve({ snippets: { timeout: 300 }, allowLanguages: ['javascript', 'sh'] }),
    serve(`
      import { currentRun } from ${JSON.stringify(import.meta.resolve('glovebox'))};
      export default {
        keys: ${JSON.stringify(KEYS)},
        network: ${JSON.stringify(network)},
        timeout: 20_000,
        allowEval: true,
        globals: { whoami: () => currentRun().tenant },
      };`),
  ]);
});
after(() => {
  killAll();
  for (const site of sites) site.close();
});

test('it binds loopback, and refuses any other address without API keys', async () => {
  assert.match(open.url, /^http:\/\/127\.0\.0\.1:/);
  for (const host of ['0.0.0.0', '::', '']) {
    const refused = glovebox('serve', '--port', '0', '--host', host);
    assert.equal(await refused.exited, 2);
    assert.match(refused.stderr, /Add "keys"/);
  }
  assert.deepEqual(['localhost', '127.9.9.9', '::1'].filter(isLoopback).length, 3);
  assert.deepEqual(['127.0.0.1.example', 'localhost.example', '0', '::ffff:0:0'].filter(isLoopback), []);
});

test('a page of another origin cannot make it run anything', async () => {
  const { port } = new URL(open.url);
  for (const headers of [
    { origin: 'https://evil.example' },
    { origin: 'null' },
    { origin: `http://127.0.0.1:${Number(port) + 1}` },
    // DNS rebinding: the page's own name now points at loopback.
    { host: `evil.example:${port}`, origin: `http://evil.example:${port}` },
    { host: `localhost.evil.example:${port}` },
  ]) {
    for (const route of ['/v1/run', '/api/v2/execute']) {
      assert.equal((await open.send(route, { code: '1' }, { headers })).code, 403, JSON.stringify(headers));
    }
  }
  assert.doesNotMatch((await open.send('/metrics')).body, /^glovebox_runs_total/m);
  for (const host of [`localhost:${port}`, `[::1]:${port}`]) {
    assert.equal((await open.run({ code: '1' }, { headers: { host, origin: `http://${host}` } })).code, 200);
  }
  assert.equal((await keyed.run({ code: '1' }, withKey(KEYS.zenith, { origin: 'https://evil.example' }))).code, 403);
  assert.equal((await keyed.run({ code: '1' }, withKey(KEYS.zenith, { host: 'glovebox.example' }))).code, 200);
});

test('with keys, only the playground, the health check and the API document need none', async () => {
  for (const options of [{}, withKey('wrong-key-0123456789'), withKey(''), withKey('acme')]) {
    const { code, headers } = await keyed.run({ code: '1' }, options);
    assert.deepEqual([code, headers['www-authenticate']], [401, 'Bearer']);
  }
  assert.equal((await keyed.send('/api/v2/execute', {})).code, 401);
  for (const route of ['/v1/languages', '/api/v2/runtimes', '/metrics']) {
    assert.equal((await keyed.send(route)).code, 401);
    assert.equal((await keyed.send(route, undefined, ACME)).code, 200);
  }
  for (const route of ['/', '/healthz', '/openapi.json']) assert.equal((await keyed.send(route)).code, 200);
});

test('the key decides the tenant', async () => {
  const whoami = async (options) => (await keyed.run({ code: 'whoami()' }, options)).body.value;
  assert.equal(await whoami(ACME), 'acme');
  assert.equal(await whoami(withKey(KEYS.acme[1])), 'acme');
  assert.equal(await whoami({ headers: { authorization: KEYS.zenith } }), 'zenith');
  const { code, body } = await keyed.run({ code: 'whoami()', tenant: 'zenith' }, ACME);
  assert.deepEqual([code, body.field], [400, 'tenant']);
});

test("a client can lower the operator's limits and never raise them", async () => {
  const code = 'await new Promise((resolve) => setTimeout(resolve, 1500))';
  assert.equal((await open.run({ code })).body.status, 'timeout');
  assert.equal((await open.run({ code, preset: 'miniapps', timeout: null })).code, 400);
  assert.equal((await keyed.run({ code, timeout: 20 }, ACME)).body.status, 'timeout');
  for (const [field, value, lang] of [
    ['timeout', 301],
    ['cpuTimeout', 301],
    ['memoryLimit', 129],
    ['outputLimit', 2 ** 24],
    ['timeout', 30_001, 'sh'],
    ['processLimit', 129, 'sh'],
    ['diskLimit', 257, 'sh'],
  ]) {
    const { code, body } = await open.run({ code: '1', lang, [field]: value });
    assert.deepEqual([code, body.field], [400, field]);
    assert.match(body.message, /above this service's limit/);
  }
});

test('a client cannot set mounts, a language that is not offered, or any option of the sandbox', async () => {
  for (const [field, value] of [
    ['fs', { rwBind: [{ host: '/', guest: '/host' }] }],
    ['tor', false],
    ['languages', {}],
    ['backend', 'firejail'],
    ['workers', 99],
    ['lang', 'python3'],
  ]) {
    const { code, body } = await open.run({ lang: 'sh', code: ':', [field]: value });
    assert.deepEqual([code, body.field], [400, field]);
  }
});

test('a client cannot switch on eval, not even with a preset', async () => {
  const code = 'eval("6 * 7")';
  assert.equal((await open.run({ code, allowEval: true })).body.field, 'allowEval');
  assert.equal((await open.run({ code, preset: 'miniapps' })).body.status, 'error');
  assert.equal((await keyed.run({ code }, ACME)).body.value, 42);
  assert.equal((await keyed.run({ code, allowEval: false }, ACME)).body.status, 'error');
});

test('a client can narrow the network and never widen it', async () => {
  const code = 'Promise.all(params.map((host) => fetch("http://" + host).then((r) => r.text(), () => "refused")))';
  const reach = async (network) => (await keyed.run({ code, params: hosts, network }, ACME)).body;
  assert.deepEqual((await reach()).value, ['first hidden', 'second undefined', 'refused']);
  assert.deepEqual((await reach({ allow: [hosts[1]] })).value, ['refused', 'second undefined', 'refused']);
  assert.deepEqual((await reach({ allow: [] })).value, ['refused', 'refused', 'refused']);
  assert.equal((await reach({ allow: [hosts[0], hosts[2]] })).field, 'network.allow[1]');
  assert.equal((await reach({ allow: [], maxBytes: 1e12 })).field, 'network.maxBytes');
  assert.equal((await reach({ allow: [], headers: {} })).field, 'network.headers');
  assert.equal((await open.run({ code: '1', network: { allow: [hosts[0]] } })).body.field, 'network.allow[0]');

  const program = await keyed.run({ lang: 'sh', code: `curl -sS http://${hosts[0]}` }, ACME);
  assert.equal(program.body.stdout, 'first undefined');
});

test('the log names the tenant, and never holds code, params or keys', async () => {
  await keyed.run({ code: 'console.log(params); throw new Error(params) // SECRET', params: 'SECRET' }, ACME);
  await keyed.run({ code: '1', SECRET: 1 }, ACME);
  await keyed.run('SECRET', ACME);
  await keyed.send('/SECRET?SECRET', undefined, ACME);
  await keyed.run({ code: '1' }, withKey('SECRET-key-0123456789'));
  await keyed.run({ lang: 'sh', code: 'echo SECRET >&2; exit 1' }, withKey(KEYS.zenith));
  const line = await until(() => keyed.logs().find(({ tenant, lang }) => tenant === 'zenith' && lang === 'sh'));
  assert.deepEqual([line.route, line.code, line.status], ['/v1/run', 200, 'error']);
  assert.doesNotMatch(keyed.stdout + keyed.stderr, /SECRET|0123456789|hidden/);
});
