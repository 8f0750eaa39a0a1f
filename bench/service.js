// The service over loopback. This process makes the load, and each server is a process of its own.
// BENCH_ONLY=requests,overload,jobs,width picks parts.
import assert from 'node:assert/strict';
import { Agent } from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import autocannon from 'autocannon';
import { inParallel, launch, serve, startRedis, until, withKey, work } from '../test/service/helpers.js';
import { figure, latency, median, rate, table } from './measure.js';

const TINY = { code: 'params.a + params.b', params: { a: 1, b: 2 } };
const MB = 1e6;

/** The log is still written and read, but not kept. */
function dropLog(server) {
  server.child.stdout.removeAllListeners('data').resume();
  return server;
}

async function load(url, duration, options = {}) {
  const { requests, latency, ...result } = await autocannon({
    url,
    method: 'POST',
    headers: { 'content-type': 'application/json' },
    body: JSON.stringify(TINY),
    connections: 64,
    duration,
    verifyBody: (body) => body.includes('"value":3'),
    ...options,
  });
  assert.deepEqual([result.non2xx, result.errors, result.mismatches], [0, 0, 0]);
  return { perSecond: requests.total / result.duration, p50: latency.p50, p99: latency.p99 };
}

async function requests() {
  const ours = dropLog(await serve());
  const script = fileURLToPath(new URL('service-baseline.js', import.meta.url));
  const baseline = launch(process.execPath, ['--no-node-snapshot', script]);
  await baseline.prints('\n');
  const contenders = [
    ['glovebox serve', `${ours.url}/v1/run`, []],
    ['Fastify + isolated-vm, synchronous', `${baseline.stdout.trim()}/sync`, []],
    ['Fastify + isolated-vm, an isolate for each core', `${baseline.stdout.trim()}/async`, []],
  ];
  // On few cores, V8 takes this long to optimise a busy server.
  for (const [, url] of contenders) await load(url, 10);
  for (let round = 0; round < 3; round++) {
    for (const [, url, rounds] of contenders) rounds.push(await load(url, 4));
  }
  await Promise.all([ours.stop(), baseline.stop()]);
  const rows = contenders.map(([name, , rounds]) => [
    name,
    ...['perSecond', 'p50', 'p99'].map((key) => median(rounds.map((round) => round[key]))),
  ]);
  const best = Math.max(rows[1][1], rows[2][1]);
  const header = ['server', 'requests/s', 'p50 ms', 'p99 ms', 'against the better baseline'];
  table(
    'HTTP: a tiny snippet, 64 connections',
    header,
    rows.map((row) => [...row, `${figure(row[1] / best)}x`]),
  );
}

/** Requests go out by the clock, whether or not earlier ones were answered. */
async function overload() {
  const server = dropLog(await serve());
  const job = { code: '(() => { let h = 1; for (let i = 0; i < 1e7; i++) h = Math.imul(h, 31) ^ i; return h })()' };
  // More connections than the queue has places, opened first, so that the load is requests and not handshakes.
  const agent = new Agent({ keepAlive: true, maxSockets: 1500, maxFreeSockets: 1500 });
  const capacity = () =>
    rate(async () => assert.equal((await server.run(job)).body.status, 'ok'), { inFlight: 8, seconds: 2 });
  const rssMiB = async () =>
    /^process_resident_memory_bytes (\d+)/m.exec((await server.send('/metrics')).body)[1] / 2 ** 20;
  await capacity();
  const before = await capacity();
  const rows = [['before', '', before, 0, 0, await rssMiB()]];

  await inParallel(3000, 1500, () => server.send('/healthz', undefined, { agent }));
  const SECONDS = 10;
  let pending = 0;
  let counts;
  const fire = async () => {
    pending++;
    const { code, body } = await server.run(job, { agent }).catch(({ message }) => ({ body: { error: message } }));
    if (body.error) console.error(body.error);
    counts[body.status === 'ok' ? 0 : code === 429 ? 1 : 2]++;
    pending--;
  };
  for (let step = 0; step < 6; step++) {
    counts = [0, 0, 0];
    const start = performance.now();
    let sent = 0;
    for (let elapsed = 0; elapsed < SECONDS; elapsed = (performance.now() - start) / 1000) {
      for (; sent < elapsed * before * 10; sent++) fire();
      await sleep(2);
    }
    const perSecond = [sent, ...counts].map((count) => count / SECONDS);
    rows.push([`${step * SECONDS} to ${(step + 1) * SECONDS} s`, ...perSecond, await rssMiB()]);
  }
  await until(() => pending === 0);
  rows.push(['after', '', await capacity(), 0, 0, await rssMiB()]);
  agent.destroy();
  await server.stop();
  const header = ['when', 'sent/s', 'ok/s', '429/s', 'other/s', "service's MiB"];
  table('HTTP: ten times the load it can serve, of CPU-bound snippets', header, rows);
}

/** The queue is filled first, so the figure is the workers' own. */
async function jobs() {
  const COUNT = 10_000;
  const rows = [];
  for (const count of [1, 2]) {
    const redis = await startRedis('everysec');
    const server = dropLog(await serve({}, '--redis', redis.url));
    const start = performance.now();
    const ids = await inParallel(COUNT, 64, async () => (await server.send('/v1/jobs', TINY)).body.id);
    const accepted = COUNT / ((performance.now() - start) / 1000);
    const workers = await Promise.all(Array.from({ length: count }, () => work(redis)));
    await until(async () => (await server.send(`/v1/jobs/${ids.at(-1)}`)).body.state === 'done' || sleep(200));
    await Promise.all([server, ...workers].map((each) => each.stop()));
    await redis.kill();
    const ends = workers
      .flatMap((worker) => worker.logs().filter(({ status }) => status === 'ok'))
      .map(({ time }) => Date.parse(time));
    rows.push([count, accepted, ends.length / ((Math.max(...ends) - Math.min(...ends)) / 1000)]);
  }
  table('Jobs: 10,000 tiny snippets, Redis with appendfsync everysec', ['workers', 'accepted/s', 'jobs/s'], rows);
}

async function width() {
  const keys = Object.fromEntries(Array.from({ length: 2000 }, (_, n) => [`t${n}`, `key-${n}`.padEnd(16, '-')]));
  const roomy = { requestLimit: 128 * 2 ** 20, outputLimit: 256 * 2 ** 20, memoryLimit: 2048, timeout: 60_000 };
  const server = dropLog(await serve({ keys, ...roomy }));
  /** The answer is read and not parsed, so that the time is the service's. */
  const time = (run, count, accept = 'application/json') => {
    const init = { method: 'POST', body: Buffer.from(JSON.stringify(run)), ...withKey(keys.t0, { accept }) };
    return latency(async () => {
      const answer = Buffer.from(await (await fetch(`${server.url}/v1/run`, init)).arrayBuffer());
      assert.ok(answer.includes('"status":"ok"'), answer.subarray(0, 300).toString());
    }, count);
  };

  // A row is about 50 bytes of JSON.
  const makeRows = (count) => Array.from({ length: count }, (_, id) => ({ id, name: `row ${id}`, price: id / 4 }));
  const rows = [];
  for (const bytes of [1e3, 1e5, MB, 10 * MB, 50 * MB]) {
    const count = bytes > MB ? 3 : 9;
    const text = 'x'.repeat(bytes);
    rows.push([
      bytes < MB ? `${bytes / 1e3} KB` : `${bytes / MB} MB`,
      await time({ code: 'params.length', params: text }, count),
      await time({ code: 'params.length', params: makeRows(bytes / 50) }, count),
      await time({ code: '"x".repeat(params)', params: bytes }, count),
      await time({ code: `(${makeRows})(params)`, params: bytes / 50 }, count),
      await time({ lang: 'sh', code: 'wc -c', stdin: text }, count),
    ]);
  }
  table('HTTP: ms by size', ['size', 'params, text', 'params, rows', 'result, text', 'result, rows', 'stdin'], rows);

  const logs = [];
  for (const params of [1e3, 1e4, 1e5]) {
    const run = { code: 'for (let n = 0; n < params; n++) console.log("line", n)', params };
    logs.push([params, await time(run, 3), await time(run, 3, 'text/event-stream')]);
  }
  table('HTTP: ms by log lines', ['lines', 'in the result', 'streamed'], logs);

  const tenants = [];
  for (const count of [1, 20, 200, 2000]) {
    let turn = 0;
    const setupRequest = (request) => ({ ...request, ...withKey(keys[`t${turn++ % count}`]) });
    const measure = (seconds) => load(`${server.url}/v1/run`, seconds, { requests: [{ setupRequest }] });
    // Each tenant's first runs make its isolates and contexts.
    await measure(count > 200 ? 30 : 10);
    tenants.push([count, (await measure(2)).perSecond]);
  }
  table('HTTP: a tiny snippet from tenants in turn, 64 connections', ['tenants', 'requests/s'], tenants);
  await server.stop();
}

export default async function service() {
  const parts = { requests, overload, jobs, width };
  for (const name of process.env.BENCH_ONLY?.split(',') ?? Object.keys(parts)) await parts[name]();
}
