// The queue before Node's thread pool, with work that ends when the test says.
import { deepStrictEqual, equal } from 'node:assert/strict';
import { test } from 'node:test';
import { setImmediate as tick } from 'node:timers/promises';
import { buildSync } from 'esbuild';

// The build has it only inside the crypto tool.
const [{ text }] = buildSync({ entryPoints: ['src/worker/services/thread-pool.ts'], write: false }).outputFiles;
const { onThreadPool } = await import(`data:text/javascript,${encodeURIComponent(text)}`);

function job(tenant) {
  const controller = new AbortController();
  const state = { hasBegun: false, abort: () => controller.abort() };
  state.result = onThreadPool({ tenant, signal: controller.signal, excuse: () => () => {} }, () => {
    state.hasBegun = true;
    return new Promise((resolve) => {
      state.finish = () => resolve(tenant);
    });
  });
  return state;
}

const begun = (jobs) => jobs.map(({ hasBegun }) => hasBegun);

test('a derivation whose run ends while it waits for a thread never begins', async () => {
  const running = ['a', 'b', 'c', 'd'].map(job);
  const waiting = ['e', 'f'].map(job);
  waiting[0].abort();
  deepStrictEqual(begun(waiting), [false, false]);
  for (const each of running) each.finish();
  await tick();
  deepStrictEqual(begun(waiting), [false, true]);
  waiting[1].finish();
  deepStrictEqual(await Promise.all(waiting.map(({ result }) => result)), [undefined, 'f']);
});

test('a tenant waits for the derivation that its aborted run left, and others do not', async () => {
  const left = job('a');
  left.abort();
  const [same, other] = ['a', 'b'].map(job);
  await tick();
  deepStrictEqual(begun([same, other]), [false, true]);
  left.finish();
  await tick();
  for (const each of [same, other]) each.finish();
  equal(await same.result, 'a');
});
