import { deepStrictEqual, equal, match, rejects } from 'node:assert/strict';
import { test } from 'node:test';
import { makeSandbox, valueFrom } from '../support/sandbox.js';

const prelude = `const items = params.items; var hidden = 1; function helper() {}
  globalThis.$input = { all: () => items };
  globalThis.check = (fn) => fn();
  globalThis.refuse = () => { throw new TypeError('refused') };`;
const sandbox = makeSandbox({ prelude, params: { items: [1, 2] }, tenant: 'acme' });

test('it builds an API, in a scope of its own', async () => {
  for (const lang of ['javascript', 'typescript']) {
    const code = 'const items = 3; [$input.all(), check(() => items), typeof hidden, typeof helper]';
    deepStrictEqual(await valueFrom(sandbox, code, { lang }), [[1, 2], 3, 'undefined', 'undefined']);
  }
});

test('it sees globals, modules and built-in modules, by require or import', async () => {
  const options = { globals: { rate: () => 2 }, modules: { base: 'exports.base = 20' } };
  for (const head of [
    "const { base } = require('base'), path = require('path')",
    "import { base } from 'base'; import path from 'node:path'",
  ]) {
    const prelude = `${head}; globalThis.found = path.join('a', String(base * rate()))`;
    equal(await valueFrom(sandbox, 'found', { ...options, prelude }), 'a/40');
  }
});

test("the snippet's strict mode is its own", async () => {
  const isStrict = '(function () { return this === undefined })()';
  equal(await valueFrom(sandbox, `'use strict'; ${isStrict}`), true);
  const strict = `'use strict'; globalThis.mine = ${isStrict}`;
  deepStrictEqual(await valueFrom(sandbox, `[mine, ${isStrict}]`, { prelude: strict }), [true, false]);
});

test("stacks have the author's lines, and none of the prelude's", async () => {
  const { exception } = await sandbox.run({ code: '\ncheck(() => {\n  refuse();\n})' });
  deepStrictEqual(exception.stack.match(/[\w:/.]+?:\d+(?=:\d+)/g), ['acme/snippet.js:3', 'acme/snippet.js:2']);
});

test('an error that ends the prelude names it, and the snippet does not run', async () => {
  for (const prelude of ['\nnull.x', '\nlet let = 1']) {
    const { status, exception, logs } = await sandbox.run({ code: 'console.log(1)', prelude });
    deepStrictEqual([status, logs], ['error', []]);
    match(exception.stack, /glovebox:prelude:2:\d+/);
  }
  equal((await sandbox.run({ code: '1', prelude: 'for (;;);', timeout: 200 })).status, 'timeout');
  await rejects(sandbox.run({ code: '1', prelude: 5 }), { field: 'prelude' });
});

test('it runs anew in each run, and leaves nothing for a run without it', async (t) => {
  const plain = makeSandbox({ workers: 1, tenant: 'acme' }, t);
  const prelude = 'let n = 0; globalThis.next = () => ++n';
  for (let i = 0; i < 30; i++) equal(await valueFrom(plain, 'next()', { prelude }), 1);
  equal(await valueFrom(plain, 'typeof next'), 'undefined');
});

test("in a session it runs with each run's params", async () => {
  const session = await sandbox.session({ prelude: 'globalThis.$json = params.item.json; globalThis.seen ??= []' });
  for (const json of [1, 2]) await valueFrom(session, 'seen.push($json)', { params: { item: { json } } });
  deepStrictEqual(await valueFrom(session, 'seen', { prelude: '' }), [1, 2]);
  await session.close();
});

test('a compiled script keeps it, and its entry can use it', async () => {
  const script = await sandbox.compile({ code: 'export const count = () => $input.all().length' });
  equal((await script.run({ entry: 'count' })).value, 2);
});
