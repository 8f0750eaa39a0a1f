import { deepStrictEqual, equal, match, ok, rejects } from 'node:assert/strict';
import { test } from 'node:test';
import { engine, host, makeSandbox, valueFrom } from '../support/sandbox.js';

const sandbox = makeSandbox({ globals: { host } });
const frames = ({ exception }) =>
  exception.stack
    .split('\n')
    .slice(1)
    .map((line) => /([^\s()]+)\)?$/.exec(line)[1]);

test('a thrown error keeps its name, message, cause and own fields', async () => {
  const result = await sandbox.run({
    code: `class Bad extends Error { name = 'Bad' }
      throw Object.assign(new Bad('m\\nsecond', { cause: new RangeError('why') }), { code: 'E_X', retry() {} })`,
  });
  deepStrictEqual([result.success, result.status, result.error, result.output], [false, 'error', 'm second', '']);
  const { name, message, code, cause, retry } = result.exception;
  deepStrictEqual([name, message, code, retry], ['Bad', 'm\nsecond', 'E_X', undefined]);
  ok(cause instanceof RangeError && cause.message === 'why');
});

test('anything can be thrown', async () => {
  for (const [code, error] of [
    ['throw "boom"', 'boom'],
    ['throw null', 'null'],
    ['throw Symbol("s")', 'Symbol(s)'],
    ['throw { status: 404 }', '{"status":404}'],
    ['throw new TypeError()', 'TypeError'],
    ['throw { get message() { throw 1 } }', 'Error'],
    ['const { proxy, revoke } = Proxy.revocable({}, {}); revoke(); throw proxy', 'Error'],
    ['setTimeout(() => { throw new Error("late") }); 1', 'late'],
    ['queueMicrotask(() => { throw new Error("micro") }); return 1', 'micro'],
    ['return { get a() { throw new Error("getter") } }', 'getter'],
  ]) {
    const result = await sandbox.run({ code });
    deepStrictEqual([result.status, result.error], ['error', error], code);
  }
});

test("a stack has only the author's frames", async () => {
  const result = await sandbox.run({ code: 'const o=null;\n\no.x', tenant: 'acme', filename: 'my rule.js' });
  match(result.exception.stack, /^TypeError: [^\n]+\n {4}at acme\/my rule\.js:3:\d+$/);
  const seen = await valueFrom(sandbox, '[1].map(function inner() { return new Error("x").stack })[0]');
  match(seen, /^Error: x\n {4}at inner \(snippet\.js:1:\d+\)\n {4}at snippet\.js:1:\d+$/);
});

test('lines and columns are the same however the code is compiled', async () => {
  const [plain] = frames(await sandbox.run({ code: '\n                   (() => { throw new Error() })()' }));
  match(plain, /^snippet\.js:2:\d+$/);
  for (const code of [
    '\nawait 0;           (() => { throw new Error() })()',
    '\nreturn             (() => { throw new Error() })()',
    '\nexport default     (() => { throw new Error() })()',
    '\uFEFF\r\nvar a = this, b=await(()=>{ throw new Error() })()',
  ]) {
    equal(frames(await sandbox.run({ code }))[0], plain, code);
  }
});

test('lineOffset moves every line, and columnOffset the first', async () => {
  const code = 'const f = () => { throw new Error() };\nf()';
  const [[, column], [, second]] = frames(await sandbox.run({ code })).map((at) => at.split(':').slice(1).map(Number));
  const moved = await sandbox.run({ code, lineOffset: 10, columnOffset: 5 });
  deepStrictEqual(frames(moved), [`snippet.js:11:${column + 5}`, `snippet.js:12:${second}`]);
});

test('a syntax error has its position', async () => {
  for (const code of ['1;\nlet a = ;', 'await 1;\nlet a = ;', 'return;\nlet a = ;']) {
    const result = await sandbox.run({ code, tenant: 'acme' });
    deepStrictEqual([result.exception.name, frames(result)], ['SyntaxError', ['acme/snippet.js:2:9']]);
  }
  match((await sandbox.run({ code: 'JSON.parse("{")' })).error, /JSON|expecting/i);
  equal((await sandbox.run({ code: '}); (function () {' })).exception.name, 'SyntaxError');
  equal((await sandbox.run({ code: `return ${'['.repeat(100_000)}` })).status, 'error');
});

test('an unhandled rejection fails its own run', async () => {
  for (const code of [
    'Promise.reject(new Error("lost")); 1',
    'Promise.reject(new Error("lost")); await host.sleep(5000)',
  ]) {
    const result = await sandbox.run({ code, timeout: 10_000 });
    deepStrictEqual([result.status, result.error], ['error', 'lost']);
  }
  for (const code of ['Promise.reject({ a: 1 }); 1', 'Promise.reject({ message: "m" }); 1']) {
    const { status, exception } = await sandbox.run({ code });
    equal(status, 'error');
    ok(!exception.stack.includes(' at '), exception.stack);
  }
  equal(await valueFrom(sandbox, 'const p = Promise.reject(1); await 0; await p.catch(() => 2)'), 2);
});

test('a late rejection does not reach the next run', async () => {
  const code = "host.sleep(20).then(() => { throw Error('late') }); throw Error('first')";
  equal((await sandbox.run({ code, tenant: 't' })).error, 'first');
  equal(await valueFrom(sandbox, 'await host.sleep(50); return 2', { tenant: 't' }), 2);
});

test('compile finds syntax errors and runs nothing', async () => {
  let calls = 0;
  const script = await sandbox.compile({ code: 'await count(); params.n * 2', globals: { count: () => calls++ } });
  equal(calls, 0);
  deepStrictEqual([(await script.run({ params: { n: 4 } })).value, calls], [8, 1]);
  await rejects(sandbox.compile({ code: 'import.meta.url' }), { code: 'GLOVEBOX_COMPILE_FAILED' });
  await rejects(sandbox.compile({ code: '1', signal: AbortSignal.abort() }), { code: 'GLOVEBOX_COMPILE_INTERRUPTED' });
  await rejects(script.run({ code: '1' }), { code: 'GLOVEBOX_INVALID_OPTION', field: 'code' });
  await rejects(sandbox.compile({ code: '\nif (', filename: 'a.js' }), (error) => {
    deepStrictEqual(
      [error.code, error.result.exception.name, error.result.engine],
      ['GLOVEBOX_COMPILE_FAILED', 'SyntaxError', engine],
    );
    match(error.message, /a\.js:2:5/);
    return true;
  });
});
