// Whose memory is whose, which isolates are kept, and how a batch's CPU time is shared.
import { deepStrictEqual, equal } from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { test } from 'node:test';
import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';

/** The worker is built only as a bundle. */
async function bundled(path) {
  const entryPoints = [fileURLToPath(new URL(`../../src/worker/${path}.ts`, import.meta.url))];
  const { outputFiles } = await build({ entryPoints, bundle: true, platform: 'node', format: 'esm', write: false });
  return `data:text/javascript,${encodeURIComponent(outputFiles[0].text)}`;
}

const load = async (path) => import(await bundled(path));

const { advance, overLimit } = await load('limits/attribution');
const { computingThread } = await load('limits/cpu-meter');
const { evictions, isReusable, isWorthKeeping, runsBeforeRecycling } = await load('isolates/reuse-policy');
const { Batch } = await load('isolates/batch');

const MIB = 2 ** 20;

for (const [what, own, isSure, touched, growth, expected] of [
  ['what it touches and keeps', 50, true, 50, 50, [60, 60]],
  ["nothing of a neighbour's growth", 0, true, 500, 500, [10, 10]],
  ['garbage only at most', 50, true, 50, 0, [10, 60]],
  ["less for a neighbour's frees", 50, true, 50, -500, [0, 60]],
  ["faults that may be another guest's only at most", 50, false, 50, 50, [10, 60]],
  ['huge pages, if only it has faulted', 1, true, 1, 400, [410, 410]],
  ['huge pages only at most, if others have', 1, true, 2, 400, [11, 409]],
]) {
  test(`a guest is charged ${what}`, () => {
    const { atLeastBytes, atMostBytes } = advance({ atLeastBytes: 10, atMostBytes: 10 }, own, isSure, {
      touchedBytes: touched,
      growthBytes: growth,
    });
    deepStrictEqual([atLeastBytes, atMostBytes], expected);
  });
}

const guest = (name, atLeast, atMost, workerGrowth) => ({
  name,
  atLeastBytes: atLeast * MIB,
  atMostBytes: atMost * MIB,
  allowedBytes: 100 * MIB,
  workerGrowthBytes: workerGrowth * MIB,
});

for (const [what, guests, expected] of [
  ['one that surely holds too much', [guest('a', 99, 9000, 200), guest('b', 101, 101, 200)], 'b'],
  ['none for garbage', [guest('a', 0, 9000, 300)], undefined],
  ['none that has touched little, however the worker grows', [guest('a', 90, 90, 9000)], undefined],
  ['one whose memory the frees of others hide', [guest('a', 5, 9000, 600), guest('b', 60, 600, 600)], 'b'],
]) {
  test(`the worker stops ${what}`, () => equal(overLimit(guests)?.name, expected));
}

const thread = (id, gainedMs, isRunnable) => ({ id, gainedMs, isRunnable });

for (const [what, candidates, expected] of [
  ['the one that has computed and still does', [thread(1, 0.2, false), thread(2, 4, true)], 2],
  ['not known from too little', [thread(1, 0, false), thread(2, 0.5, true)], undefined],
  ['not known while two have computed', [thread(1, 3, false), thread(2, 4, true)], undefined],
  ['not one that has gone to sleep', [thread(1, 40, false), thread(2, 3, true)], undefined],
  ['not known while another waits for a core', [thread(1, 4, true), thread(2, 0, true)], undefined],
]) {
  test(`a turn's thread is ${what}`, () => equal(computingThread(candidates), expected));
}

const keeps = (newcomer, usedMib, chance = 0.9) =>
  isWorthKeeping(
    { bytes: MIB, wastedNewcomers: 0, ...newcomer },
    { usedBytes: usedMib * MIB, maxBytes: 1000 * MIB },
    chance,
  );

for (const [what, actual, expected] of [
  ['a small heap is reused', isReusable(128, 31 * MIB, 0), true],
  ['a large heap is not', isReusable(4096, 257 * MIB, 0), false],
  ['a larger limit allows more', isReusable(1024, 200 * MIB, 200 * MIB), true],
  ['nor a quarter of a small limit', isReusable(32, 9 * MIB, 0), false],
  ['nor memory left off the heap', isReusable(128, MIB, 33 * MIB), false],
  ['a first-time tenant is kept while the cache is small', keeps({}, 100), true],
  ['and not afterwards', keeps({}, 500), false],
  ['unless the worker is behind', keeps({ isBehind: true }, 500), true],
  ['and such isolates are not being wasted', keeps({ isBehind: true, wastedNewcomers: 64 }, 500), false],
  ['one that comes back is kept', keeps({ hasComeBack: true }, 500), true],
  ['in a full cache, seldom', keeps({ hasComeBack: true }, 1000), false],
  ['but sometimes', keeps({ hasComeBack: true }, 1000, 0.05), true],
  ["a tenant's first context is recycled", runsBeforeRecycling(true), 0],
  ['with no tenant, a script must come back first', runsBeforeRecycling(false), 1],
]) {
  test(`reuse: ${what}`, () => equal(actual, expected));
}

for (const [what, excessBytes, now, count] of [
  ['none while there is room', 0, 5000, 0],
  ['the longest idle, until there is room', 11, 5000, 2],
  ['those that have been idle too long', 0, 20_500, 1],
  ['no more than there are', 99, 5000, 3],
]) {
  const entries = [0, 1000, 2000].map((idleSince) => ({ bytes: 10, idleSince }));
  test(`eviction takes ${what}`, () => deepStrictEqual(evictions(entries, excessBytes, now), entries.slice(0, count)));
}

test('a quick run in a batch is not charged for the spinner behind it, however late its result is heard', (t) => {
  t.mock.timers.enable({ apis: ['Date'], now: 0 });
  const charged = [0, 0, 0];
  const runs = [...charged.keys()].map((index) => ({ clock: { chargeCpu: (ms) => (charged[index] += ms) } }));
  const batch = new Batch([...runs]);
  t.mock.timers.tick(100);
  batch.chargeCpu(100);
  batch.finish({ status: 'ok' }, 1);
  deepStrictEqual(batch.takeFinished(), []);
  batch.declineAfter(2);
  deepStrictEqual([batch.takeFinished().length, batch.takeDeclined(), charged], [1, [runs[2]], [1, 99, 0]]);
});

test('with no counts for threads, as on macOS, guests that share one busy core are not taken to be asleep', async () => {
  // The permission model hides /proc. One thread computes, for 100 guests that all want a core.
  const input = `
    import { once } from 'node:events';
    import { setTimeout as sleep } from 'node:timers/promises';
    import { Worker } from 'node:worker_threads';
    const { cpuMeter } = await import(${JSON.stringify(await bundled('limits/cpu-meter'))});
    const charged = { cpuMs: 0, sleepMs: 0 };
    const guest = {
      isGuest: true,
      wallMs: () => performance.now(),
      chargeCpu: (ms) => (charged.cpuMs += ms),
      chargeSleep: (ms) => (charged.sleepMs += ms),
    };
    async function tick(count) {
      for (let i = 0; i < count; i++) {
        await sleep(10);
        cpuMeter.sample();
        cpuMeter.identify();
      }
      return { ...charged };
    }
    const spinner = new Worker('for (const end = Date.now() + 20_000; Date.now() < end; );', { eval: true });
    await once(spinner, 'online');
    for (let i = 0; i < 100; i++) cpuMeter.start(guest);
    const computing = await tick(40);
    await spinner.terminate();
    console.log(JSON.stringify({ computing, asleep: await tick(20) }));`;
  const flags = ['--permission', '--allow-worker', '--no-warnings', '--input-type=module'];
  const { computing, asleep } = JSON.parse(execFileSync(process.execPath, flags, { input }));
  // A loaded machine may starve the thread for a moment. Asleep throughout, the guests would be charged over 30 s.
  deepStrictEqual([computing.cpuMs > 0, computing.sleepMs < 10_000], [true, true], JSON.stringify(computing));
  equal(asleep.sleepMs > computing.sleepMs, true);
});
