// No data and no behaviour carries over from one run to the next. test/guest/recycle/ looks at the audit itself.
import { deepStrictEqual, equal, match } from 'node:assert/strict';
import { test } from 'node:test';
import { host, makeSandbox, valueFrom } from '../support/sandbox.js';

const sandbox = makeSandbox({ workers: 1, globals: { host } });
let tenants = 0;

/** A tenant whose runs have been going through one recycled context. */
async function warmTenant() {
  const options = { tenant: `tenant ${tenants++}` };
  await Promise.all(Array.from({ length: 24 }, () => valueFrom(sandbox, '1', options)));
  // In a recycled V8 context this has a trip-wire on it, whose text has no name.
  const { engine, value } = await sandbox.run({ code: 'Object.freeze.toString().includes("freeze")', ...options });
  equal(engine === 'v8' && value, false);
  return options;
}

for (const [leave, look] of [
  [
    'var a = 1; b = 1; globalThis[Symbol.for("c")] = 1; let d = 1',
    '[typeof a, typeof b, globalThis[Symbol.for("c")], typeof d]',
  ],
  ['Object.prototype.a = 1', '({}).a'],
  ['Array.prototype.map = () => 1', '[2].map((n) => n)'],
  ['Math.abs.a = 1', 'Math.abs.a'],
  ['delete Date.now', 'typeof Date.now'],
  ['try { [...delete Math.abs.name] } catch {}', 'Math.abs.name'],
  [
    'try { require("events").prototype.removeAllListeners.call({ _events: Math.abs }, "name") } catch {}',
    'Math.abs.name',
  ],
  ['Object.freeze(Math)', 'Object.isFrozen(Math)'],
  ['Object.getPrototypeOf([].values()).next = () => ({ done: true })', '[...[1]]'],
  ['/(secret)/.exec("a secret")', '[RegExp.$1, RegExp.input, RegExp.lastMatch].map((text) => text || "")'],
  ['Error.prepareStackTrace = () => "mine"', 'new Error().stack'],
  ['Error.stackTraceLimit = 0', 'new Error().stack'],
  [
    'Object.getOwnPropertyDescriptor(new Error(), "stack")?.set?.call(Math, "a")',
    'Object.getOwnPropertyDescriptor(new Error(), "stack")?.get?.call(Math)',
  ],
  ['params.a = 1', 'params'],
  ['host.echo.a = 1; host.b = 1', '[host.echo.a, host.b]'],
  [
    'console.log = null; console.a = 1; setTimeout.a = 1; require.a = 1',
    '[typeof console.log, console.a, setTimeout.a, require.a]',
  ],
  ['Buffer.prototype.a = 1; crypto.createHash = 1; URL.a = 1', '[Buffer.prototype.a, typeof crypto.createHash, URL.a]'],
  ['var console = 1; function print() {}', '[typeof console, `${print}`.length > 0 && print.name !== "" && print(1)]'],
  ['setInterval(() => { globalThis.a = 1 }); return', 'await host.sleep(10); typeof a'],
  ['host.sleep(2).then(() => { globalThis.a = 1 }); return', 'await host.sleep(10); typeof a'],
  ['return { get x() { Promise.resolve().then(() => 0).then(() => { Math.a = 1 }) } }', 'await 0; Math.a'],
  [
    'return { get x() { Promise.reject({ get message() { Promise.resolve().then(() => { Math.a = params }) } }) } }',
    'await 0; await 0; Math.a',
  ],
  [
    'new FinalizationRegistry(() => { Math.a = 1 }).register({})',
    'for (let i = 0; i < 20; i++) await host.echo(new Array(1e5).length); Math.a',
  ],
]) {
  test(`the next run sees nothing of: ${leave}`, async () => {
    const expected = await valueFrom(sandbox, look, { tenant: `tenant ${tenants}` });
    const options = await warmTenant();
    // Once one after the other, and once queued on the isolate together.
    await sandbox.run({ code: leave, ...options });
    deepStrictEqual(await valueFrom(sandbox, look, options), expected);
    await Promise.all(Array.from({ length: 300 }, () => valueFrom(sandbox, '1', options)));
    const [, ...seen] = await Promise.all([
      sandbox.run({ code: `${leave};`, ...options }),
      ...[1, 2, 3].map(() => valueFrom(sandbox, look, options)),
    ]);
    deepStrictEqual(seen, [expected, expected, expected]);
  });
}

test('long scripts in one context stay apart, and keep their lines', async () => {
  const options = await warmTenant();
  const long = (end) => `${'// padding\n'.repeat(4000)}${end}`;
  for (let round = 0; round < 3; round++) {
    for (const n of [1, 2]) equal(await valueFrom(sandbox, long(`var seen = (seen ?? 0) + ${n}; seen`), options), n);
    equal(await valueFrom(sandbox, long(' return 3'), options), 3);
    const { exception } = await sandbox.run({ code: long('null.x'), ...options });
    match(exception.stack, /snippet\.js:4001:/);
  }
});

test('a script that patches a prototype starts from clean every time', async () => {
  const code = 'Array.prototype.count = ([].count ?? 0) + 1';
  equal(
    (await Promise.all(Array.from({ length: 200 }, () => valueFrom(sandbox, code)))).every((count) => count === 1),
    true,
  );
});
