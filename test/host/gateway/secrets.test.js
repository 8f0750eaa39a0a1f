// `network.headers`, and a snippet's TLS, against servers that the namespace's own names and certificates lead to.
import assert from 'node:assert/strict';
import { randomUUID } from 'node:crypto';
import { subscribe } from 'node:diagnostics_channel';
import { after, test } from 'node:test';
import { Sandbox } from 'glovebox';
import { enterNamespace } from './support/namespace.js';
import { site } from './support/servers.js';

const identities = enterNamespace({ localNames: ['site.test', 'a.site.test', 'b.site.test', 'other.test'] });

/** Everything that this process hands to a child: its arguments, and each byte written to its pipes. */
const toWorkers = [];
subscribe('child_process', ({ process: child }) => {
  const { spawn } = child;
  child.spawn = (options) => {
    toWorkers.push(JSON.stringify([options.args, options.envPairs]));
    const outcome = spawn.call(child, options);
    for (const pipe of child.stdio.filter(Boolean)) {
      const { write } = pipe;
      pipe.write = (data, ...rest) => {
        toWorkers.push(Buffer.from(data).toString('latin1').replaceAll('\0', ''));
        return write.call(pipe, data, ...rest);
      };
    }
    return outcome;
  };
});

const sandbox = new Sandbox({ timeout: 30_000 });
after(() => sandbox.close());
const secure = await site({ after }, identities.trusted);
const plain = await site({ after });
const SECRET = randomUUID();
const allow = ['site.test', '*.site.test', 'other.test', '127.0.0.1'];
const at = (name) => `https://${name}:${secure.port}`;

const get = (url, headers, init = {}) =>
  sandbox.run({ code: 'return (await fetch(...params)).text()', params: [url, init], network: { allow, headers } });

/** The `x-key` of each request that a server got while `act` ran. */
async function keysSeen(server, act) {
  const before = server.requests.length;
  assert.equal((await act()).error, '');
  return server.requests.slice(before).map(({ headers }) => headers['x-key']);
}

test('the server gets the secret, and the worker never does', async () => {
  const marker = randomUUID();
  const code = `
    const request = new Request('${at('site.test')}/?${marker}', { headers: { 'X-Key': 'own' } });
    const response = await fetch(request);
    const failure = await fetch('https://site.test:1').catch((error) => error);
    return [[...request.headers], [...response.headers], await response.text(), failure]`;
  const headers = { 'site.test': { 'X-KEY': `${SECRET}\n` } };
  const before = secure.requests.length;
  const result = await sandbox.run({ code, network: { allow, headers } });
  assert.equal(result.value[2], 'hello');
  assert.equal(secure.requests[before].headers['x-key'], SECRET);
  assert.ok(toWorkers.join('').includes(marker), 'the tap sees what goes to the worker');
  assert.ok(!toWorkers.join('').includes(SECRET));
  assert.ok(!JSON.stringify(result).includes(SECRET));
});

test('a secret goes only to the hosts that its key covers, and the closest key wins', async () => {
  const headers = {
    'a.site.test': { 'x-key': 'a' },
    '*.site.test': { 'X-Key': 'any' },
    'site.test:1': { 'x-key': 'port' },
  };
  const keys = [];
  for (const name of ['A.site.test.', 'b.site.test', 'site.test', '127.0.0.1']) {
    keys.push(...(await keysSeen(secure, () => get(at(name), headers))));
  }
  assert.deepEqual(keys, ['a', 'any', undefined, undefined]);
});

test('a secret follows a redirect within its origin, and to nowhere else', async (t) => {
  const via = (to, headers) => () => get(`${at('a.site.test')}/redirect?to=${to}`, headers);
  const wide = { '*.site.test': { 'x-key': SECRET } };
  assert.deepEqual(await keysSeen(secure, via('/', wide)), [SECRET, SECRET]);
  assert.deepEqual(await keysSeen(secure, via(at('site.test'), wide)), [SECRET, undefined]);
  assert.deepEqual(await keysSeen(secure, via(at('b.site.test'), wide)), [SECRET, undefined]);
  assert.deepEqual(await keysSeen(plain, via(`http://a.site.test:${plain.port}`, wide)), [undefined]);
  const otherPort = await site(t, identities.trusted);
  assert.deepEqual(await keysSeen(otherPort, via(`https://a.site.test:${otherPort.port}`, wide)), [undefined]);

  const each = { 'a.site.test': { 'x-key': 'a' }, 'b.site.test': { 'x-key': 'b' } };
  assert.deepEqual(await keysSeen(secure, via(at('b.site.test'), each)), ['a', 'b']);
});

test('a snippet cannot have a secret sent in the clear, to another site on the server, or echoed', async () => {
  const headers = { 'site.test': { 'x-key': SECRET } };
  const before = plain.accepted;
  const downgraded = await get(`http://site.test:${plain.port}`, headers);
  assert.match(downgraded.error, /sent only over https/);
  assert.deepEqual([plain.accepted, downgraded.connections[0].error], [before, downgraded.error]);

  await get(at('site.test'), headers, { headers: { host: 'evil.test' } });
  assert.equal(secure.requests.at(-1).headers.host, `site.test:${secure.port}`);
  assert.match((await get(at('site.test'), headers, { method: 'TRACE' })).error, /cannot be used/);
});

test('plain HTTP carries a secret to a private address, or where the key says http://', async () => {
  const key = { 'x-key': SECRET };
  assert.deepEqual(await keysSeen(plain, () => get(plain.url, { [plain.host]: key })), [SECRET]);
  const named = `http://site.test:${plain.port}`;
  assert.deepEqual(await keysSeen(plain, () => get(named, { [named]: key })), [SECRET]);
});

test('a certificate that is not trusted, or is for another name, stops the request', async (t) => {
  const impostor = await site(t, identities.selfSigned);
  // The host's own carelessness must not reach the gateway.
  process.env.NODE_TLS_REJECT_UNAUTHORIZED = '0';
  t.after(() => delete process.env.NODE_TLS_REJECT_UNAUTHORIZED);
  const headers = { 'site.test': { 'x-key': SECRET }, 'other.test': { 'x-key': SECRET } };
  const before = secure.requests.length;
  assert.equal((await get(at('other.test'), headers)).exception.code, 'ERR_TLS_CERT_ALTNAME_INVALID');
  assert.equal(
    (await get(`https://site.test:${impostor.port}`, headers)).exception.code,
    'DEPTH_ZERO_SELF_SIGNED_CERT',
  );
  assert.deepEqual([secure.requests.length, impostor.requests.length], [before, 0]);
});

test('network.headers on a program is an error', async () => {
  const network = { allow, headers: { 'site.test': { 'x-key': SECRET } } };
  await assert.rejects(sandbox.run({ lang: 'sh', code: ':', network }), {
    code: 'GLOVEBOX_INVALID_OPTION',
    field: 'network.headers',
    message: /is for snippets/,
  });
});
