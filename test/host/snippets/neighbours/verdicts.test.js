// A run's status and figures are its own, whatever its neighbours, the host and the machine are doing.
import { deepStrictEqual, equal, ok } from 'node:assert/strict';
import { test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { blocking } from 'glovebox';
import { loadCores, stall } from '../../../support/load.js';
import { gate, host, makeSandbox, valueFrom } from '../../../support/sandbox.js';
import { workerThreadsCpuMs } from '../../../support/workers.js';
import { computing, OFFENCES, tally, times } from './support.js';

test('runs that wake together and then compute all finish, as does a bystander', async (t) => {
  const sandbox = makeSandbox({ globals: { host }, timeout: 1500 }, t);
  const work = await computing(sandbox, 60);
  const crowd = times(120, () => sandbox.run({ code: `await host.sleep(300); ${work}`, tenant: 'crowd' }));
  const bystander = sandbox.run({ code: 'await host.sleep(600); 1', tenant: 'bystander' });
  deepStrictEqual(tally([...(await crowd), await bystander]), { ok: 121 });
});

test('runs that timers wake together all finish', async (t) => {
  const sandbox = makeSandbox({ timeout: 1000 }, t);
  const code = `await new Promise((r) => setTimeout(r, 200)); ${await computing(sandbox, 60)}`;
  deepStrictEqual(tally(await times(60, (index) => sandbox.run({ code, tenant: `t${index % 20}` }))), { ok: 60 });
});

test("cpuMs is the kernel's count, with four tenants at once on a busy machine", async (t) => {
  const sandbox = makeSandbox({ workers: 1, timeout: 60_000 }, t);
  const code = `meet(); ${await computing(sandbox, 600)} meet()`;
  // A thread's start is not its run's, and it can exit with the run. So the counts are read while all four guests wait.
  const readings = [];
  const waiting = [];
  const meet = blocking(async () => {
    const { pass, open } = gate();
    if (waiting.push(open) === 4) {
      readings.push(workerThreadsCpuMs());
      for (const release of waiting.splice(0)) release();
    }
    await pass();
  });
  // A first call is slow, and would be charged before the first reading.
  await times(4, (index) => valueFrom(sandbox, 'meet()', { globals: { meet }, tenant: `t${index}` }));
  t.after(loadCores(60).stop);
  const results = await times(4, (index) =>
    sandbox.run({ code, globals: { meet }, tenant: `t${index}`, cpuTimeout: 1500 }),
  );
  deepStrictEqual(tally(results), { ok: 4 });

  // The guests' threads are the busiest. The others keep the limits, or start as spares.
  const [before, after] = readings.slice(-2);
  const largestFirst = (a, b) => b - a;
  const counted = [...after].map(([thread, ms]) => ms - (before.get(thread) ?? 0)).sort(largestFirst);
  const charged = results.map(({ cpuMs }) => cpuMs).sort(largestFirst);
  ok(
    charged.every((ms, rank) => Math.abs(ms - counted[rank]) < 0.1 * counted[rank]),
    `${charged} ms were charged, and the kernel counted ${counted}`,
  );
});

test('waiting for a core on a busy machine is not charged to timeout', async (t) => {
  const sandbox = makeSandbox({}, t);
  const code = await computing(sandbox, 200);
  for (let i = 0; i < 3; i++) t.after(loadCores(60).stop);
  deepStrictEqual(tally(await times(4, (index) => sandbox.run({ code, tenant: `t${index}`, timeout: 500 }))), {
    ok: 4,
  });
});

test('a stalled host is not charged to the runs that call it', async (t) => {
  const sandbox = makeSandbox({ globals: { host }, timeout: 1000 }, t);
  const { pass, open, reached } = gate();
  const code = 'await pass(); await new Promise((r) => setTimeout(r, 100)); await host.echo(1)';
  await times(8, (index) => valueFrom(sandbox, '1', { tenant: `t${index}` }));
  const runs = times(8, (index) => sandbox.run({ code, globals: { pass }, tenant: `t${index}` }));
  await reached;
  open();
  await sleep(30);
  stall(2000);
  deepStrictEqual(tally(await runs), { ok: 8 });
});

test('a slow host function is still charged, and limit says which clock ran out', async (t) => {
  const sandbox = makeSandbox({ globals: { host } }, t);
  const waiter = await sandbox.run({ code: 'await host.sleep(5000)', timeout: 200, cpuTimeout: 100 });
  const spinner = await sandbox.run({ code: 'for (;;);', timeout: 30_000, cpuTimeout: 100 });
  deepStrictEqual(
    [waiter, spinner].map(({ status, limit, error }) => [status, limit, error]),
    [
      ['timeout', 'timeout', 'Timed out'],
      ['timeout', 'cpuTimeout', 'Timed out'],
    ],
  );
});

test('runs that have called the host, and are computing or waiting, outlast any offender', async (t) => {
  const sandbox = makeSandbox({ workers: 1, globals: { host }, timeout: 20_000, memoryLimit: 64 }, t);
  const work = await computing(sandbox, 20);
  for (const offence of OFFENCES) {
    let isOver = false;
    const globals = { over: async () => isOver };
    const innocents = [
      `do { ${work} } while (!(await over()))`,
      'do await host.sleep(50); while (!(await over()))',
    ].map((code, index) => sandbox.run({ code, globals, tenant: `innocent-${index}` }));
    await sleep(100);
    const { status } = await sandbox.run({ code: `await host.echo(1); ${offence}`, tenant: `bad ${offence}` });
    await sleep(100);
    isOver = true;
    deepStrictEqual([status, tally(await Promise.all(innocents))], ['memory', { ok: 2 }], offence);
  }
});

test("a run that is stopped for memory has its peak, and its neighbour's figure is not swollen", async (t) => {
  const sandbox = makeSandbox({ workers: 1, memoryLimit: 64, timeout: 20_000 }, t);
  for (const code of OFFENCES.filter((offence) => offence.includes('for ('))) {
    const neighbour = sandbox.run({ code: 'await new Promise((r) => setTimeout(r, 500))', tenant: 'neighbour' });
    const { status, limit, memoryBytes } = await sandbox.run({ code, tenant: code });
    deepStrictEqual([status, limit], ['memory', 'memoryLimit']);
    ok(memoryBytes > 16 * 2 ** 20, `${code}: ${memoryBytes} bytes`);
    ok((await neighbour).memoryBytes < 16 * 2 ** 20);
  }
});

test("spinners on every core do not hold up another tenant's run, new or waking", async (t) => {
  const sandbox = makeSandbox({}, t);
  const { pass, open, reached } = gate();
  const waking = valueFrom(sandbox, 'await pass(); 2', { globals: { pass }, tenant: 'waking', timeout: 60_000 });
  await reached;
  const controller = new AbortController();
  const spin = { code: 'for (;;);', timeout: 60_000, signal: controller.signal };
  const spinners = times(12, (index) => sandbox.run({ ...spin, tenant: `spinner-${index}` }));
  await sleep(500);
  open();
  equal(await waking, 2);
  equal(await valueFrom(sandbox, '1', { tenant: 'new' }), 1);
  controller.abort();
  deepStrictEqual(tally(await spinners), { aborted: 12 });
});

test('a tenant that once overran its memory does not wait for other offenders', async (t) => {
  const sandbox = makeSandbox({ memoryLimit: 32, timeout: 60_000 }, t);
  for (const tenant of ['reformed', 'other-0', 'other-1']) {
    equal((await sandbox.run({ code: OFFENCES[0], tenant })).status, 'memory');
  }
  const controller = new AbortController();
  const others = times(6, (i) =>
    sandbox.run({ code: 'for (;;);', tenant: `other-${i % 2}`, signal: controller.signal }),
  );
  await sleep(200);
  equal(await valueFrom(sandbox, '1 + 1', { tenant: 'reformed' }), 2);
  controller.abort();
  deepStrictEqual(tally(await others), { aborted: 6 });
});
