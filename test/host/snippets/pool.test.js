import { deepStrictEqual, equal, match, ok, rejects } from 'node:assert/strict';
import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { engine, eventually, gate, host, makeSandbox, valueFrom } from '../../support/sandbox.js';
import { descendants, environmentOf, isAlive, workerPids } from '../../support/workers.js';

const script = (body) => [
  '--input-type=module',
  '-e',
  `import { Sandbox } from 'glovebox'; const sandbox = new Sandbox({ engine: '${engine}' }); ${body}`,
];

/** Starts spinners that go on until the function that it returns is called. */
function spin(sandbox, count, options) {
  const controller = new AbortController();
  const runs = Array.from({ length: count }, () =>
    sandbox.run({ code: 'for(;;);', timeout: 60_000, signal: controller.signal, ...options }),
  );
  return async () => {
    controller.abort();
    return (await Promise.all(runs)).map(({ status }) => status);
  };
}

test('a quick run does not wait for a spinner', async (t) => {
  for (const workers of [1, 2]) {
    const sandbox = makeSandbox({ workers }, t);
    const stop = spin(sandbox, 1);
    equal(await valueFrom(sandbox, 'return 7'), 7);
    deepStrictEqual(await stop(), ['aborted']);
  }
});

test('runs batched behind a spinner are freed, and each happens once', async (t) => {
  const sandbox = makeSandbox({ tenant: 'a' }, t);
  const code = 'console.log(params); while (params === 20); params';
  await Promise.all(Array.from({ length: 300 }, () => valueFrom(sandbox, code, { params: 0 })));
  const controller = new AbortController();
  const heard = [];
  const runs = Array.from({ length: 60 }, (_, params) =>
    sandbox.run({ code, params, timeout: 60_000, signal: controller.signal, onLog: ({ text }) => heard.push(+text) }),
  );
  const others = await Promise.all(runs.filter((_, index) => index !== 20));
  deepStrictEqual(
    others.map(({ value }) => value),
    [...runs.keys()].filter((index) => index !== 20),
  );
  controller.abort();
  equal((await runs[20]).status, 'aborted');
  deepStrictEqual(
    heard.sort((a, b) => a - b),
    [...runs.keys()],
  );
});

test("one tenant's spinners do not starve another", async (t) => {
  const sandbox = makeSandbox({}, t);
  const stops = [1, 2, 3, 4, 5, 6].map((n) => spin(sandbox, 5, { tenant: 'greedy', code: `for(;;); // ${n}` }));
  await sleep(300);
  for (let i = 0; i < 5; i++) equal(await valueFrom(sandbox, '1', { tenant: 'meek' }), 1);
  deepStrictEqual(new Set((await Promise.all(stops.map((stop) => stop()))).flat()), new Set(['aborted']));
});

test('time in the queue is not counted', async (t) => {
  const sandbox = makeSandbox({ workers: 1, timeout: 400 }, t);
  const code = 'for (const end = Date.now() + 80; Date.now() < end; ); 1';
  deepStrictEqual(await Promise.all(Array.from({ length: 10 }, () => valueFrom(sandbox, code))), Array(10).fill(1));
});

test("a full queue gives busy, at the cost of the longest tenant's line", async (t) => {
  const sandbox = makeSandbox({ workers: 1, maxQueue: 3 }, t);
  const stop = spin(sandbox, 10, { tenant: 'flood' });
  equal(await valueFrom(sandbox, '1', { tenant: 'other' }), 1);
  deepStrictEqual(await stop(), [...Array(3).fill('aborted'), ...Array(7).fill('busy')]);
  equal(await valueFrom(makeSandbox({ maxQueue: 0 }, t), '2'), 2);
});

test('a run whose worker is killed ends at once, and the next succeeds', async (t) => {
  const sandbox = makeSandbox({ workers: 1 }, t);
  const { pass, reached } = gate();
  const running = sandbox.run({ code: 'console.log("early"); await pass()', globals: { pass }, timeout: 60_000 });
  await reached;
  for (const pid of workerPids()) process.kill(pid, 'SIGKILL');
  const { status, logs } = await running;
  deepStrictEqual([status, logs.length], ['crashed', 1]);
  equal(await valueFrom(sandbox, '1 + 1'), 2);
});

test('a bystander that has done nothing visible is started again', async (t) => {
  const sandbox = makeSandbox({ workers: 1, timeout: 60_000 }, t);
  const bystander = sandbox.run({
    code: 'console.log("once"); await new Promise((r) => setTimeout(r, 700)); 5',
    tenant: 'a',
  });
  const { pass, reached } = gate();
  const culprit = sandbox.run({ code: 'pass(); for(;;);', globals: { pass }, tenant: 'b' });
  await reached;
  await sleep(100);
  for (const pid of workerPids()) process.kill(pid, 'SIGKILL');
  const { value, logs } = await bystander;
  deepStrictEqual([(await culprit).status, value, logs.length], ['crashed', 5, 1]);
});

test('the host stops a run whose worker is frozen', async (t) => {
  const sandbox = makeSandbox({ workers: 1 }, t);
  const { pass, reached } = gate();
  const running = sandbox.run({ code: 'await pass()', globals: { pass }, timeout: 400 });
  await reached;
  const [pid] = workerPids();
  process.kill(pid, 'SIGSTOP');
  equal((await running).status, 'timeout');
  await eventually(() => !isAlive(pid), 'the worker is gone');
  equal(await valueFrom(sandbox, '1 + 1'), 2);
});

test('a guest that cannot be stopped costs its neighbour nothing', async (t) => {
  const sandbox = makeSandbox({ workers: 1, memoryLimit: 64 }, t);
  const { pass, reached, open } = gate();
  const neighbour = valueFrom(sandbox, 'await pass(); 5', { globals: { pass }, tenant: 'good', timeout: 60_000 });
  await reached;
  for (const code of ["const d={}; for(let n=0;;n++) d['row'+n]=n", 'new Array(6e8).fill(1.5)']) {
    match(
      (await sandbox.run({ code, tenant: 'bad', timeout: code.includes('row') ? 30_000 : 200 })).status,
      /memory|timeout/,
    );
  }
  open();
  equal(await neighbour, 5);
});

test('a host that blocks past a deadline blames nobody', async (t) => {
  const sandbox = makeSandbox({ globals: { host } }, t);
  await valueFrom(sandbox, '1');
  const running = valueFrom(sandbox, 'await new Promise((r) => setTimeout(r, 100)); 3', { timeout: 400 });
  await sleep(50);
  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 1600);
  equal(await running, 3);
});

test("a worker has none of the host's environment", async (t) => {
  await valueFrom(makeSandbox({}, t), '1');
  const names = environmentOf(workerPids()[0]).map((pair) => pair.split('=')[0]);
  deepStrictEqual(names.filter((name) => name !== 'PWD').sort(), ['LC_ALL', 'TZ']);
});

test('close ends the runs in hand and leaves no process', async () => {
  const sandbox = makeSandbox();
  const runs = Array.from({ length: 6 }, () => sandbox.run({ code: 'for(;;);', timeout: 60_000 }));
  await eventually(() => workerPids().length === 2, 'two workers start');
  const pids = descendants();
  await sandbox[Symbol.asyncDispose]();
  deepStrictEqual(new Set((await Promise.all(runs)).map(({ status }) => status)), new Set(['aborted']));
  await eventually(() => !pids.some(isAlive), 'none is left');
  await rejects(sandbox.run({ code: '1' }), { code: 'GLOVEBOX_CLOSED' });
});

test('an idle sandbox does not keep the process alive, and a run does', () => {
  const body =
    'sandbox.run({ code: "await new Promise((r) => setTimeout(r, 200)); 7" }).then(({ output }) => console.log(output))';
  const { status, stdout } = spawnSync(process.execPath, script(body), { encoding: 'utf8', timeout: 20_000 });
  deepStrictEqual([status, stdout], [0, '7\n']);
});

for (const backend of ['auto', 'firejail']) {
  test(`workers do not outlive a host that is killed (${backend === 'auto' ? 'jailed' : 'plain'})`, async () => {
    const body = `await new Sandbox({ engine: '${engine}', backend: '${backend}' }).run({ code: "console.log(1); for(;;);", timeout: 30000, onLog: () => console.log("spinning") })`;
    const child = spawn(process.execPath, script(body), { stdio: ['ignore', 'pipe', 'inherit'] });
    await once(child.stdout, 'data');
    const pids = descendants(child.pid);
    ok(pids.length > 0);
    child.kill('SIGKILL');
    await eventually(() => !pids.some(isAlive), 'none is left');
  });
}

test('a worker that cannot boot gives one clear error, and is not started again and again', () => {
  const body = `
    import { subscribe } from 'node:diagnostics_channel';
    let spawned = 0;
    subscribe('child_process', () => spawned++);
    process.execPath = '/usr/bin/false';
    const codes = new Set();
    for (let i = 0; i < 20; i++) await sandbox.run({ code: '1' }).catch((error) => codes.add(error.code));
    console.log([...codes, spawned].join())`;
  equal(
    spawnSync(process.execPath, script(body), { encoding: 'utf8', timeout: 20_000 }).stdout,
    'GLOVEBOX_WORKER_BOOT,1\n',
  );
});

test('probe and verify say what holds', async (t) => {
  const sandbox = makeSandbox({ allowEval: true, timeout: 1, outputLimit: 0 }, t);
  const probe = await sandbox.probe();
  equal(probe.engine, engine);
  ok(probe.layers.snippets.includes('no network'));
  ok(probe.languages.some(({ name, available }) => name === 'typescript' && available));
  ok((await sandbox.verify()).includes('eval is refused'));
});

test('verify rejects where a limit is being dropped', async (t) => {
  const sandbox = makeSandbox({}, t);
  const run = sandbox.run.bind(sandbox);
  sandbox.run = ({ memoryLimit: _dropped, ...options }) => run(options);
  await rejects(sandbox.verify(), { code: 'GLOVEBOX_VERIFY_FAILED', message: /memory hog/ });
});

test("a neighbour's long wait is not held against a new run", async (t) => {
  const sandbox = makeSandbox({ workers: 1, globals: { host } }, t);
  const waiting = valueFrom(sandbox, 'await host.sleep(1800); 1', { timeout: 20_000 });
  await sleep(1500);
  const code = 'for (const end = Date.now() + 40; Date.now() < end; ); 2';
  for (let i = 0; i < 3; i++) equal(await valueFrom(sandbox, code, { timeout: 500, tenant: 'b' }), 2);
  equal(await waiting, 1);
});

test('spinners that began by waiting do not starve another tenant', async (t) => {
  const sandbox = makeSandbox({ workers: 1, globals: { host } }, t);
  const stop = spin(sandbox, 6, { tenant: 'greedy', code: 'await host.sleep(200); for(;;);' });
  await sleep(700);
  equal(await valueFrom(sandbox, '1', { tenant: 'meek' }), 1);
  deepStrictEqual(new Set(await stop()), new Set(['aborted']));
});

test("a session's run finishes beside a guest that cannot be stopped", async (t) => {
  const sandbox = makeSandbox({ workers: 1 }, t);
  const session = await sandbox.session({ tenant: 'good', timeout: 60_000 });
  const { pass, reached, open } = gate();
  const running = valueFrom(session, 'await pass(); 5', { globals: { pass } });
  await reached;
  equal(
    (await sandbox.run({ code: '[].lastIndexOf.call({ length: 2 ** 40 }, 1)', tenant: 'bad', timeout: 100 })).status,
    'timeout',
  );
  open();
  equal(await running, 5);
});

test('a run that only one worker can take does not hold up the others', async (t) => {
  const sandbox = makeSandbox({}, t);
  const sessions = [await sandbox.session(), await sandbox.session()];
  const stops = sessions.map((session) => spin(session, 1));
  await sleep(200);
  equal(await valueFrom(sandbox, '7'), 7);
  deepStrictEqual((await Promise.all(stops.map((stop) => stop()))).flat(), ['aborted', 'aborted']);
});

test("one tenant's sleepers do not shut out another", async (t) => {
  const sandbox = makeSandbox({ workers: 1 }, t);
  let asleep = 0;
  const stop = spin(sandbox, 520, {
    tenant: 'a',
    code: 'await hang()',
    globals: { hang: () => new Promise(() => asleep++) },
  });
  for (let i = 0; i < 600 && asleep < 512; i++) await sleep(50);
  equal(await valueFrom(sandbox, '7', { tenant: 'b' }), 7);
  deepStrictEqual(new Set(await stop()), new Set(['aborted']));
});
