import { deepStrictEqual, equal, match, notEqual, ok } from 'node:assert/strict';
import { test } from 'node:test';
import { engine, host, makeSandbox, valueFrom } from '../support/sandbox.js';

const sandbox = makeSandbox({ globals: { host } });

const GENERATORS = [
  'eval("6 * 7")',
  '(0, eval)("6 * 7")',
  'new Function("return 42")()',
  '(() => {}).constructor("return 42")()',
  'await (async () => {}).constructor("return 42")()',
  '(function* () {}).constructor("yield 42")().next().value',
  '(await (async function* () {}).constructor("yield 42")().next()).value',
  'host.echo.constructor("return 42")()',
  'console.log.constructor("return 42")()',
  'await new Promise((r) => { globalThis.r = r; setTimeout("r(42)") })',
];

for (const code of GENERATORS) {
  test(`only with allowEval: ${code}`, async () => {
    equal((await sandbox.run({ code })).exception?.name, 'EvalError');
    equal(await valueFrom(sandbox, code, { allowEval: true }), 42);
  });
}

test('WebAssembly is there only with allowEval', async () => {
  const code =
    '(await WebAssembly.instantiate(new Uint8Array([0, 97, 115, 109, 1, 0, 0, 0]))).instance instanceof WebAssembly.Instance';
  equal((await sandbox.run({ code })).exception.name, 'ReferenceError');
  if (engine === 'v8') equal(await valueFrom(sandbox, code, { allowEval: true }), true);
});

test('functions are still instances of Function', async () => {
  deepStrictEqual(
    await valueFrom(sandbox, '[(() => {}) instanceof Function, Function.name, (async () => {}).constructor.name]'),
    [true, 'Function', 'AsyncFunction'],
  );
});

/** Everything reachable from `found` is called with source text. Says whether any of it made code of that. */
const TRY_ALL = `
  const seen = new Set(found);
  for (const item of seen) {
    if (Object(item) !== item) continue;
    seen.add(Object.getPrototypeOf(item));
    for (const key of Reflect.ownKeys(item)) {
      const { value, get, set } = Object.getOwnPropertyDescriptor(item, key);
      seen.add(value).add(get).add(set);
    }
  }
  const suspects = [...seen].filter((item) => typeof item === 'function' && /eval|Function$/.test(item.name));
  for (const suspect of suspects) try { suspect('globalThis.generated = true')() } catch {}
  return [globalThis.generated, [...seen].some((item) => /Reference|Isolate|ExternalCopy|Callback/.test(typeof item === 'function' && item.name !== 'ReferenceError' ? item.name : ''))]`;

test("no stack frame or patched built-in hands a guest eval or the engine's objects", async () => {
  const code = `
    const found = [globalThis];
    const { apply } = Reflect, { push } = Array.prototype;
    const take = (...items) => apply(push, found, items);
    const look = function () {
      Error.prepareStackTrace = (_, sites) => { for (const site of sites) take(site, site.getThis?.(), site.getFunction?.()) };
      new Error().stack;
      try { take(look.caller, look.caller.caller, look.caller.arguments) } catch {}
    };
    for (const name of ['call', 'apply', 'bind']) {
      const original = Function.prototype[name];
      Function.prototype[name] = function (...args) { take(this, args); return apply(original, this, args) };
    }
    look();
    await host.echo({ get a() { look() } });
    await new Promise((resolve) => setTimeout(() => resolve(look())));
    console.log('x');
    try { require('nothing') } catch (error) { take(error, error.stack) }
    ${TRY_ALL}`;
  for (let i = 0; i < 6; i++) deepStrictEqual(await valueFrom(sandbox, code), [undefined, false]);
});

test('calls into the worker and the engine at the very end of the stack do no harm', async () => {
  for (const call of [
    'console.log("")',
    'host.echo(1)',
    'new Date(0).toLocaleString("de")',
    'JSON.parse("[[[1]]]")',
    'require("nothing")',
  ]) {
    const code = `let tries = 0; const f = () => { try { f() } catch (e) { if (tries++ < 300) { ${call}; throw e } } }; try { f() } catch {} 1`;
    const { status } = await sandbox.run({ code, timeout: 20_000 });
    notEqual(status, 'crashed', call);
  }
});

test("a host function's error brings its name, message and code, and nothing else", async () => {
  const fail = () => {
    throw Object.assign(new RangeError('over quota', { cause: 'secret' }), {
      code: 'E_QUOTA',
      config: { key: 'secret' },
    });
  };
  const caught = await valueFrom(
    sandbox,
    '\ntry { await fail() } catch (e) { return [e instanceof RangeError, { ...e }, e.cause, e.stack] }',
    { globals: { fail } },
  );
  deepStrictEqual(caught.slice(0, 3), [true, { code: 'E_QUOTA' }, undefined]);
  equal(caught[3].replace(/\n {4}at (async )?snippet\.js:2:\d+$/, ''), 'RangeError: over quota');
});

test("only a Buffer's own bytes cross, not its pool", async () => {
  equal(await valueFrom(sandbox, 'params.buffer.byteLength', { params: Buffer.from('abc') }), 3);
});

test('each run has its own random numbers', async () => {
  const runs = await Promise.all(
    Array.from({ length: 40 }, () => valueFrom(sandbox, '[Math.random(), Math.random()]')),
  );
  const numbers = runs.flat();
  equal(new Set(numbers).size, 80);
  equal(numbers.every((n) => n >= 0 && n < 1) && numbers.some((n) => n < 0.25) && numbers.some((n) => n > 0.75), true);
});

test('a value cannot make the host parse a costly regular expression', async () => {
  const fake = 'new (class { [Symbol.toStringTag] = "RegExp"; source = "\\\\p{L}".repeat(params); flags = "iu" })';
  match((await sandbox.run({ code: fake, params: 30_000 })).error, /regular expressions are too large/);
  const inCalls = `let sent = 0; try { for (; sent < 100; sent++) await host.args(${fake}) } catch {} sent`;
  ok((await valueFrom(sandbox, inCalls, { params: 10 })) < 10);
  deepStrictEqual(await valueFrom(sandbox, '/^\\p{L}+[a-z]$/iu'), /^\p{L}+[a-z]$/iu);
});
