import { deepStrictEqual, ok } from 'node:assert/strict';
import { test } from 'node:test';
import { soak } from './soak.js';

test('under a mix of good and bad guests on a busy machine, every call gets its own right result', async () => {
  const report = await soak({
    snippets: 25_000,
    programs: 250,
    sessions: 6,
    tenants: 30,
    kills: 3,
    load: true,
    seed: 20270102,
  });
  const { results, wrong, crashedOtherwise, sessionsLostOtherwise, processesLeft, samples } = report;
  deepStrictEqual(
    { results, wrong, crashedOtherwise, sessionsLostOtherwise, processesLeft },
    { results: 25_750, wrong: [], crashedOtherwise: 0, sessionsLostOtherwise: 0, processesLeft: 0 },
  );
  ok(report.crashedByKill < 64 * 3, `${report.crashedByKill} runs ended as crashed`);
  // Each of the runs in flight may be a program, with its processes and descriptors.
  ok(
    samples.every(({ descriptors, processes }) => descriptors < 600 && processes < 300),
    JSON.stringify(samples),
  );
});
