import { deepStrictEqual, equal, match, ok, rejects } from 'node:assert/strict';
import { AsyncLocalStorage } from 'node:async_hooks';
import { test } from 'node:test';
import { runInThisContext } from 'node:vm';
import { currentRun } from 'glovebox';
import { gate, host, makeSandbox, valueFrom } from '../../support/sandbox.js';

const sandbox = makeSandbox({ globals: { host } });

test('a function at any depth can be called, and keeps its `this`', async () => {
  const globals = {
    app: {
      rate: 2,
      tools: [
        {
          base: 20,
          times(n) {
            return this.base * n;
          },
        },
      ],
    },
  };
  deepStrictEqual(await valueFrom(sandbox, 'app.tools[0].times(app.rate)', { globals }), 40);
});

test('arguments and results cross whole', async () => {
  equal(await valueFrom(sandbox, "return await host.echo('p\\0q\\udc01')"), 'p\0q\udc01');
  deepStrictEqual(await valueFrom(sandbox, "return await host.args('a', undefined, null)"), ['a', undefined, null]);
});

test('what cannot cross is an error that the guest can catch', async () => {
  const caught = (call, globals) =>
    valueFrom(sandbox, `try { await ${call} } catch (e) { return e.message }`, { globals, outputLimit: 2 ** 20 });
  match(await caught('host.echo({ f() {} })'), /^arguments\[0\]\.f is a function/);
  match(await caught('leak()', { leak: async () => ({ f() {} }) }), /\.f is a function/);
  match(await caught('leak()', { leak: () => ({ f() {} }) }), /^result\.f is a function/);
  match(await caught('host.echo("x".repeat(2e6))'), /exceed the output limit/);
});

test('after an explicit value, host calls and the code that awaits them still finish, however many', async () => {
  const saved = [];
  const globals = { look: async (x) => x * 2, save: async (x) => saved.push(x) };
  const code =
    "Array.from({ length: params }, (_, x) => x).forEach(async (x) => { await save(await look(x)) }); return 'done'";
  for (const params of [3, 5000]) {
    equal(await valueFrom(sandbox, code, { globals, params, timeout: 30_000 }), 'done');
    deepStrictEqual(
      saved.splice(0),
      Array.from({ length: params }, (_, x) => x * 2),
    );
  }
});

test('after an explicit value, timers fire while a call is pending, but do not keep the run going', async () => {
  const code = `setInterval(() => {}, 1); setTimeout(console.log, 1e6, 'late');
    setTimeout(() => host.echo(), 1); wait(); return 1`;
  const { pass, open } = gate();
  const { value, logs } = await sandbox.run({ code, globals: { wait: pass, host: { echo: open } } });
  deepStrictEqual([value, logs], [1, []]);
});

test('a host call that fails after the value has settled fails the run', async () => {
  const broken = async () => {
    throw new Error('not saved');
  };
  for (const code of ["broken(); return 'saved'", "host.sleep(1).then(() => broken()); return 'saved'"])
    equal((await sandbox.run({ code, globals: { broken } })).error, 'not saved', code);
  equal(await valueFrom(sandbox, "broken().catch(() => {}); return 'saved'", { globals: { broken } }), 'saved');
});

test("a session's run has its own globals for that run only", async () => {
  const session = await sandbox.session({ globals: { rate: 1 } });
  const globals = { rate: 2, URL: 3, extra: 4, mine: 5, secret: async () => 's' };
  const code = 'mine = 6; kept = secret; [rate, URL, extra, await secret()]';
  deepStrictEqual(await valueFrom(session, code, { globals }), [2, 3, 4, 's']);
  deepStrictEqual(await valueFrom(session, '[rate, typeof URL, typeof extra, typeof secret, mine]'), [
    1,
    'function',
    'undefined',
    'undefined',
    6,
  ]);
  match((await session.run({ code: 'await kept()', globals: { other: async () => 1 } })).error, /run that has ended/);
  await session.close();
});

test('with no explicit value a run waits for its calls', async () => {
  deepStrictEqual(await valueFrom(sandbox, 'const seen = []; host.sleep(10).then(() => seen.push(1)); seen'), [1]);
});

test('a flood of calls is held back inside the guest', async () => {
  let calls = 0;
  const never = async () => new Promise(() => calls++);
  const { status } = await sandbox.run({
    code: 'for (;;) never()',
    globals: { never },
    memoryLimit: 32,
    timeout: 2000,
  });
  match(status, /memory|timeout/);
  ok(calls <= 4096);
});

test('if the deadline comes after the value has settled, the value stands and a warning says what was cut off', async () => {
  const globals = { save: () => new Promise(() => {}) };
  for (const [code, cutOff] of [
    ['save(); save(); return [1n]', /cut off 2 calls of save/],
    ['save(); [1n]', /cut off 1 call of save/],
    ['host.sleep(1).then(() => { for (;;); }); return [1n]', /cut off code that still ran/],
  ]) {
    const { status, limit, value, output, logs } = await sandbox.run({ code, globals, timeout: 400 });
    deepStrictEqual(
      [status, limit, value, output, logs.length, logs[0].level],
      ['ok', undefined, [1n], '["1"]', 1, 'warn'],
      code,
    );
    match(logs[0].text, cutOff);
  }
  equal((await sandbox.run({ code: 'await save(); return 1', globals, timeout: 100 })).status, 'timeout');
  const { pass, reached } = gate();
  const stopper = new AbortController();
  reached.then(() => stopper.abort());
  equal((await sandbox.run({ code: 'pass(); return 1', globals: { pass }, signal: stopper.signal })).status, 'aborted');
});

test('hostCalls counts the calls, and the one past hostCallLimit is not made', async () => {
  for (const isAsync of [false, true]) {
    let made = 0;
    const globals = { count: isAsync ? async () => made++ : () => made++ };
    const run = (params, hostCallLimit) =>
      sandbox.run({
        code: 'for (let i = 0; i < params; i++) try { await count() } catch {}',
        params,
        globals,
        hostCallLimit,
      });
    const [within, over, none] = [await run(3, 3), await run(1000, 3), await run(1, 0)];
    deepStrictEqual([within.status, within.hostCalls, within.limit], ['ok', 3, undefined]);
    deepStrictEqual(
      [over.status, over.hostCalls, over.limit, none.limit, made],
      ['error', 3, 'hostCallLimit', 'hostCallLimit', 6],
    );
    match(over.error, /limit.* host calls/);
  }
  equal((await sandbox.run({ code: '1' })).hostCalls, 0);
});

test('each run has an id of its own, or the one that it was given', async () => {
  const ids = (options) => valueFrom(sandbox, '[id(), id()]', { globals: { id: () => currentRun().id }, ...options });
  const [[first, again], [second]] = [await ids(), await ids()];
  ok(first === again && first !== second && first.length === 36);
  deepStrictEqual(await ids({ runId: 'order-7' }), ['order-7', 'order-7']);
});

test("a host function learns its run's tenant, and when it ends", async () => {
  let seen;
  const hang = async () => {
    await null;
    seen = currentRun();
    equal(seen.signal.aborted, false);
    await new Promise(() => {});
  };
  equal(
    (await sandbox.run({ code: 'await hang()', globals: { hang }, tenant: 'acme', timeout: 300 })).status,
    'timeout',
  );
  deepStrictEqual([seen.tenant, seen.signal.aborted, currentRun()], ['acme', true, undefined]);
});

test("callbacks run in their caller's async context", async () => {
  const request = new AsyncLocalStorage();
  const ask = (id) =>
    request.run(id, () => valueFrom(sandbox, 'await who()', { globals: { who: () => request.getStore() } }));
  deepStrictEqual(await Promise.all([1, 2, 3].map(ask)), [1, 2, 3]);
});

test('a host function can run more code, on one worker', async (t) => {
  const code = 'params ? params + await nested(params - 1) : 0';
  const one = makeSandbox(
    { workers: 1, timeout: 20_000, globals: { nested: (params) => valueFrom(one, code, { params }) } },
    t,
  );
  deepStrictEqual(await Promise.all([5, 6, 7].map((params) => valueFrom(one, code, { params }))), [15, 21, 28]);
});

test('500 runs wait at once on two workers', async () => {
  const { pass, open } = gate();
  let waiting = 0;
  const wait = () => {
    if (++waiting === 500) open();
    return pass();
  };
  const runs = Array.from({ length: 500 }, (_, params) =>
    valueFrom(sandbox, 'await wait(); params', { params, globals: { wait }, timeout: 60_000 }),
  );
  deepStrictEqual(await Promise.all(runs), [...runs.keys()]);
});

test('an onLog that throws stops the run, and run rejects with its error', async () => {
  const onLog = () => {
    throw new Error('my bug');
  };
  await rejects(sandbox.run({ code: 'console.log(1); for(;;);', onLog, timeout: 60_000 }), { message: 'my bug' });
});

test('long arguments and results arrive whole, and in order', async () => {
  const seen = [];
  const note = (value) => seen.push(value.length);
  const rows = 'Array.from({ length: 40_000 }, (_, id) => ({ id, at: new Date(id), tags: new Set([id]) }))';
  const code = `const rows = ${rows}; note(''); note(rows); note('ab'); return rows`;
  const { value } = await sandbox.run({ code, globals: { note }, timeout: 30_000 });
  deepStrictEqual(value, runInThisContext(rows));
  deepStrictEqual(seen, [0, 40_000, 2]);
});
