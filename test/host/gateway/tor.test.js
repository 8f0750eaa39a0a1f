// The `tor` option against a stand-in that shows what the proxy is asked. private-tor.test.js uses the real thing.
import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import { createServer } from 'node:net';
import { test } from 'node:test';
import { promisify } from 'node:util';
import { Sandbox } from 'glovebox';
import { CLIENTS } from './support/clients.js';
import { enterNamespace } from './support/namespace.js';
import { fakeTor, listen, scripted, site } from './support/servers.js';

enterNamespace();

const UNREACHABLE = { code: 'GLOVEBOX_TOR_UNREACHABLE' };
const snippet = CLIENTS['a snippet'];

function sandboxWith(t, tor) {
  const sandbox = new Sandbox({ tor, timeout: 30_000 });
  t.after(() => sandbox.close());
  return sandbox;
}

test('checkTor wants a SOCKS5 answer, not just an open port', async (t) => {
  await sandboxWith(t, { port: (await fakeTor(t)).port }).checkTor();
  await sandboxWith(t, { port: (await scripted(t, Uint8Array.of(5, 0))).port }).checkTor();
  const gone = await fakeTor(t);
  gone.close();
  const replies = ['HTTP/1.0 501 Not a proxy\r\n\r\n', Uint8Array.of(5, 255), Uint8Array.of(5), ''];
  const others = await Promise.all(replies.map((reply) => scripted(t, reply)));
  for (const { port, host } of [gone, ...others, await listen(t, createServer())]) {
    await assert.rejects(sandboxWith(t, { port }).checkTor(), { ...UNREACHABLE, message: new RegExp(host) });
  }
});

test('verify refuses runs until Tor answers, and then asks no more', async (t) => {
  const tor = await fakeTor(t);
  tor.close();
  const sandbox = sandboxWith(t, { port: tor.port });
  await assert.rejects(sandbox.run({ code: '1' }), UNREACHABLE);
  await assert.rejects(sandbox.run({ lang: 'sh', code: ':' }), UNREACHABLE);
  tor.server.listen(tor.port, '127.0.0.1');
  const results = await Promise.all([sandbox.run({ code: '1' }), sandbox.run({ lang: 'sh', code: ':' })]);
  assert.deepEqual(
    results.map(({ success, torEnabled }) => success && torEnabled),
    [true, true],
  );
  assert.equal(tor.accepted, 1);
});

test('when Tor is down or cannot reach the host, the run fails and nothing goes direct', async (t) => {
  const web = await site(t);
  const [down, failing] = [await fakeTor(t), await fakeTor(t)];
  down.close();
  for (const [{ port }, why] of [
    [down, /the proxy does not answer/],
    [failing, /host unreachable/],
  ]) {
    const sandbox = sandboxWith(t, { port, verify: false });
    for (const client of [snippet, CLIENTS.curl, CLIENTS['curl over SOCKS5']]) {
      const { status, connections } = await sandbox.run({ ...client(web.url), network: { allow: [web.host] } });
      assert.equal(status, 'error');
      assert.match(connections[0].error, why);
    }
  }
  assert.equal(web.accepted, 0);
});

test('names, onion names included, go to Tor unresolved, under one identity for each run', async (t) => {
  const tor = await fakeTor(t, (await site(t)).port);
  const sandbox = sandboxWith(t, { port: tor.port });
  const onion = `${'a'.repeat(56)}.onion`;
  const code = `curl -sS http://site.test; curl -sS --proxy "$SOCKS_PROXY" --proxy-user chosen:name http://${onion}:81`;
  for (const options of [{ lang: 'sh', code }, { lang: 'sh', code }, snippet(`http://${onion}`)]) {
    assert.match((await sandbox.run(options)).output, /^(hello)+$/);
  }
  const asked = tor.requests.map(({ host, port }) => `${host}:${port}`);
  assert.deepEqual(asked, ['site.test:80', `${onion}:81`, 'site.test:80', `${onion}:81`, `${onion}:80`]);
  const users = tor.requests.map(({ user }) => user);
  assert.deepEqual(
    users.map((user) => users.indexOf(user)),
    [0, 0, 2, 2, 4],
  );
});

test('network.allow narrows Tor, and Tor is not asked for what is refused', async (t) => {
  const web = await site(t);
  const tor = await fakeTor(t, web.port);
  const sandbox = sandboxWith(t, { port: tor.port });
  const network = { allow: ['site.test'] };
  assert.match((await sandbox.run({ ...snippet('http://other.test'), network })).error, /^Refused/);
  assert.match((await sandbox.run(snippet(web.url))).error, /^Refused/);
  assert.deepEqual(tor.requests, []);
  assert.equal((await sandbox.run({ ...snippet('http://site.test'), network })).value, 'hello');
});

test('the command takes --allow-net and --tor', async (t) => {
  const web = await site(t);
  const tor = await fakeTor(t, web.port);
  const command = (url, ...flags) =>
    promisify(execFile)(process.execPath, ['dist/cli/main.js', 'run', '-e', snippet(url).code, ...flags]);
  assert.equal((await command(web.url, '--allow-net', web.host)).stdout, 'hello\n');
  assert.equal((await command('http://site.test', `--tor=${tor.host}`)).stdout, 'hello\n');
  await assert.rejects(command(web.url, '--allow-net', 'site.test'), { stderr: /Refused to connect to 127.0.0.1/ });
  assert.equal(tor.requests.length, 1);
});
