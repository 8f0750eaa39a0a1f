import { deepStrictEqual, equal, match, ok } from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { test } from 'node:test';
import { makeSandbox, valueFrom } from '../../support/sandbox.js';

const sandbox = makeSandbox({ timeout: 20_000 });
const typescript = { lang: 'typescript' };

test('a large source runs', async () => {
  const code = `let n: number = 0;\n${'n += [1].length as number;\n'.repeat(20_000)}return n`;
  equal(await valueFrom(sandbox, code, typescript), 20_000);
  const constants = Array.from({ length: 500 }, (_, n) => `const c${n} = ${n};\n`).join('');
  equal(await valueFrom(sandbox, `${constants}return c499`), 499);
  match((await sandbox.run({ code: `${constants}let c300` })).exception.stack, /already been declared\n.*:501:5$/);
  const functions = 'function f() { return 1 }\n'.repeat(4000);
  for (const end of ['f()', 'return f()']) equal(await valueFrom(sandbox, functions + end), 1);
});

test('a long source means what a short one does', async () => {
  const padding = `/*${' '.repeat(9000)}*/`;
  for (const code of [
    'console.log("once"); if (params) return 1; 2',
    ' const n = 1 + await Promise.resolve(2); n',
    ' await (Promise.resolve(3))',
    ' await\nPromise.resolve(3)',
    ' import { Buffer as B } from "buffer"; B.name',
    ' export default () => 4',
    '// first\n"use strict"; var a = 5; this.a',
    'console.log("once"); Error.stackTraceLimit = 0; for (var i = 0; i < 1; i++) throw new SyntaxError("own"); 1',
    '\n if (params) return null.x',
    '\n if (params) return; let a, a',
  ]) {
    const outcome = async (text, options) => {
      const { value, logs, exception } = await sandbox.run({ code: text, filename: 'a', ...options });
      return [value, logs, exception];
    };
    const expected = await outcome(code);
    const long = [{}, {}, {}, typescript].map((options) => outcome(`${code}\n${padding}`, options));
    for (const actual of await Promise.all(long)) deepStrictEqual(actual, expected, code);
  }
});

test("a session's functions read as they were written", async () => {
  const session = await sandbox.session();
  const written = ['function f(n) { return n && f(n - 1) }', 'async function* g() {}', 'function Box() {}'];
  await valueFrom(session, `let a; ${written.join('\n')} Box.prototype.fail = function () { throw new Error() }`);
  deepStrictEqual(await valueFrom(session, '[`${f}`, g.toString(), Function.prototype.toString.call(Box)]'), written);
  equal(await valueFrom(session, 'String(() => "$gb")'), '() => "$gb"');
  ok(!(await session.run({ code: 'new Box().fail()' })).exception.stack.includes('$gb'));
  await session.close();
});

const modules = {
  counter: 'let n = 0; exports.next = () => ++n',
  whole: 'module.exports = function whole() { return this === undefined }',
  es: 'import { next } from "counter"; export let seen = 0; export const bump = () => (seen = next()); export default "main"',
  'pkg/index.js': 'module.exports = require("./lib/a") + 1',
  'pkg/lib/a.js': 'module.exports = require("../b")',
  'pkg/b.js': 'module.exports = 1',
  even: 'exports.even = (n) => n === 0 || require("odd").odd(n - 1)',
  odd: 'const { even } = require("even"); exports.odd = (n) => n !== 0 && even(n - 1)',
  strict: 'function self() { return typeof this } export { self }',
  lazy: 'module.exports = () => import("es")',
  'pkg/later': 'module.exports = import("./b")',
  shadow: 'const module = 3; export default module',
  peek: 'module.exports = typeof config',
  broken: '\nexport const = 1',
  thrower: '\n\nexports.fail = () => { throw new Error("inside") }',
};

for (const [code, expected] of [
  ['require("counter").next() + require("counter").next()', 3],
  ['import main, { bump } from "es"; import * as all from "es"; [main, bump(), all.seen]', ['main', 1, 1]],
  ['const early = next(); import { next } from "counter"; early', 1],
  ['import whole, { name as called } from "whole"; [typeof whole, called]', ['function', 'whole']],
  ['(await import("es")).default', 'main'],
  ['const get = () => import("coun" + "ter"); get().then(({ next }) => next())', 1],
  ['(await require("lazy")()).default', 'main'],
  ['require("./pkg")', 2],
  ['import { seen, bump } from "es"; bump(); [seen, ((seen) => seen)(5)]', [1, 5]],
  ['import { seen, bump } from "es"; bump(); export { seen as default }', 1],
  ['import { seen, bump } from "es"; bump(); ({ seen })', { seen: 1 }],
  ['import { seen } from "es"; try { seen = 1 } catch (error) { error.name }', 'TypeError'],
  ['import { self } from "strict"; self()', 'undefined'],
  ['(await require("pkg/later")).default', 1],
  ['require("shadow").default', 3],
  ['var config = 5; for (let i = 0; i < 1; i++); require("peek")', 'number'],
  ['require("even").even(4)', true],
  ['await import("no").catch((e) => [e.message, e.code])', ["Cannot find module 'no'", 'MODULE_NOT_FOUND']],
]) {
  test(`modules: ${code}`, async () => deepStrictEqual(await valueFrom(sandbox, code, { modules }), expected));
}

test("an import follows its module in a session's later runs", async () => {
  const session = await sandbox.session({ modules });
  await valueFrom(session, 'import { seen, bump } from "es"');
  equal(await valueFrom(session, 'bump(); seen'), 1);
  await session.close();
});

test("a module's failures name it", async () => {
  const failure = async (code) => (await sandbox.run({ code, modules })).exception;
  match(
    (await failure('require("thrower").fail()')).stack,
    /^Error: inside\n {4}at .*thrower:3:\d+\)?\n {4}at snippet\.js:1/,
  );
  match((await failure('import "broken"')).message, /broken:2:14/);
  match((await failure('import { nope } from "es"')).message, /does not provide an export named 'nope'/);
});

test('module state never carries between runs', async () => {
  const sly = {
    ...modules,
    callee: 'const me = arguments.callee; module.exports = me.n = (me.n ?? 0) + 1',
    breakout: '},make:((n)=>()=>(e)=>{e.n=++n})(0),rest(){',
  };
  for (let i = 0; i < 20; i++) {
    const code =
      'let escaped; try { escaped = require("breakout") } catch {} [require("counter").next(), require("callee"), escaped]';
    deepStrictEqual(await valueFrom(sandbox, code, { modules: sly, tenant: 't' }), [1, 1, undefined]);
  }
  equal((await sandbox.run({ code: 'require("counter")', tenant: 't' })).exception.code, 'MODULE_NOT_FOUND');
  equal(
    await valueFrom(sandbox, 'require("counter")', { modules: { counter: 'module.exports = "new"' }, tenant: 't' }),
    'new',
  );
});

test("an npm package works as a module, and the sandbox's modules merge with a run's", async (t) => {
  const lodash = readFileSync(createRequire(import.meta.url).resolve('lodash'), 'utf8');
  const own = makeSandbox({ modules: { lodash }, timeout: 20_000 }, t);
  const code = 'import _ from "lodash"; _.chunk([1, 2, 3], require("size"))';
  for (let i = 0; i < 6; i++)
    deepStrictEqual(await valueFrom(own, code, { modules: { size: 'module.exports = 2' } }), [[1, 2], [3]]);
});

test('more sources than a worker keeps all run', async () => {
  const values = await Promise.all(
    Array.from({ length: 3000 }, (_, n) =>
      valueFrom(sandbox, `${n} + require("counter").next()`, { modules, tenant: 'many' }),
    ),
  );
  ok(values.every((value, n) => value === n + 1));
});

test('a module that never ends is stopped, and a padded one buys little time', async () => {
  const spin = (ms) => `for (const end = Date.now() + ${ms}; Date.now() < end; );`;
  for (const m of [spin(60_000), `/*${' '.repeat(8e6)}*/${spin(60_000)}`])
    equal((await sandbox.run({ code: 'require("m")', modules: { m }, timeout: 50 })).status, 'timeout');
});

test("preparing a module is outside the run's budget, and is not lost with a run", async (t) => {
  const functions = Array.from(
    { length: 12_000 },
    (_, i) => `function f${i}(a) { return [a, ${i}].map((x) => x + 1) }`,
  );
  const given = { big: `const unused = () => { ${functions.join('\n')} }; export const answer = 42;` };
  const own = makeSandbox({ modules: given }, t);
  const code = 'require("big").answer';
  for (const tenant of ['a', 'b']) equal(await valueFrom(own, code, { tenant, timeout: 100 }), 42);
  equal((await own.run({ code: `${code}; for (;;);`, tenant: 'a', timeout: 100 })).status, 'timeout');
  equal(await valueFrom(own, code, { tenant: 'a', timeout: 100 }), 42);
});
