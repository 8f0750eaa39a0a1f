// memoryBudget bounds all workers and jails together, by making runs wait and never by failing them.
import { deepStrictEqual, equal, ok } from 'node:assert/strict';
import { test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { gate, host, makeSandbox, valueFrom } from '../../../support/sandbox.js';
import { childrenMib } from '../../../support/workers.js';
import { tally, times } from './support.js';

/** What `work` gives, and the most that this process's children held meanwhile. */
async function withPeak(work) {
  let peakMib = 0;
  const timer = setInterval(() => {
    peakMib = Math.max(peakMib, childrenMib());
  }, 50);
  const results = await work.finally(() => clearInterval(timer));
  return { results, peakMib };
}

const HOLD = 'const held = new Uint8Array(90e6).fill(1); await host.sleep(400); held.length';

test("one tenant's waiting runs, each under its limit, stay within the budget", async (t) => {
  const sandbox = makeSandbox({ memoryBudget: 700, globals: { host } }, t);
  const { results, peakMib } = await withPeak(times(20, () => sandbox.run({ code: HOLD, tenant: 'heavy' })));
  deepStrictEqual(tally(results), { ok: 20 });
  ok(peakMib < 700, `${peakMib} MiB were held`);
});

test('runs that wait first and allocate afterwards stay within the budget', async (t) => {
  const sandbox = makeSandbox({ memoryBudget: 700, globals: { host } }, t);
  const code = `await host.sleep(300); ${HOLD}`;
  const { results, peakMib } = await withPeak(times(20, () => sandbox.run({ code, tenant: 'heavy' })));
  deepStrictEqual(tally(results), { ok: 20 });
  ok(peakMib < 700, `${peakMib} MiB were held`);
});

test('programs and snippets share the budget', async (t) => {
  const sandbox = makeSandbox({ memoryBudget: 700, memoryLimit: 128 }, t);
  const program = { lang: 'python3', code: 'import time\nheld = b"x" * 90_000_000\ntime.sleep(0.4)' };
  const snippet = { code: HOLD, globals: { host } };
  const { results, peakMib } = await withPeak(times(20, (index) => sandbox.run(index % 2 ? program : snippet)));
  deepStrictEqual(tally(results), { ok: 20 });
  ok(peakMib < 700, `${peakMib} MiB were held`);
});

test("a light tenant does not wait for the end of a heavy tenant's line", async (t) => {
  const sandbox = makeSandbox({ memoryBudget: 700, globals: { host } }, t);
  const controller = new AbortController();
  const heavy = times(60, () => sandbox.run({ code: HOLD, tenant: 'heavy', signal: controller.signal }));
  await sleep(500);
  equal(await valueFrom(sandbox, '1', { tenant: 'light' }), 1);
  controller.abort();
  ok(tally(await heavy).aborted > 30);
});

test('idle isolates give way to the budget', async (t) => {
  const sandbox = makeSandbox({ memoryBudget: 500, memoryLimit: 32 }, t);
  const { results, peakMib } = await withPeak(times(500, (index) => sandbox.run({ code: '1', tenant: `t${index}` })));
  deepStrictEqual(tally(results), { ok: 500 });
  ok(peakMib < 500, `${peakMib} MiB were held`);
});

test('500 small runs can wait at once under the default budget', async (t) => {
  const sandbox = makeSandbox({ timeout: 120_000 }, t);
  const { pass, open } = gate();
  let waiting = 0;
  const wait = async () => {
    if (++waiting === 500) open();
    await pass();
  };
  deepStrictEqual(tally(await times(500, () => sandbox.run({ code: 'await wait()', globals: { wait } }))), { ok: 500 });
});
