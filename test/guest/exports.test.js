// Which of a snippet's functions is called, and how often.
import { deepStrictEqual, equal, match, rejects } from 'node:assert/strict';
import { test } from 'node:test';
import { makeSandbox, valueFrom } from '../support/sandbox.js';

const sandbox = makeSandbox({ timeout: 20_000, params: { n: 2 } });

const MAIN = 'async function main(p) { console.log(p?.n ?? "own"); return 7 }';

/** The code, what its main function logged, and the run's value. `2` is a call with params. */
for (const [code, logged, value] of [
  [`export default ${MAIN}`, ['2'], 7],
  [`export default ${MAIN}; main()`, ['own'], 7],
  [`export default ${MAIN}\nconst result = await main()`, ['own'], undefined],
  [`export default ${MAIN}\nmain().catch(console.error)`, ['own'], 7],
  [`export default ${MAIN}\nvoid main.call(null)`, ['own'], undefined],
  [`export default ${MAIN}\nPromise.resolve()?.then(main)`, ['own'], 7],
  [`export default ${MAIN}\nsetTimeout(main, 1)`, ['own'], undefined],
  [`export default ${MAIN}\n(async () => { await new Promise(setImmediate); await main() })()`, ['own'], undefined],
  [
    `export default ${MAIN}\nconst go = async () => { await 0; await step() }; function step() { return main() } go()`,
    ['own'],
    undefined,
  ],
  [`export default ${MAIN}\nif (params.debug) main()`, ['2'], 7],
  [`export default ${MAIN}\nfunction unused() { main() } main.title = 'x'; Object.freeze(main)`, ['2'], 7],
  [`export default ${MAIN}\n[0].forEach((main) => main?.toFixed())`, ['2'], 7],
  [`const run = ${MAIN}; run(); export default run`, ['own'], 7],
  [`${MAIN} main(); export { main as default }`, ['own'], 7],
  ['export default function f({ n }) { return n && n + f({ n: n - 1 }) }', [], 3],
  [`module.exports = ${MAIN}`, ['2'], 7],
  [`exports = module.exports = ${MAIN}; 1`, ['2'], 7],
  [`${MAIN} exports.default = main`, ['2'], 7],
  [`module.exports = ${MAIN}; module.exports()`, ['own'], 7],
  [`${MAIN} module.exports = main; if (require.main === module) main()`, ['own'], 7],
  [`${MAIN} if (typeof module === 'object') module.exports = main; 1`, [], 1],
  [`const module = {}; module.exports = ${MAIN}; 1`, [], 1],
  ['export default class LRU { constructor() { console.log("made") } }', [], undefined],
  ['class LRU {} module.exports = LRU; 1', [], 1],
  ['export default Map', [], undefined],
  ['async () => { console.log("ran") }', ['ran'], undefined],
  ['// a comment\n({ n }) => n * 2;', [], 4],
  ['p => p.n', [], 2],
  [`(${MAIN})`, ['2'], 7],
  ['import { Buffer } from "buffer"; const k = 3\nasync (p) => { return k * p.n }', [], 6],
  [`async (p) => { /*${' '.repeat(9000)}*/ return p.n }`, [], 2],
  [`${MAIN} main`, [], undefined],
  [`globalThis.f = ${MAIN}`, [], undefined],
  [MAIN, [], undefined],
]) {
  test(`main: ${code.replace(MAIN, 'MAIN').slice(0, 110)}`, async () => {
    // A source's first run may go to the engine unparsed, and its second not.
    for (const lang of ['javascript', 'javascript', 'typescript']) {
      const result = await sandbox.run({ code, lang });
      deepStrictEqual([result.error, result.logs.map(({ text }) => text), result.value], ['', logged, value]);
    }
  });
}

test('the miniApps preset has no `module`, and calls no last function', async () => {
  equal(await valueFrom(sandbox, 'typeof module + typeof exports', { preset: 'miniapps' }), 'undefinedundefined');
  for (const code of ['() => 1', 'await 0; () => 1'])
    equal(await valueFrom(sandbox, code, { preset: 'miniapps' }), undefined);
});

test('a source with `import` or `export` is strict, and any other is not', async () => {
  const failure = async (code) => (await sandbox.run({ code })).exception;
  equal((await failure('export const o = { get a() { return 1 } }; o.a = 2')).name, 'TypeError');
  equal((await failure('import "buffer"; undeclared = 1')).name, 'ReferenceError');
  match((await failure('export {}\nwith ({}) {}')).stack, /^SyntaxError: 'with' in strict mode\n.*:2:1$/);
  await rejects(sandbox.compile({ code: 'export const a = 010' }), { code: 'GLOVEBOX_COMPILE_FAILED' });
  equal(await valueFrom(sandbox, 'await import("buffer"); undeclared = 1'), 1);
});

test('`module`, `exports` and `require.main` are as in Node, and new in each run', async () => {
  const modules = { lib: 'module.exports = require.main === module', es: 'export default typeof module' };
  const code = `const was = exports.n; exports.n = 1;
    [was, module.exports === exports, require.main === module, require('lib'), require('es').default]`;
  for (let i = 0; i < 20; i++)
    deepStrictEqual(await valueFrom(sandbox, code, { modules, tenant: 't' }), [
      undefined,
      true,
      true,
      false,
      'undefined',
    ]);
});

test('syntax errors name the token', async () => {
  for (const [code, message] of [
    ["const s = 'l'uomo';", "Unexpected identifier 'uomo'"],
    ['f(1, 2));', "Unexpected token ')'"],
    ['const a = 1 2', 'Unexpected number 2'],
    ['let a "b"', 'Unexpected string "b"'],
    ['if (a) {', 'Unexpected end of input'],
    ['let n: number = 1', "Unexpected token ':'"],
    ['a b; return', "Unexpected identifier 'b'"],
    ['else {}', "Unexpected token 'else'"],
  ])
    equal((await sandbox.run({ code })).exception.message, message);
});

const modules = { lib: 'export const shared = ({ n }) => -n; export const starred = () => "star"' };

for (const [code, exports, calls, lang] of [
  [
    `let count = 0; export const onOrder = async ({ n }) => n + ++count, limit = 5; export function onRefund() { return 'r' }
     function local() { return 'l' } export { local as 'on-other' }; export default () => 'd'`,
    ['onOrder', 'limit', 'onRefund', 'on-other', 'default'],
    { onOrder: 3, onRefund: 'r', 'on-other': 'l', default: 'd' },
  ],
  ['export * from "lib"; export { shared as again } from "lib"', ['again'], { again: -2, starred: 'star' }],
  ['exports.a = (p) => p.n; module.exports.b = function () { return this.a({ n: 9 }) }', ['a', 'b'], { a: 2, b: 9 }],
  [
    'exports.gone = 1; const c = () => 3; module.exports = { a() { return 1 }, "b": async () => 2, c }',
    ['a', 'b', 'c'],
    { a: 1, b: 2, c: 3 },
  ],
  ['const api = { a: () => require.main === module }; module.exports = api', ['a'], { a: false }],
  ['module.exports = () => 1; Object.assign(module.exports, { a: () => 2 })', ['default', 'a'], { default: 1, a: 2 }],
  [
    'export interface A {} export type B = 1; export enum E { X } export const f = (): E => E.X',
    ['E', 'f'],
    { f: 0 },
    'typescript',
  ],
  ['console.log("ran"); 1', [], {}],
]) {
  test(`exports and entry: ${code.slice(0, 70)}`, async () => {
    const plugin = await sandbox.compile({ code, lang, modules });
    deepStrictEqual([plugin.exports, plugin.result.logs, plugin.result.value], [exports, [], undefined]);
    for (const [entry, value] of [...Object.entries(calls), ...Object.entries(calls)]) {
      const result = await plugin.run({ entry });
      deepStrictEqual([result.error, result.value], ['', value], entry);
    }
  });
}

test('an entry that is not an exported function is an error that says what there is', async () => {
  for (const [code, entry, message] of [
    ['export const a = 1, b = () => 1', 'c', "The snippet has no export named 'c'. It exports a, b"],
    ['export const a = 1', 'a', "The export 'a' is not a function"],
    ['export const a = 1', 'constructor', "The snippet has no export named 'constructor'. It exports a"],
    ['function a() {}', 'a', "The snippet has no export named 'a'. It exports nothing"],
  ]) {
    const { status, exception } = await sandbox.run({ code, entry });
    deepStrictEqual([status, exception.code, exception.message], ['error', 'GLOVEBOX_NO_ENTRY', message]);
  }
});
