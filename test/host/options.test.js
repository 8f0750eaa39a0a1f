import { deepStrictEqual, equal, match, rejects, throws } from 'node:assert/strict';
import { test } from 'node:test';
import { GloveboxError, runSandboxed, Sandbox } from 'glovebox';
import { makeSandbox, valueFrom } from '../support/sandbox.js';

const sandbox = makeSandbox();
const names = (code, field) => (error) => {
  deepStrictEqual([error instanceof GloveboxError, error.code, error.field], [true, `GLOVEBOX_${code}`, field]);
  return error.message.includes(field);
};

test('an unknown option is refused, at any depth', async () => {
  await rejects(sandbox.run({ code: '1', timeuot: 5 }), names('UNKNOWN_OPTION', 'timeuot'));
  await rejects(sandbox.run({ code: '1', a: undefined }), names('UNKNOWN_OPTION', 'a'));
  await rejects(sandbox.run({ code: '1', network: { alow: [] } }), names('UNKNOWN_OPTION', 'network.alow'));
  await rejects(runSandboxed('1', { t: 5 }), names('UNKNOWN_OPTION', 't'));
  throws(() => new Sandbox({ memorylimit: 8 }), names('UNKNOWN_OPTION', 'memorylimit'));
});

test('a bad value is refused by name', async () => {
  const deep = Array.from({ length: 100_000 }).reduce((value) => ({ value }), 1);
  for (const options of [
    ...[-1, 0, Number.NaN, Number.POSITIVE_INFINITY, '100', null].map((timeout) => ({ timeout })),
    { cpuTimeout: -5 },
    { memoryLimit: 1 },
    { outputLimit: 1.5 },
    { tenant: '' },
    { filename: 'a\nb' },
    { signal: {} },
    { allowEval: 'false' },
    { preset: 'other' },
    { ocpvars: {} },
    { code: undefined },
    { code: () => 1 },
    { params: { f() {} } },
    { params: [Promise.resolve()] },
    { params: deep },
    {
      params: {
        get a() {
          throw new Error('mine');
        },
      },
    },
    { globals: { s: Symbol('s') } },
    { globals: new Map() },
    { stdin: '' },
    { workers: 1 },
  ]) {
    await rejects(sandbox.run({ code: '1', ...options }), names('INVALID_OPTION', Object.keys(options)[0]));
  }
  await rejects(sandbox.run(), names('INVALID_OPTION', 'options'));
  await rejects(sandbox.run({ code: ' '.repeat(2 ** 24 + 1) }), names('TOO_LARGE', 'code'));
  await rejects(sandbox.run({ code: '1', params: { list: [{ f() {} }] } }), /params\.list\[0\]\.f is a function/);
  throws(() => new Sandbox({ timezone: 'Mars/Olympus' }), names('INVALID_OPTION', 'timezone'));
});

test("a sandbox's options are its runs' defaults, and globals merge", async (t) => {
  const own = makeSandbox({ timeout: 50, params: 1, globals: { a: 1, b: 1 }, stdin: 'for programs' }, t);
  deepStrictEqual(
    await valueFrom(own, '[params, a, b]', { globals: { b: 2 }, params: undefined, timeout: 5000 }),
    [1, 1, 2],
  );
  equal((await own.run({ code: 'for(;;);', timeout: undefined })).status, 'timeout');
});

test('an option is never passed over for the way that it is held', async () => {
  class Limits {
    code = 'for(;;);';
    get timeout() {
      return 20;
    }
  }
  await rejects(sandbox.run(new Limits()), names('INVALID_OPTION', 'timeout'));
  equal((await sandbox.run(Object.create({ code: '"abc"', outputLimit: 2 }))).status, 'output');
});

test('runSandboxed takes source text or any kind of function', async () => {
  equal((await runSandboxed('6 * 7')).output, '42');
  equal((await runSandboxed(() => 2 + 2, { timeout: 5000 })).output, '4');
  const kinds = {
    method(n) {
      return n;
    },
    async later(n) {
      return n;
    },
    arrow: async (n) => n,
    named: function named(n) {
      return n;
    },
  };
  for (const fn of Object.values(kinds)) equal((await runSandboxed(fn, { params: 3 })).value, 3);
  const failed = await runSandboxed(() => {
    throw new Error('boom');
  });
  deepStrictEqual([failed.success, failed.error, failed.output], [false, 'boom', '']);
  match(failed.exception.stack, /snippet\.js:2:/);
  await rejects(runSandboxed(Math.abs), names('INVALID_OPTION', 'code'));
});
