import assert from 'node:assert/strict';
import { once } from 'node:events';
import { readdirSync, readlinkSync } from 'node:fs';
import { request } from 'node:http';
import { connect } from 'node:net';
import { afterEach, test } from 'node:test';
import { killAll, serve, until, withKey } from './helpers.js';

afterEach(killAll);

const inFlight = async (server, options) =>
  Number(/^glovebox_http_requests_in_flight (\d+)/m.exec((await server.send('/metrics', undefined, options)).body)[1]) -
  1;

test('a full queue is a 429 with Retry-After, and the service recovers', async () => {
  const server = await serve({ workers: 1, maxQueue: 2 });
  const answers = await Promise.all(Array.from({ length: 40 }, () => server.run({ lang: 'sh', code: 'sleep 0.3' })));
  const refused = answers.filter(({ code }) => code === 429);
  assert.ok(refused.length > 0 && refused.length < 40);
  for (const { headers, body } of refused)
    assert.deepEqual([headers['retry-after'], body.code], ['1', 'GLOVEBOX_BUSY']);
  assert.ok(answers.every(({ code, body }) => code === 429 || body.status === 'ok'));
  assert.equal((await server.run({ code: '1 + 1' })).body.value, 2);
});

function linkOf(path) {
  try {
    return readlinkSync(path);
  } catch {
    return '';
  }
}

const metric = async (server, name) =>
  Number(RegExp(`^${name} (\\d+)`, 'm').exec((await server.send('/metrics')).body)?.[1]);

test("large requests in hand are bounded, and one tenant's do not shut out another", async () => {
  const keys = { greedy: 'greedy-0123456789', modest: 'modest-0123456789' };
  const server = await serve(`
    import { once } from 'node:events';
    const released = once(process, 'SIGUSR2');
    const wait = async () => void (console.log('{"msg":"waiting"}'), await released);
    export default { keys: ${JSON.stringify(keys)}, timeout: 60_000, globals: { wait } };`);
  const waiting = Array.from({ length: 6 }, () =>
    server.run('{"code": "await wait()"}'.padEnd(2 ** 24), withKey(keys.greedy)),
  );
  await until(() => server.logs().filter(({ msg }) => msg === 'waiting').length === 6);

  const large = { code: 'params.length', params: 'x'.repeat(1e6) };
  assert.equal((await server.run(large, withKey(keys.greedy))).code, 429);
  assert.equal((await server.run(large, withKey(keys.greedy, { 'transfer-encoding': 'chunked' }))).code, 429);
  assert.equal((await server.run(large, withKey(keys.modest))).body.value, 1e6);
  server.child.kill('SIGUSR2');
  assert.ok((await Promise.all(waiting)).every(({ body }) => body.status === 'ok'));
  await until(async () => (await server.run(large, withKey(keys.greedy))).code === 200);
});

test('with no keys, uploads that stall do not shut out other clients', async () => {
  const server = await serve();
  const large = { code: 'params.length', params: 'x'.repeat(1e6) };
  const stall = (sent) =>
    new Promise((resolve) => {
      const upload = request(`${server.url}/v1/run`, { method: 'POST', headers: { 'content-length': 2 ** 24 } });
      upload.on('error', resolve).write(Buffer.alloc(sent, ' '), resolve);
    });
  await Promise.all(Array.from({ length: 8 }, () => stall(1)));
  await until(async () => (await inFlight(server)) === 8);
  assert.equal((await server.run(large)).body.value, 1e6);

  // These have filled the room, and give it up once they are seen to have stalled.
  for (let n = 0; n < 6; n++) await stall(2 ** 24 - 2);
  await until(async () => (await server.run(large)).body.value === 1e6, 10_000);
});

for (const accept of ['application/json', 'text/event-stream']) {
  test(`answers that nobody reads do not fill the memory, and are whole when they are read: ${accept}`, async () => {
    const server = await serve(`
      import { setFlagsFromString } from 'node:v8';
      import { runInNewContext } from 'node:vm';
      setFlagsFromString('--expose-gc');
      const gc = runInNewContext('gc');
      const liveMiB = () => (gc(), gc(), (process.memoryUsage().heapUsed + process.memoryUsage().external) / 2 ** 20);
      export default { timeout: 60_000, globals: { liveMiB } };`);
    const liveMiB = async () => (await server.run({ code: 'liveMiB()' })).body.value;
    const before = await liveMiB();
    const unread = await Promise.all(
      Array.from({ length: 20 }, async (_, n) => {
        const outgoing = request(`${server.url}/v1/run`, { method: 'POST', headers: { accept } });
        outgoing.end(JSON.stringify({ code: 'console.log(params); "x".repeat(7e6) + params', params: n }));
        return (await once(outgoing, 'response'))[0];
      }),
    );
    await until(async () => (await metric(server, 'glovebox_runs_total{lang="javascript",status="ok"}')) === 21);
    // The answers are 267 MiB.
    const grown = (await liveMiB()) - before;
    assert.ok(grown < 64, `${grown} MiB`);
    assert.equal((await server.run({ code: '"y".repeat(1e6)' })).body.value.length, 1e6);

    for (const response of unread.splice(10)) response.destroy();
    for (const [n, response] of unread.entries()) {
      const text = Buffer.concat(await response.toArray()).toString();
      assert.ok(JSON.parse(text.split('data: ').at(-1)).value === 'x'.repeat(7e6) + n);
    }
    const files = () =>
      readdirSync(`/proc/${server.child.pid}/fd`).map((fd) => linkOf(`/proc/${server.child.pid}/fd/${fd}`));
    await until(() => !files().some((path) => /glovebox-.*deleted/.test(path)));
  });
}

test('pipelined requests whose connection drops are all ended', async () => {
  const server = await serve({ timeout: 60_000 });
  const body = JSON.stringify({ code: 'await new Promise((resolve) => setTimeout(resolve, 50_000))' });
  const socket = connect(new URL(server.url).port, '127.0.0.1');
  socket.write(`POST /v1/run HTTP/1.1\r\nHost: localhost\r\nContent-Length: ${body.length}\r\n\r\n${body}`.repeat(5));
  await until(async () => (await inFlight(server)) === 5);
  socket.destroy();
  await until(async () => (await server.send('/metrics')).body.includes('status="aborted"} 5'));
  assert.equal(await inFlight(server), 0);
});

test('SIGTERM finishes the runs in hand, refuses new ones, and exits with 0', async () => {
  const server = await serve(`
    import { once } from 'node:events';
    setInterval(() => {}, 1000);
    const released = once(process, 'SIGUSR2');
    export default { timeout: 60_000, globals: { released: () => released.then(() => 'late') } };`);
  // An answer that is written but not yet read is in hand too.
  const unread = request(`${server.url}/v1/run`, { method: 'POST' }).end('{"code": "\'x\'.repeat(7e6)"}');
  const [response] = await once(unread, 'response');
  const waiting = server.run({ code: 'released()' });
  await until(async () => (await inFlight(server)) === 2);

  server.child.kill('SIGTERM');
  await server.prints('stopping');
  assert.equal((await server.run({ code: '1' })).code, 503);
  assert.equal((await server.send('/healthz')).code, 503);
  server.child.kill('SIGUSR2');
  const { body, headers } = await waiting;
  assert.deepEqual([body.value, headers.connection], ['late', 'close']);
  assert.equal(JSON.parse(Buffer.concat(await response.toArray())).value.length, 7e6);
  assert.equal(await server.exited, 0);
  assert.equal(server.logs().filter(({ status }) => status === 'ok').length, 2);
});

test("what outlives collections does not grow the heap's young generation", async () => {
  const server = await serve(`
    import { getHeapSpaceStatistics } from 'node:v8';
    const youngMiB = () => {
      const waiting = [];
      for (let n = 0; n < 1e7; n++) waiting[n % 3e5] = { n };
      return getHeapSpaceStatistics().find(({ space_name }) => space_name === 'new_space').space_size / 2 ** 20;
    };
    export default { timeout: 60_000, globals: { youngMiB, pid: () => process.pid } };`);
  const [young, pid] = (await server.run({ code: '[await youngMiB(), await pid()]' })).body.value;
  // Node 20 cannot restart itself, and stops at 32 MiB unasked.
  assert.ok(young <= (process.execve ? 16 : 32), `${young} MiB`);
  assert.equal(pid, server.child.pid);
});
