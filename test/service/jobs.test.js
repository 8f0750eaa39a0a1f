import assert from 'node:assert/strict';
import { test } from 'node:test';
import { cluster } from './cluster.js';
import { inParallel, serve, until, withKey, work } from './helpers.js';

const KEYS = { acme: 'acme-key-0123456789', zenith: 'zenith-key-0123456789' };
const ACME = withKey(KEYS.acme);

const runsOf = (worker, id) => worker.logs().filter(({ job }) => job === id);

test('jobs', async (t) => {
  const { submit, read, reaches, worker, inspect, server } = await cluster(t, {
    keys: KEYS,
    timeout: 20_000,
    jobs: { maxWaiting: 3 },
  });
  let working;

  await t.test('wait in a bounded queue until a worker runs them', async () => {
    const accepted = await submit({ code: 'params + 1n', params: { $glovebox: 'bigint', value: '41' } }, ACME);
    const { id } = accepted.body;
    assert.deepEqual([accepted.code, accepted.headers.location], [202, `/v1/jobs/${id}`]);
    assert.deepEqual((await read(id, ACME)).body, { id, state: 'queued' });
    const more = await inParallel(3, 1, () => submit({ lang: 'sh', code: 'echo hi' }, ACME));
    assert.deepEqual(
      more.map(({ code }) => code),
      [202, 202, 429],
    );

    working = await worker({ snippets: { timeout: 20_000, memoryLimit: 64 } });
    const done = await reaches('done', id, ACME);
    assert.deepEqual(done.result.value, { $glovebox: 'bigint', value: '42' });
    assert.ok(Math.abs(Date.parse(done.expiresAt) - Date.now() - 3_600_000) < 60_000);
    assert.equal((await reaches('done', more[1].body.id, ACME)).result.stdout, 'hi\n');
    assert.equal((await until(() => runsOf(working, id)[0])).tenant, 'acme');
  });

  await t.test('are seen only by their tenant', async () => {
    const { id } = (await submit({ code: '1' }, ACME)).body;
    const absent = await read(`job_${'0'.repeat(32)}`, withKey(KEYS.zenith));
    const others = await read(id, withKey(KEYS.zenith));
    assert.deepEqual([others.code, others.body], [404, absent.body]);
    assert.equal((await read(id)).code, 401);
    assert.equal((await read('meta', ACME)).code, 404);
  });

  await t.test("with the same idempotency key run once, and the key is the tenant's own", async () => {
    const again = (key, body) => submit(body, withKey(key, { 'idempotency-key': 'order:17' }));
    const answers = await inParallel(10, 10, () => again(KEYS.acme, { code: 'params', params: 1 }));
    const { id } = answers[0].body;
    assert.ok(answers.every(({ code, body }) => code === 202 && body.id === id));
    await reaches('done', id, ACME);
    assert.equal((await again(KEYS.acme, { params: 1, code: 'params' })).body.result.value, 1);
    assert.equal((await again(KEYS.acme, { code: 'params', params: 2 })).code, 422);
    const other = await again(KEYS.zenith, { code: 'params', params: 2 });
    assert.equal((await reaches('done', other.body.id, withKey(KEYS.zenith))).result.value, 2);
    await until(() => runsOf(working, other.body.id).length);
    assert.equal(runsOf(working, id).length, 1);
  });

  await t.test("keep a guest's failure as their result, with no retry", async () => {
    for (const [status, run] of [
      ['error', { code: 'throw new Error("SECRET")' }],
      ['timeout', { code: 'for (;;);', timeout: 30 }],
    ]) {
      const { id } = (await submit(run, ACME)).body;
      assert.equal((await reaches('done', id, ACME)).result.status, status);
      assert.equal((await inspect((queue) => queue.getJob(id))).attemptsStarted, 1);
    }
    assert.doesNotMatch(working.stdout + server.stdout, /SECRET/);
  });

  await t.test("are checked when submitted, and again under the worker's own limits", async () => {
    assert.equal((await submit({ code: '1', timeout: 1e6 }, ACME)).body.field, 'timeout');
    const { id } = (await submit({ code: '1', memoryLimit: 100 }, ACME)).body;
    assert.equal((await reaches('failed', id, ACME)).error.field, 'memoryLimit');
  });

  await t.test('are stored with a version, and one of another version is not run', async () => {
    const { id } = (await submit({ code: '1' }, ACME)).body;
    await reaches('done', id, ACME);
    const stored = await inspect((queue) => queue.getJob(id));
    assert.deepEqual([stored.data.version, stored.returnvalue.version], [1, 1]);

    const jobId = `job_${'f'.repeat(32)}`;
    await inspect((queue) => queue.add(stored.name, { ...stored.data, version: 99 }, { jobId, attempts: 2 }));
    const { error } = await reaches('failed', jobId, ACME);
    assert.equal(error.code, 'GLOVEBOX_JOB_VERSION');
    // It was offered again, since a newer worker might have taken it.
    assert.equal((await inspect((queue) => queue.getJob(jobId))).attemptsStarted, 2);
  });

  await t.test('that are in hand at SIGTERM are finished', async () => {
    const { id } = (await submit({ lang: 'sh', code: 'sleep 1; echo late' }, ACME)).body;
    await reaches('running', id, ACME);
    assert.equal(await working.stop(), 0);
    assert.equal((await read(id, ACME)).body.result.stdout, 'late\n');
    assert.equal(await server.stop(), 0);
  });
});

test('a result expires, frees its idempotency key, and leaves Redis though no other job follows it', async (t) => {
  const { submit, read, reaches, worker, inspect } = await cluster(t, { jobs: { keepSeconds: 2 } });
  await worker();
  const once = { headers: { 'idempotency-key': 'a' } };
  const [first, unread] = await Promise.all([submit({ code: '1' }, once), submit({ code: '2' })]);
  await reaches('done', first.body.id);
  await until(async () => (await read(first.body.id)).code === 404);
  const reused = await submit({ code: '3' }, once);
  assert.equal((await reaches('done', reused.body.id)).result.value, 3);
  const isGone = async (queue, redis) =>
    (await redis.keys(`*${unread.body.id}*`)).length === 0 &&
    !JSON.stringify(await redis.xrange(queue.toKey('events'), '-', '+')).includes('output');
  await until(() => inspect(isGone));
});

test('a job that keeps losing its worker is given up', async (t) => {
  const { submit, reaches, worker, inspect } = await cluster(t, { jobs: { leaseSeconds: 1 } });
  const { id } = (await submit({ lang: 'sh', code: 'sleep 20' })).body;
  // As if five workers had died under it already.
  await inspect((queue, redis) => redis.hset(queue.toKey(id), 'stc', 5));
  const sixth = await worker();
  await reaches('running', id);
  await sixth.stop('SIGKILL');
  await worker();
  assert.equal((await reaches('failed', id)).error.code, 'GLOVEBOX_JOB_LOST');
});

test('a poll does not fetch the request from Redis', async (t) => {
  const { submit, read, inspect } = await cluster(t);
  const { id } = (await submit({ code: '1', params: 'x'.repeat(1e6) })).body;
  assert.deepEqual((await read(id)).body, { id, state: 'queued' });
  const stats = await inspect((_queue, redis) => redis.info('stats'));
  assert.ok(Number(/total_net_output_bytes:(\d+)/.exec(stats)[1]) < 5e5);
});

test('jobs cannot fill Redis so far that no worker can take them', async (t) => {
  const { submit, reaches, worker, inspect } = await cluster(t);
  await inspect((_queue, redis) => redis.config('SET', 'maxmemory', '16mb'));
  const answers = await inParallel(200, 4, () => submit({ code: 'params.length', params: 'x'.repeat(1e5) }));
  assert.deepEqual([...new Set(answers.map(({ code }) => code))], [202, 429]);
  await worker();
  const { id } = answers.findLast(({ code }) => code === 202).body;
  assert.equal((await reaches('done', id)).result.value, 1e5);
});

test('a worker that Redis refuses says so once, asks slowly, and goes on afterwards', async (t) => {
  const { submit, reaches, worker, inspect } = await cluster(t);
  const { id } = (await submit({ code: '1' })).body;
  await inspect((_queue, redis) => redis.config('SET', 'maxmemory', '1'));
  const refused = await worker();
  const refusals = async () =>
    Number(/errorstat_OOM:count=(\d+)/.exec(await inspect((_queue, redis) => redis.info('errorstats')))?.[1]);
  await until(async () => (await refusals()) >= 6);
  await inspect((_queue, redis) => redis.config('SET', 'maxmemory', '0'));
  await reaches('done', id);
  assert.ok((await refusals()) < 50);
  const reasons = refused.logs().flatMap(({ reason }) => reason ?? []);
  assert.match(reasons[0], /OOM/);
  assert.ok(reasons.length <= 3, reasons.join('\n'));
});

test('jobs run for a Redis user who may not call INFO', async (t) => {
  const { redis, inspect, reaches } = await cluster(t);
  await inspect((_queue, own) => own.acl('SETUSER', 'app', 'on', '>pw', '~glovebox:*', '+@all', '-@dangerous'));
  const url = redis.url.replace('//', '//app:pw@');
  const [server] = await Promise.all([serve({}, '--redis', url), work({ url })]);
  assert.equal((await reaches('done', (await server.send('/v1/jobs', { code: '6 * 7' })).body.id)).result.value, 42);
  await server.prints('Redis refuses INFO');
});

test('a Redis that comes back empty is set up again, and one that evicts is reported', async (t) => {
  const { server, inspect } = await cluster(t);
  await inspect(async (_queue, redis) => {
    await redis.flushall();
    await redis.config('SET', 'maxmemory', '1gb');
    await redis.config('SET', 'maxmemory-policy', 'allkeys-lru');
    await redis.client('KILL', 'TYPE', 'normal');
  });
  await server.prints('noeviction');
  await until(() =>
    inspect(async (queue, redis) => (await redis.hget(queue.toKey('meta'), 'opts.maxLenEvents')) === '0'),
  );
});

test('a worker that loses its lease stops the run, and the next try gives the result', async (t) => {
  const { submit, reaches, worker, inspect } = await cluster(t, { timeout: 60_000, jobs: { leaseSeconds: 2 } });
  const working = await worker(`
    let tries = 0;
    const first = () => (tries++ === 0 ? new Promise(() => {}) : 'second');
    export default { timeout: 60_000, jobs: { leaseSeconds: 2 }, globals: { first } };`);
  const { id } = (await submit({ code: 'await first()' })).body;
  await reaches('running', id);
  await inspect((queue, redis) => redis.set(queue.toKey(`${id}:lock`), 'another worker', 'PX', 3000));
  assert.equal((await reaches('done', id)).result.value, 'second');
  await until(() => runsOf(working, id).length === 2);
  assert.deepEqual(
    runsOf(working, id).map(({ status }) => status),
    ['aborted', 'ok'],
  );
});

test('with Redis down or frozen a submission gets a prompt 503, and the service recovers', async (t) => {
  const { redis, server, submit, read, worker, reaches, serve } = await cluster(t, { jobs: { leaseSeconds: 1 } });
  const refused = async (asking) => {
    const { code, headers, body } = await asking;
    assert.deepEqual([code, headers['retry-after'], body.code], [503, '1', 'GLOVEBOX_REDIS_UNAVAILABLE']);
  };
  const impatient = () => ({ signal: AbortSignal.timeout(10_000) });
  const { id } = (await submit({ code: '1' })).body;

  redis.process.child.kill('SIGSTOP');
  await refused(submit({ code: '1' }, impatient()));
  await redis.kill();
  await refused(submit({ code: '1' }, impatient()));
  await refused(read(id, impatient()));
  assert.equal((await server.run({ code: '1 + 1' })).body.value, 2);

  const [late, stopped] = await Promise.all([serve(), worker(), worker()]);
  await refused(late.send('/v1/jobs', { code: '1' }, impatient()));
  assert.equal(await stopped.stop(), 0);
  await redis.start();
  await reaches('done', id);
  await until(async () => (await late.send('/v1/jobs', { code: '1' })).code === 202);
  await redis.kill();
  assert.equal(await late.stop(), 0);
});

test('2,000 accepted jobs all get a result while a worker is killed and Redis is restarted', async (t) => {
  const COUNT = 2000;
  const { redis, submit, reaches, worker } = await cluster(t, { timeout: 60_000, jobs: { leaseSeconds: 2 } });
  const [victim, survivor] = await Promise.all([worker(), worker()]);
  const finished = (each) => each.stdout.split('"job"').length;

  // Each job takes a while, so that both faults strike with jobs in hand and more waiting.
  const code = 'await new Promise((resolve) => setTimeout(resolve, 30)); return params * 2';
  const accepted = inParallel(COUNT, 16, (n) =>
    until(async () => {
      const answer = await submit({ code, params: n }, { headers: { 'idempotency-key': String(n) } });
      assert.ok(answer.code === 202 || answer.code === 503);
      return answer.body.id;
    }),
  );
  await until(() => finished(victim) > 200);
  assert.equal(await victim.stop('SIGKILL'), 'SIGKILL');
  await until(() => finished(survivor) > 600);
  await redis.kill();
  const ranBefore = [victim, survivor].flatMap((each) => each.logs().filter(({ job }) => job)).length;
  assert.ok(ranBefore < COUNT);
  await redis.start();
  await worker();

  const ids = await accepted;
  const jobs = await inParallel(COUNT, 8, (n) => reaches('done', ids[n], undefined, 120_000));
  assert.equal(new Set(ids).size, COUNT);
  assert.deepEqual(
    jobs.map(({ result }) => result.value),
    ids.map((_id, n) => n * 2),
  );
});
