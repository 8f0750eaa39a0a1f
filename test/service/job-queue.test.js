// Turns, room and cancelling in the job queue, and the kinds of Redis that people point it at.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { test } from 'node:test';
import { createServer } from 'node:tls';
import { cluster } from './cluster.js';
import { freePort, glovebox, inParallel, killAll, serve, startRedis, until, withKey } from './helpers.js';

const KEYS = { acme: 'acme-key-0123456789', zenith: 'zenith-key-0123456789' };
const [ACME, ZENITH] = [withKey(KEYS.acme), withKey(KEYS.zenith)];
const DELETE = { method: 'DELETE' };

test("tenants take turns, each one's jobs stay in order, and a full queue still has room for another tenant", async (t) => {
  const { submit, redis, reaches } = await cluster(t, { keys: KEYS, jobs: { maxWaiting: 6 } });
  const flood = await inParallel(8, 1, () => submit({ code: '1' }, ACME));
  const late = await inParallel(4, 1, () => submit({ code: '1' }, ZENITH));
  assert.deepEqual(
    flood.map(({ code }) => code),
    [202, 202, 202, 202, 202, 202, 429, 429],
  );
  assert.deepEqual(
    late.map(({ code }) => code),
    [202, 202, 202, 429],
  );

  const worker = glovebox('worker', '--redis', redis.url, '--concurrency', '1');
  await reaches('done', flood[5].body.id, ACME);
  await until(() => worker.logs().filter(({ job }) => job).length === 9);
  assert.deepEqual(
    worker.logs().flatMap(({ job }) => job ?? []),
    [flood[0], late[0], flood[1], late[1], flood[2], late[2], ...flood.slice(3, 6)].map(({ body }) => body.id),
  );
});

test("one tenant's requests and results cannot take all of Redis's memory", async (t) => {
  const { submit, read, reaches, worker, inspect } = await cluster(t, { keys: KEYS, timeout: 30_000 });
  await inspect((_queue, redis) => redis.config('SET', 'maxmemory', '32mb'));
  const large = { code: 'params.length', params: 'x'.repeat(2e5) };
  const talkative = await inParallel(16, 1, () => submit({ code: '"x".repeat(5e5)' }, ACME));
  await until(async () => (await submit(large, ACME)).code === 429);
  const modest = await submit(large, ZENITH);
  assert.equal(modest.code, 202);

  const working = await worker();
  assert.equal((await reaches('done', modest.body.id, ZENITH)).result.value, 2e5);
  // The jobs run side by side, so any of them may be among the first to finish, whose results still fit.
  const outcomes = new Set();
  for (const { body } of talkative) {
    const { result, error } = await until(async () => {
      const job = (await read(body.id, ACME)).body;
      return ['done', 'failed'].includes(job.state) && job;
    });
    outcomes.add(error?.code ?? result.status);
  }
  assert.deepEqual([...outcomes].sort(), ['GLOVEBOX_ANSWER_DROPPED', 'ok']);
  assert.doesNotMatch(working.stdout, /OOM/);
});

test('DELETE cancels a job that waits or runs, for its own tenant alone, and leaves one that has finished', async (t) => {
  const { server, submit, read, reaches, worker } = await cluster(t, { keys: KEYS, timeout: 120_000 });
  const cancel = (id, options) => server.send(`/v1/jobs/${id}`, undefined, { ...options, ...DELETE });
  const once = withKey(KEYS.acme, { 'idempotency-key': 'a' });
  const waiting = (await submit({ code: '1' }, once)).body.id;
  assert.equal((await cancel(waiting, ZENITH)).code, 404);
  for (const asking of [
    () => cancel(waiting, ACME),
    () => cancel(waiting, ACME),
    () => read(waiting, ACME),
    () => submit({ code: '1' }, once),
  ]) {
    assert.deepEqual((await asking()).body, { id: waiting, state: 'cancelled' });
  }
  assert.equal((await read(waiting, ZENITH)).code, 404);

  const working = await worker();
  const running = (await submit({ lang: 'sh', code: 'sleep 100' }, ACME)).body.id;
  await reaches('running', running, ACME);
  assert.equal((await cancel(running, ACME)).body.state, 'cancelled');
  await working.prints('"aborted"');

  const done = await reaches('done', (await submit({ code: '2' }, ACME)).body.id, ACME);
  assert.deepEqual((await cancel(done.id, ACME)).body, done);
  assert.equal(await working.stop(), 0);
  assert.deepEqual(
    working.logs().flatMap(({ job }) => job ?? []),
    [running, done.id],
  );
  assert.equal((await read(running, ACME)).body.state, 'cancelled');
  assert.match((await server.send('/v1/jobs', undefined, ACME)).body.message, /openapi/);
});

test('jobs that version 0.1.0 stored, finished, waiting or orphaned, are read and run', async (t) => {
  // `keys` is all that was in Redis, and `jobs` is what that version was asked and what it answered.
  const { jobs, keys } = JSON.parse(readFileSync(new URL('fixtures/jobs-0.1.0.json', import.meta.url)));
  const settings = { keepSeconds: 3_000_000_000, leaseSeconds: 1 };
  const { redis, submit, read, reaches, worker, inspect } = await cluster(t, {
    keys: KEYS,
    jobs: settings,
    timeout: 30_000,
  });
  await inspect(async (_queue, client) => {
    for (const [key, { type, value }] of Object.entries(keys)) {
      if (type === 'zset') await client.zadd(key, value.toReversed());
      else await client[{ hash: 'hset', list: 'rpush', set: 'sadd', string: 'set' }[type]](key, value);
    }
  });

  for (const { id, answer } of [jobs.value, jobs.thrown, jobs.program, jobs.refused]) {
    assert.deepEqual((await read(id, ACME)).body, answer);
    assert.equal((await read(id, ZENITH)).code, 404);
  }
  assert.deepEqual(
    (await submit(jobs.value.request, withKey(KEYS.acme, { 'idempotency-key': 'order-17' }))).body,
    jobs.value.answer,
  );
  assert.equal((await read(jobs.waitingSnippet.id, ACME)).body.state, 'queued');

  const [keyless] = await Promise.all([serve({ jobs: settings }, '--redis', redis.url), worker()]);
  assert.equal((await reaches('done', jobs.waitingSnippet.id, ACME)).result.value, 42);
  assert.equal((await reaches('done', jobs.waitingProgram.id, ACME)).result.stdout, 'glovebox é\n');
  assert.equal((await reaches('done', jobs.orphaned.id, ACME)).result.stdout, 'again\n');
  await until(async () => (await keyless.send(`/v1/jobs/${jobs.keyless.id}`)).body.result?.value === 'anyone');
});

test('a Redis that can never hold the queue is refused at the start, with the reason', async (t) => {
  t.after(killAll);
  const [single, clustered] = await Promise.all([
    startRedis(),
    startRedis('no', { 'cluster-enabled': 'yes', 'cluster-port': await freePort() }),
  ]);
  for (const [command, url, reason] of [
    [['serve', '--port', '0'], `${single.url}/99`, /does not have the database/],
    [['worker'], `${single.url}/99`, /does not have the database/],
    [['worker'], `${single.url}/jobs`, /must look like/],
    [['serve', '--port', '0'], clustered.url, /Redis Cluster is not supported/],
  ]) {
    const refused = glovebox(...command, '--redis', url);
    assert.equal(await refused.exited, 2);
    assert.match(refused.stderr, reason);
  }
});

test('a database that turns out to be missing later is not exchanged for database 0', async (t) => {
  const { redis, inspect } = await cluster(t);
  await redis.kill();
  const server = await serve({}, '--redis', `${redis.url}/99`);
  await redis.start();
  const failedSelects = async () =>
    /cmdstat_select.*failed_calls=(\d+)/.exec(await inspect((_queue, own) => own.info('commandstats')))?.[1];
  await until(async () => {
    assert.equal((await server.send('/v1/jobs', { code: '1' })).code, 503);
    return (await failedSelects()) >= 2;
  });
  assert.deepEqual(await inspect((_queue, own) => own.keys('*job_*')), []);
});

test('over TLS, the name of the server is sent for a router to choose by', async (t) => {
  t.after(killAll);
  const names = [];
  const SNICallback = (name, done) => done(new Error(`No route for ${names.push(name)}`));
  const router = createServer({ SNICallback }).listen(0, '127.0.0.1');
  t.after(() => router.close());
  await once(router, 'listening');
  await serve({}, '--redis', `rediss://localhost:${router.address().port}`);
  assert.equal(await until(() => names[0]), 'localhost');
});
