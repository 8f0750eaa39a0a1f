// close() and an abort work at whatever moment they come.
import { deepStrictEqual, equal, ok, rejects } from 'node:assert/strict';
import { test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { loadCores } from '../../../support/load.js';
import { host, makeSandbox, valueFrom } from '../../../support/sandbox.js';
import { isAlive, processesNaming } from '../../../support/workers.js';
import { tally, times } from './support.js';

test('close resolves and leaves no process, however soon it comes on a busy machine', {
  timeout: 120_000,
}, async (t) => {
  t.after(loadCores(120).stop);
  // A jail that has lost its parent is no longer this process's descendant, so it is found by what it runs.
  const worker = new URL('../../../../dist/worker/', import.meta.url).pathname;
  const before = new Set(processesNaming(worker));
  for (let round = 0; round < 40; round++) {
    const sandbox = makeSandbox({}, t);
    const run = sandbox.run({ code: 'for (;;);', timeout: 60_000 });
    const opening = round % 2 && sandbox.session().catch(({ code }) => equal(code, 'GLOVEBOX_CLOSED'));
    await sleep(round < 30 ? round / 2 : (round - 29) * 20);
    await sandbox.close();
    await opening;
    equal((await run).status, 'aborted');
    deepStrictEqual(
      processesNaming(worker).filter((pid) => !before.has(pid) && isAlive(pid)),
      [],
    );
  }
});

test('a run can be aborted at any moment of its life', async (t) => {
  const sandbox = makeSandbox({ globals: { host }, timeout: 60_000 }, t);
  const kinds = [
    { code: 'for (;;);' },
    { code: 'for (;;) await host.echo(1)' },
    { code: 'await new Promise((r) => setTimeout(r, 1e6))', network: { allow: [] } },
    { code: `${'let a: number[] = []; {'.repeat(200)}${'}'.repeat(200)} for (;;);`, lang: 'typescript' },
  ];
  const results = await times(60, (index) =>
    sandbox.run({ ...kinds[index % 4], tenant: `t${index % 7}`, signal: AbortSignal.timeout(index * 5) }),
  );
  deepStrictEqual(tally(results), { aborted: 60 });
  equal(await valueFrom(sandbox, '1 + 1'), 2);
});

test('an async onLog that rejects makes run reject, and the host lives', async (t) => {
  const sandbox = makeSandbox({}, t);
  const failure = new Error('from the listener');
  const onLog = async () => {
    await sleep(20);
    throw failure;
  };
  for (const code of ['console.log(1)', 'console.log(1); await new Promise((r) => setTimeout(r, 2000))']) {
    await rejects(sandbox.run({ code, onLog }), (error) => error === failure);
  }
  ok(await valueFrom(sandbox, 'true'));
});
