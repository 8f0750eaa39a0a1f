// Real clients in the jail, through the public API.
import assert from 'node:assert/strict';
import { createHash } from 'node:crypto';
import { createServer } from 'node:net';
import { after, test } from 'node:test';
import { Sandbox } from 'glovebox';
import { goDirect, NO_WAY_OUT, PROGRAMS } from './support/clients.js';
import { enterNamespace } from './support/namespace.js';
import { eventually, listen, pattern, site } from './support/servers.js';

const identities = enterNamespace({ localNames: ['site.test', 'a.site.test'] });
const plain = await site({ after });
const secure = await site({ after }, identities.trusted);
const impostor = await site({ after }, identities.selfSigned);
const sandbox = new Sandbox({ network: { allow: ['site.test', '127.0.0.1'] } });
after(() => sandbox.close());

for (const [name, client] of Object.entries(PROGRAMS)) {
  test(`${name} fetches HTTP and HTTPS, checks certificates, and is told of a refusal`, async () => {
    for (const url of [`http://site.test:${plain.port}/`, `https://site.test:${secure.port}/`, secure.url]) {
      const { stdout, stderr, connections, torEnabled } = await sandbox.run(client(url));
      assert.deepEqual([stdout, stderr, torEnabled], ['hello', '', false], url);
      assert.deepEqual(
        connections.map(({ host, port }) => `${host}:${port}`),
        [new URL(url).host],
      );
    }
    assert.match((await sandbox.run(client(`https://site.test:${impostor.port}/`))).stderr, /certificate/i);
    assert.equal(impostor.requests.length, 0);

    const before = plain.accepted + secure.accepted;
    for (const url of [`http://a.site.test:${plain.port}/`, `https://a.site.test:${secure.port}/`]) {
      const { status, stderr, connections } = await sandbox.run(client(url));
      assert.equal(status, 'error');
      // curl shows only the status; the message is in the reply, which -v prints.
      assert.match(stderr, name.startsWith('curl') ? /403|SOCKS5/ : /Refused to connect to a\.site\.test/);
      assert.match(connections[0].error, /^Refused to connect to a\.site\.test/);
    }
    assert.equal(plain.accepted + secure.accepted, before);
  });
}

test('Node reaches the gateway from a shell, from an ES module and with an agent of its own', async () => {
  const files = {
    'main.mjs': `
      import { Agent, get } from 'node:https';
      process.stdout.write(await (await fetch('${secure.url}/mirror', new Request('http://a', { method: 'PUT', body: 'hello' }))).text());
      get('${secure.url}', { agent: new Agent({ minVersion: 'TLSv1.3' }) }, (reply) => reply.pipe(process.stdout));`,
  };
  const code = `require('child_process').execSync(process.execPath + ' main.mjs', { stdio: 'inherit' })`;
  const { stdout, stderr } = await sandbox.run({ lang: 'node', code, files });
  assert.deepEqual([stdout, stderr], ['hellohello', '']);
});

test('with no_proxy, a program can talk to a server of its own', async () => {
  const code = `
    const server = require('http').createServer((_, reply) => reply.end('own')).listen(0, '127.0.0.1', async () => {
      console.log(await (await fetch('http://127.0.0.1:' + server.address().port)).text());
      process.exit();
    })`;
  const { stdout, connections } = await sandbox.run({ lang: 'node', code, env: { no_proxy: '127.0.0.1' } });
  assert.deepEqual([stdout, connections], ['own\n', []]);
});

test('the bridge is ready before the first instruction, 100 times', async () => {
  const results = await Promise.all(Array.from({ length: 100 }, () => sandbox.run(PROGRAMS.curl(plain.url))));
  assert.deepEqual(
    results.map(({ stdout, stderr }) => stdout + stderr),
    Array(100).fill('hello'),
  );
});

test('a program that ignores the proxy variables reaches nothing', async () => {
  const before = plain.accepted;
  const { stdout, connections } = await sandbox.run(goDirect(plain.port, 53));
  assert.deepEqual([stdout, connections, plain.accepted], [NO_WAY_OUT, [], before]);
});

test("runs at the same time each have their own policy, and a run with no network has no one's", async () => {
  const offline = new Sandbox();
  const code = `sleep 0.2; curl -sS --fail --proxy "$proxy" ${plain.url}`;
  const env = { proxy: (await sandbox.run({ lang: 'sh', code: 'printf %s "$http_proxy"' })).stdout };
  const results = await Promise.all([
    sandbox.run({ lang: 'sh', code, env }),
    sandbox.run({ lang: 'sh', code, env, network: { allow: [] } }),
    offline.run({ lang: 'sh', code, env }),
  ]);
  await offline.close();
  assert.deepEqual(
    results.map(({ exitCode }) => exitCode),
    [0, 22, 7],
  );
});

test('large bodies pass intact both ways, and maxBytes cuts them', async () => {
  const expected = `${createHash('sha256').update(pattern(2e7)).digest('hex')}  -\n`;
  for (const { url } of [plain, secure]) {
    const code = `set -eo pipefail; curl -sS '${url}/bytes?size=20000000' -o file; curl -sS -T file ${url}/mirror | sha256sum`;
    assert.equal((await sandbox.run({ lang: 'bash', code })).stdout, expected);
    const cut = await sandbox.run({ lang: 'bash', code, network: { allow: ['127.0.0.1'], maxBytes: 1e6 } });
    assert.equal(cut.status, 'error');
    assert.match(cut.connections[0].error, /network.maxBytes/);
  }
});

test('a stream that is cut, by maxBytes or by the server, does not look finished', async (t) => {
  const endless = await listen(
    t,
    createServer((socket) => socket.once('data', () => socket.write(pattern(1e6)))),
  );
  const resetting = await listen(
    t,
    createServer((socket) => socket.once('data', () => socket.resetAndDestroy())),
  );
  for (const { host } of [endless, resetting]) {
    const code = `
import os, socket
tunnel = socket.create_connection(("127.0.0.1", int(os.environ["https_proxy"].split(":")[2])))
tunnel.sendall(b"CONNECT ${host} HTTP/1.1\\r\\n\\r\\ngo")
while tunnel.recv(65536): pass`;
    const { stderr } = await sandbox.run({ lang: 'python3', code, network: { allow: [host], maxBytes: 100_000 } });
    assert.match(stderr, /ConnectionResetError/);
  }
});

test('connections end with the run', async (t) => {
  const slow = await site(t);
  const stopper = new AbortController();
  const code = `curl -s ${slow.url}/silent & curl -s --proxytunnel ${slow.url}/unfinished`;
  const running = sandbox.run({ lang: 'sh', code, signal: stopper.signal });
  await eventually(() => slow.requests.length === 2);
  stopper.abort();
  const { status, connections } = await running;
  assert.deepEqual([status, connections.length], ['aborted', 2]);
  await eventually(() => slow.open.size === 0);
});
