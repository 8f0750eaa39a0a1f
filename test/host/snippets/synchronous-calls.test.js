import { deepStrictEqual, equal, match, throws } from 'node:assert/strict';
import { test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { blocking } from 'glovebox';
import { engine, gate, host, makeSandbox, valueFrom } from '../../support/sandbox.js';

const sandbox = makeSandbox({ globals: { host } });

const failure = () => Object.assign(new RangeError('no'), { code: 7, secret: 's' });
const raise = () => {
  throw failure();
};

test('a value is a value', async () => {
  const globals = { isAdmin: (user) => user === 'root' };
  equal(await valueFrom(sandbox, "if (isAdmin('eve')) 'granted'; else 'refused'", { globals }), 'refused');
  const code = "[[3, 1, 2].sort((a, b) => host.echo(a - b)), host.echo(), host.echo(Buffer.from('€')).toString()]";
  deepStrictEqual(await valueFrom(sandbox, code), [[1, 2, 3], undefined, '€']);
});

test('results of every length and kind arrive whole', async () => {
  const make = (unit, length) => unit.repeat(length);
  const code = `[0, 1, 200, 500, 1000, 2000, 5000, 1e6].every((length) =>
    ['a', 'é', '€', '\\ud800'].every((unit) => make(unit, length) === unit.repeat(length)))`;
  equal(await valueFrom(sandbox, code, { globals: { make }, timeout: 30_000 }), true);
});

test("a throw is a throw, at the author's line, and shows only name, message and code", async () => {
  for (const fail of [raise, blocking(async () => raise())]) {
    const code = '\ntry { fail() } catch (e) { return [e instanceof RangeError, { ...e }, e.stack] }';
    const [isRangeError, fields, stack] = await valueFrom(sandbox, code, { globals: { fail } });
    deepStrictEqual([isRangeError, fields], [true, { code: 7 }]);
    match(stack, /^RangeError: no\n {4}at snippet\.js:2:\d+$/);
  }
});

test('a promise is a promise, whether or not the function is async', async () => {
  const globals = {
    declared: async (n) => n,
    bound: (async (n) => n).bind(null),
    plain: (n) => sleep(1, n),
    // biome-ignore lint/suspicious/noThenProperty: a query builder is such an object
    thenable: (n) => ({ then: (resolve) => resolve(n) }),
    rejects: () => Promise.reject(failure()),
  };
  const code = `const all = [declared(1), bound(2), plain(3), thenable(4), rejects().catch((e) => e.code)];
    [all.every((p) => p instanceof Promise), await Promise.all(all)]`;
  deepStrictEqual(await valueFrom(sandbox, code, { globals }), [true, [1, 2, 3, 4, 7]]);
  const sometimes = (late) => (late ? sleep(1, 'late') : 'now');
  deepStrictEqual(await valueFrom(sandbox, '[f(false), await f(true)]', { globals: { f: sometimes } }), [
    'now',
    'late',
  ]);
});

test('blocking() makes an async function look synchronous, and nothing else runs meanwhile', async () => {
  const store = {
    prefix: 'key ',
    read: blocking(async function (key) {
      return sleep(20, this.prefix + key);
    }),
  };
  const code = `const order = [];
    setTimeout(() => order.push('timer')); host.sleep(1).then(() => order.push('reply'));
    order.push(store.read('a')); order`;
  const [first, ...rest] = await valueFrom(sandbox, code, { globals: { store } });
  deepStrictEqual([first, rest.sort()], ['key a', ['reply', 'timer']]);
  equal(blocking(Object.assign(async () => {}, { description: 'Reads' })).description, 'Reads');
  throws(() => blocking('read'), TypeError);
});

test('the host sees calls in order, also past the bound on calls in flight', async () => {
  const seen = [];
  const globals = { save: async (n) => void seen.push(n), count: () => seen.length };
  equal(
    await valueFrom(sandbox, 'for (let i = 0; i < 4200; i++) save(i); count()', { globals, timeout: 60_000 }),
    4200,
  );
  deepStrictEqual(seen, [...Array(4200).keys()]);
});

test('plain functions that give promises keep to the bound on calls in flight, and all finish', async () => {
  const { pass, open } = gate();
  let running = 0;
  let most = 0;
  const slow = () => {
    most = Math.max(most, ++running);
    if (running === 4096) setTimeout(open, 50);
    return pass().then(() => running--);
  };
  const code = '(await Promise.all(Array.from({ length: 4200 }, () => slow()))).length';
  equal(await valueFrom(sandbox, code, { globals: { slow }, timeout: 60_000 }), 4200);
  equal(most, 4096);
});

test('a waiting guest holds up no other run, and uses no CPU time', async (t) => {
  const one = makeSandbox({ workers: 1, timeout: 60_000 }, t);
  const { pass, open } = gate();
  const everyone = gate();
  let waiting = 0;
  const wait = blocking(() => {
    if (++waiting === 100) everyone.open();
    return pass();
  });
  const runs = Array.from({ length: 100 }, (_, params) =>
    one.run({ code: 'wait(); params', params, globals: { wait }, cpuTimeout: 250 }),
  );
  await everyone.pass();
  equal(await valueFrom(one, '1 + 1'), 2);
  await sleep(300);
  open();
  deepStrictEqual(
    (await Promise.all(runs)).map(({ value }) => value),
    [...runs.keys()],
  );
});

test('a blocking function can run more code, on one worker', async (t) => {
  const code = 'params ? params + nested(params - 1) : 0';
  const nested = blocking((params) => valueFrom(one, code, { params }));
  const one = makeSandbox({ workers: 1, timeout: 20_000, globals: { nested } }, t);
  deepStrictEqual(await Promise.all([3, 4, 5].map((params) => valueFrom(one, code, { params }))), [6, 10, 15]);
});

test('a timeout or an abort ends a guest that waits, even one that catches', async () => {
  const code = 'for (;;) try { hang() } catch {}';
  const { pass, reached } = gate();
  const stopper = new AbortController();
  reached.then(() => stopper.abort());
  const globals = { hang: blocking(pass) };
  equal((await sandbox.run({ code, globals, signal: stopper.signal, timeout: 60_000 })).status, 'aborted');
  const { status, hostCalls } = await sandbox.run({ code, globals, timeout: 300 });
  deepStrictEqual([status, hostCalls], ['timeout', 1]);
  equal((await sandbox.run({ code: 'for (;;) host.echo(1)', timeout: 300 })).status, 'timeout');
});

test('a session survives a timeout, or the limit on calls, in a synchronous call', async () => {
  const session = await sandbox.session({ globals: { hang: blocking(() => new Promise(() => {})) } });
  equal((await session.run({ code: 'let n = 1; hang(); n = 2', timeout: 300 })).status, 'timeout');
  equal((await session.run({ code: 'host.echo(); n = 3', hostCallLimit: 0 })).limit, 'hostCallLimit');
  equal(await valueFrom(session, 'host.echo(n)'), 1);
  await session.close();
});

// QuickJS has no Atomics.
if (engine === 'v8')
  test('Atomics.wait sleeps without using CPU time', async () => {
    const code = `const words = new Int32Array(new SharedArrayBuffer(4)), start = Date.now();
    [Atomics.wait(words, 0, 1), Atomics.wait(words, 0, 0, 300), Date.now() - start >= 299]`;
    deepStrictEqual(await valueFrom(sandbox, code, { cpuTimeout: 150 }), ['not-equal', 'timed-out', true]);
    const forever = 'Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0)';
    equal((await sandbox.run({ code: forever, timeout: 200 })).status, 'timeout');
  });

test('a getter in the value may call the host', async () => {
  deepStrictEqual(await valueFrom(sandbox, '({ get a() { return host.echo(1) } })'), { a: 1 });
});

test('calls at the very end of the stack leave the run able to go on', async () => {
  const code = `let calls = 0;
    (function dive() { try { dive() } catch (e) { if (calls++ > 300) return; host.echo(1); throw e } })();
    host.echo('whole')`;
  const { value, logs } = await sandbox.run({ code, timeout: 30_000 });
  deepStrictEqual([value, logs], ['whole', []]);
});
