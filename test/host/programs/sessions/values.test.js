import assert from 'node:assert/strict';
import { test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import fc from 'fast-check';
import { currentRun } from 'glovebox';
import { has } from '../support/jail.js';
import { sessionsOf } from './support.js';

const { open } = sessionsOf();

test("Python's data becomes its JavaScript kin", async (t) => {
  const { ok, value } = await open(t);
  await ok('import collections, datetime as dt, decimal');
  for (const [code, expected] of [
    ['[None, True, 1, 1.5, "é😀", (1, 2)]', [null, true, 1, 1.5, 'é😀', [1, 2]]],
    ['[2**53 - 1, 2**53, -10**30]', [2 ** 53 - 1, 2n ** 53n, -(10n ** 30n)]],
    ['[float("nan"), float("-inf"), -0.0]', [Number.NaN, Number.NEGATIVE_INFINITY, -0]],
    ['b"\\0\\xff", bytearray(b"a")', [Uint8Array.of(0, 255), Uint8Array.of(97)]],
    ['{1, 2}', new Set([1, 2])],
    [
      '{1: "a", (2, 3): "b"}',
      new Map([
        [1, 'a'],
        [[2, 3], 'b'],
      ]),
    ],
    ['collections.Counter("aab")', { a: 2, b: 1 }],
    ['{"a": 1}.keys()', ['a']],
    ['dt.date(2024, 2, 29)', new Date('2024-02-29')],
    ['dt.datetime(2024, 1, 1, 12, 0, 0, 5000)', new Date('2024-01-01T12:00:00.005Z')],
    ['dt.datetime.fromisoformat("1960-01-01T12:00+02:00")', new Date('1960-01-01T10:00Z')],
    ['decimal.Decimal("0.10")', '0.10'],
    ['["~", 0]', ['~', 0]],
    ['"\\ud800"', '\ud800'],
    ['{"b": b"1", "2": b"2", "1": b"3"}', { b: Uint8Array.of(49), 2: Uint8Array.of(50), 1: Uint8Array.of(51) }],
    ['{"__proto__": {"a": 1}}', JSON.parse('{"__proto__": {"a": 1}}')],
    ['[1, len]', undefined],
  ]) {
    assert.deepEqual(await value(code), expected, code);
  }
  const cyclic = await value('shared = [1]; c = {"z": shared, "0": [2], "again": shared}; c["self"] = c; c');
  assert.equal(cyclic.self, cyclic);
  assert.equal(cyclic.again, cyclic.z);
});

test("JavaScript's data becomes its Python kin", async (t) => {
  const { value } = await open(t);
  const params = [undefined, 2n ** 70n, Buffer.from('a'), new Date(0), new Map([[[1], 2]]), new Set([1])];
  params.push(Float64Array.of(1.5), { toJSON: () => 'json' }, { a: { b: 1 } });
  assert.equal(
    await value('repr(params)', { params }),
    "[None, 1180591620717411303424, b'a', datetime.datetime(1970, 1, 1, 0, 0, tzinfo=datetime.timezone.utc), " +
      "{(1,): 2}, {1}, [1.5], 'json', {'a': {'b': 1}}]",
  );
});

test('any data comes back from Python as it went in', async (t) => {
  const { value } = await open(t);
  const text = fc.oneof(fc.string({ unit: 'binary' }), fc.constantFrom('~', '0', '1', '10', '01', '\\', '\n'));
  const date = fc.date({ min: new Date('0002-01-01'), max: new Date('9998-01-01'), noInvalidDate: true });
  const number = fc.double().filter((each) => !Number.isInteger(each) || Number.isSafeInteger(each));
  const leaf = fc.oneof(text, number, fc.boolean(), date, fc.uint8Array(), fc.bigInt({ min: 2n ** 53n }));
  const { tree } = fc.letrec((tie) => ({
    tree: fc.oneof({ maxDepth: 4 }, leaf, tie('list'), tie('twice'), tie('object')),
    list: fc.array(tie('tree'), { maxLength: 4 }),
    twice: tie('tree').map((each) => [each, each]),
    object: fc.dictionary(text, tie('tree'), { maxKeys: 4, noNullPrototype: true }),
  }));
  const roundTrip = async (params) => assert.deepEqual(await value('params', { params }), params);
  await fc.assert(fc.asyncProperty(tree, roundTrip), { seed: 15, numRuns: 300 });
});

test("a session's names are set once, and a run's last for that run", async (t) => {
  const { run, ok, value } = await open(t, { params: { a: 1 }, globals: { rate: 2 } });
  assert.deepEqual(await value('params, rate'), [{ a: 1 }, 2]);
  await ok('params = {"mine": 1}; rate = 3');
  assert.deepEqual(await value('params, rate', { params: 5, globals: { rate: 6 } }), [5, 6]);
  assert.deepEqual(await value('params, rate'), [{ mine: 1 }, 3]);
  await ok('saved = once', { globals: { once: () => 1 } });
  assert.equal((await run('once()')).exception.name, 'NameError');
  assert.match((await run('saved()', { globals: { other: () => 2 } })).error, /belongs to a run that has ended/);
});

test('a host function is called plainly, and keyword arguments come last', async (t) => {
  const kv = { get: async (key) => `value of ${key}`, update: (...args) => args, size: 2 };
  const globals = { kv, tools: { deep: { who: () => currentRun().tenant } }, later: () => sleep(1, 'promised') };
  const { run, value } = await open(t, { tenant: 'acme', globals });
  has(await run('kv.get("a"), kv["size"], tools.deep.who(), later()'), {
    value: ['value of a', 2, 'acme', 'promised'],
    hostCalls: 3,
  });
  assert.equal(
    await value('async def get(): return await kv.get("b")\nawait get() + await later()'),
    'value of bpromised',
  );
  assert.equal((await run('await list()')).exception.name, 'TypeError');
  assert.deepEqual(await value('kv.update(1, b"x", limit=5)'), [1, Uint8Array.of(120), { limit: 5 }]);
  assert.equal(await value('len(kv.update("x" * 3_000_000)[0])'), 3e6);
  has(await run('kv.update({"rows": [1, len]})'), {
    error: "TypeError: arguments[0]['rows'][1] is of the type builtin_function_or_method, which is not data",
    hostCalls: 0,
  });
});

test("a host function's error brings its name, message and code, and nothing else", async (t) => {
  const fail = async (name) => {
    throw Object.assign(new Error('no such team'), { name, code: 'E_TEAM', path: '/srv/secret' });
  };
  const { run, value } = await open(t, { globals: { fail } });
  const caught = (name, kind) =>
    `try: fail("${name}")\nexcept ${kind} as e: got = e.name, str(e), e.code, vars(e)\ngot`;
  assert.deepEqual(await value(caught('NotFound', 'Exception')), ['NotFound', 'no such team', 'E_TEAM', {}]);
  assert.equal((await value(caught('TypeError', 'TypeError')))[0], 'TypeError');
  assert.equal((await value(caught('SystemExit', 'Exception')))[0], 'SystemExit');
  const { exception, error } = await run('fail("NotFound")');
  assert.equal(error, 'NotFound: no such team');
  has(exception, { name: 'NotFound', message: 'no such team', code: 'E_TEAM' });
  assert.equal(exception.stack.match(/File /g).length, 1);
});

test('threads call the host side by side', async (t) => {
  const waiting = [];
  const meet = (n) =>
    new Promise((resolve) => {
      if (waiting.push(() => resolve(n * 2)) === 8) for (const wake of waiting.splice(0).reverse()) wake();
    });
  const { value } = await open(t, { globals: { meet } });
  const code = 'from concurrent.futures import ThreadPoolExecutor\nlist(ThreadPoolExecutor(8).map(meet, range(64)))';
  assert.deepEqual(
    await value(code),
    Array.from({ length: 64 }, (_, n) => n * 2),
  );
});

test('host calls keep to their budgets, and the state stays', async (t) => {
  const { run, value } = await open(t, { globals: { echo: (each) => each } });
  has(await run('n = 0\nwhile True: n += echo(1)', { hostCallLimit: 5 }), {
    status: 'error',
    limit: 'hostCallLimit',
    hostCalls: 5,
  });
  assert.equal(await value('n'), 5);
  const large = await run('echo("x" * 2_000_000)', { outputLimit: 10_000 });
  assert.match(large.error, /^RangeError: The arguments of a host call exceed/);
  has(await run('"x" * 20_000', { outputLimit: 10_000 }), { status: 'output', value: undefined, stateLost: false });
});

test("a host function may use the session's files, and is refused a run of it", async (t) => {
  const globals = {
    download: (name) => session.files.write(name, 'fetched'),
    nested: () => session.run({ code: '1' }),
  };
  const { session, run, value } = await open(t, { globals });
  assert.equal(await value('download("a.txt"); open("a.txt").read()'), 'fetched');
  assert.match((await run('nested()')).error, /its own session/);
});

test('whatever a cell writes to its channel, the host gets only data', async (t) => {
  const forge = (kind, head, tail = '') => `
import struct, time
channel = display.__self__.channel.socket
channel.send(bytes([${kind}]) + struct.pack("<III", 0, 99, ${head.length}) + b${JSON.stringify(head + tail)})
time.sleep(0.05)`;
  for (const code of [
    forge(7, 'J', '{"text/plain": {"not": "text"}}'),
    forge(7, 'J', 'not JSON'),
    forge(8, '["~", 13, 1, "function"]'),
    forge(9, 'J', '[1]'),
    forge(200, ''),
    'display.__self__.channel.socket.send(b"\\x07"); import time; time.sleep(0.05)',
  ]) {
    const { run, files } = await open(t);
    has(await run(code), { status: 'error', value: undefined, displays: [] });
    assert.deepEqual(await files.list(), []);
  }
});
