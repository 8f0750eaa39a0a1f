// The queue, and what is left when a run, a sandbox or its host ends.
import assert from 'node:assert/strict';
import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, openSync, readdirSync } from 'node:fs';
import { test } from 'node:test';
import { promisify } from 'node:util';
import {
  descendants,
  eachBackend,
  eventually,
  has,
  isAlive,
  markedSeconds,
  processesWith,
  started,
} from './support/jail.js';

const SPIN = 'echo; while :; do :; done';

/** Node's arguments for a host of its own, in which `sandbox` is open. */
const host = (backend, code) => [
  '--input-type=module',
  '-e',
  `import { Sandbox } from '${import.meta.resolve('glovebox')}';
  const sandbox = new Sandbox({ backend: '${backend}' });
  ${code}`,
];

eachBackend('lifetime', ({ backend, open }) => {
  test('close aborts the runs in hand, and leaves no process or descriptor', async () => {
    const { sandbox, run, out } = open({ workers: 1 });
    const descriptors = () => readdirSync('/proc/self/fd').length;
    // Node opens a few descriptors of its own at its first spawn.
    await promisify(execFile)('true');
    const [processesBefore, descriptorsBefore] = [descendants(process.pid), descriptors()];
    for (const lang of ['python3', 'node', 'sh']) await out(lang, '');
    const { result } = await started(run, 'sh', SPIN);
    const queued = run('sh', SPIN);
    const ours = descendants(process.pid).filter((pid) => !processesBefore.includes(pid));
    await sandbox.close();
    assert.deepEqual([(await result).status, (await queued).status], ['aborted', 'aborted']);
    assert.deepEqual(ours.filter(isAlive), []);
    await eventually(() => descriptors() <= descriptorsBefore, 'descriptors close');
    await assert.rejects(run('sh', ''), { code: 'GLOVEBOX_CLOSED' });
  });

  test('close during the first start leaves nothing', async () => {
    for (const ms of [0, 10, 40]) {
      const before = descendants(process.pid);
      const { sandbox, run } = open();
      const result = run('python3', 'import time; time.sleep(60)');
      await new Promise((resolve) => setTimeout(resolve, ms));
      await sandbox.close();
      has(await result, { status: 'aborted' });
      assert.deepEqual(
        descendants(process.pid).filter((pid) => !before.includes(pid)),
        [],
      );
    }
  });

  test('an idle sandbox lets its host exit, and a busy one does not', async () => {
    const code = `sandbox.run({ lang: 'python3', code: 'import time; time.sleep(0.2); print(1)' }).then((r) => console.log(r.stdout))`;
    const { stdout } = await promisify(execFile)(process.execPath, host(backend, code), { timeout: 30_000 });
    assert.equal(stdout, '1\n\n');
  });

  test('nothing outlives a host that is killed', async () => {
    const code = `await sandbox.run({ lang: 'node', code: '' });
      await sandbox.run({ lang: 'sh', code: 'setsid sleep 300 & echo; wait', onStdout: console.log });`;
    const child = spawn(process.execPath, host(backend, code), { stdio: ['ignore', 'pipe', 'inherit'] });
    await once(child.stdout, 'data');
    const all = descendants(child.pid);
    assert.ok(all.length >= 4);
    child.kill('SIGKILL');
    await eventually(() => !all.some(isAlive), 'the jail ends');
  });

  test('a descriptor that the host inherited does not reach a program', async () => {
    const file = openSync(import.meta.filename);
    const code = `console.log((await sandbox.run({ lang: 'sh', code: 'cat <&9; cat /proc/self/fd/40' })).stdout)`;
    const stdio = Object.assign(Array(41).fill('ignore'), { 1: 'pipe', 9: file, 40: file });
    const child = spawn(process.execPath, host(backend, code), { stdio });
    closeSync(file);
    assert.equal((await child.stdout.toArray()).join(''), '\n');
  });

  test('when the jail is killed its run is crashed, and the next works', async () => {
    const before = descendants(process.pid);
    const { run, out } = open();
    const seconds = markedSeconds();
    const { result } = await started(run, 'sh', `echo; sleep ${seconds}`);
    // The deepest two are the program. Above them are its cell and the launcher.
    await eventually(() => processesWith(seconds).length > 0, 'sleep starts');
    process.kill(
      descendants(process.pid)
        .filter((pid) => !before.includes(pid))
        .at(-4),
      'SIGKILL',
    );
    has(await result, { status: 'crashed', stdout: '\n' });
    await eventually(() => processesWith(seconds).length === 0, 'sleep ends');
    assert.equal(await out('sh', 'echo again'), 'again\n');
  });

  test('a full queue is busy, and time in the queue is not counted', async () => {
    const { run } = open({ workers: 1, maxQueue: 1 });
    const spinner = await started(run, 'sh', SPIN, { timeout: 1200 });
    const [queued, refused] = [run('sh', ':', { timeout: 600 }), run('sh', ':')];
    has(await refused, { status: 'busy', exitCode: null });
    has(await queued, { status: 'ok' });
    has(await spinner.result, { status: 'timeout' });
  });

  test('a program that waits does not hold a core', async () => {
    const { run, out } = open({ workers: 1 });
    const sleeper = await started(run, 'sh', 'echo; sleep 300');
    assert.equal(await out('sh', 'echo past'), 'past\n');
    sleeper.abort();
    has(await sleeper.result, { status: 'aborted' });
  });

  test("one tenant's spinners do not shut out another", async () => {
    const { run, out } = open({ workers: 1 });
    const controller = new AbortController();
    // By waiting at first, several get to spin at once.
    const greedy = { tenant: 'greedy', signal: controller.signal };
    const spinners = [1, 2, 3].map(() => run('sh', `sleep 0.5; ${SPIN}`, greedy));
    await new Promise((resolve) => setTimeout(resolve, 1000));
    assert.equal(await out('sh', 'echo past', { tenant: 'modest' }), 'past\n');
    controller.abort();
    assert.deepEqual(
      (await Promise.all(spinners)).map(({ status }) => status),
      ['aborted', 'aborted', 'aborted'],
    );
  });
});
