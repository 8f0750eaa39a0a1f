import { deepStrictEqual, ok } from 'node:assert/strict';
import { test } from 'node:test';
import { soak } from './soak.js';

test('under a mix of good and bad guests, every call gets its own right result', async () => {
  const report = await soak({ snippets: 25_000, programs: 250, tenants: 30, kills: 3, seed: 20270102 });
  const { results, wrong, crashedOtherwise, processesLeft, samples } = report;
  deepStrictEqual(
    { results, wrong, crashedOtherwise, processesLeft },
    { results: 25_250, wrong: [], crashedOtherwise: 0, processesLeft: 0 },
  );
  ok(report.crashedByKill < 64 * 3, `${report.crashedByKill} runs ended as crashed`);
  // Each of the runs in flight may be a program, with its processes and descriptors.
  ok(
    samples.every(({ descriptors, processes }) => descriptors < 600 && processes < 300),
    JSON.stringify(samples),
  );
});
