import { deepStrictEqual, equal, match } from 'node:assert/strict';
import { execFile } from 'node:child_process';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { test } from 'node:test';
import { promisify } from 'node:util';
import { runInNewContext } from 'node:vm';
import { root } from '../../../scripts/shell.mjs';
import { makeSandbox, valueFrom } from '../../support/sandbox.js';
import { PROGRAMS } from './typescript-programs.js';

const sandbox = makeSandbox({ timeout: 20_000 });
const typescript = { lang: 'typescript' };

/** What the native compiler, which shares no code with the one in the worker, makes of each source. */
async function compileWithTsc(sources, t) {
  const folder = mkdtempSync(join(tmpdir(), 'glovebox-tsc-'));
  t.after(() => rmSync(folder, { recursive: true }));
  for (const [index, source] of sources.entries()) writeFileSync(join(folder, `${index}.ts`), source);
  const compilerOptions = { target: 'es2025', module: 'preserve', moduleDetection: 'force', noCheck: true };
  writeFileSync(join(folder, 'tsconfig.json'), JSON.stringify({ compilerOptions }));
  await promisify(execFile)(process.execPath, [join(root, 'node_modules/typescript/bin/tsc'), '-p', folder]);
  return sources.map((_, index) => readFileSync(join(folder, `${index}.js`), 'utf8'));
}

test(`${PROGRAMS.length} small programs give what they give after tsc`, async (t) => {
  const compiled = await compileWithTsc(PROGRAMS, t);
  for (const [index, code] of PROGRAMS.entries()) {
    const expected = structuredClone(runInNewContext(compiled[index]));
    deepStrictEqual(await valueFrom(sandbox, code, typescript), expected, code);
    deepStrictEqual(await valueFrom(sandbox, `await 0;${code}`, typescript), expected, code);
  }
});

test('text that is valid JavaScript too has the meaning that tsc gives it', async (t) => {
  const endings = ['f<T>(5)', 'f<T> /* */ (5)', 'f<T>`a`', 'f<f<T>>(5)', 'const g = f<T>\nT\ntypeof g', 'T<T> -1'];
  endings.push('[1].map((n) => (n < T))', 'T ? (T) : n => 2');
  const sources = endings.map((ending) => `const T = 1, f = (x) => [x].flat().length; ${ending}`);
  const compiled = await compileWithTsc(sources, t);
  for (const [index, code] of sources.entries()) {
    deepStrictEqual(
      await valueFrom(sandbox, code, typescript),
      structuredClone(runInNewContext(compiled[index])),
      code,
    );
  }
});

test('a cast binds as it does in the compiler', async () => {
  equal(await valueFrom(sandbox, '1 + 1 as number * 2', typescript), 4);
});

test('`await` at the top level is a keyword, whatever follows it', async () => {
  const code = 'enum E {}\nconst all = [await [], await {}, await <any>1, await\n2, await (3), await `4`]; all';
  deepStrictEqual(await valueFrom(sandbox, code, typescript), [[], {}, 1, 2, 3, '4']);
});

test('`using` disposes of its resource', async () => {
  const code = 'const seen = []; { using a = { [Symbol.dispose]: () => seen.push(2) }; seen.push(1) } seen';
  deepStrictEqual(await valueFrom(sandbox, `Symbol.dispose ??= Symbol(); ${code}`, typescript), [1, 2]);
});

test('what cannot be compiled is an error that names the place and the token', async () => {
  for (const [code, message, place] of [
    ["const s: string = 'l'uomo';", /^Unexpected identifier 'uomo'/, '1:22'],
    ['let a: number = 1 +', /^Unexpected end of input/, '1:20'],
    ['enum E { A }\nf(1, 2));', /^Unexpected token '\)'/, '2:8'],
    ['class A { constructor(@inject a: 1) {} }', /decorator is not valid here/, '1:23'],
    ['@logged function f() {}', /decorator is not valid here/, '1:1'],
    ['enum E { A }\n\n  const a: number;', /Missing initializer/, '3:18'],
    ['const view = <div>text</div>', /Unterminated regular expression/, '1:24'],
  ]) {
    const { exception } = await sandbox.run({ code, ...typescript });
    equal(exception.name, 'SyntaxError', code);
    match(exception.message, message);
    equal(/:(\d+:\d+)$/.exec(exception.stack)[1], place, code);
  }
});

test("every frame is at the author's line and column after the compiler has rewritten the code", async () => {
  const body = [
    'class Account {  fail(n: number) { return   [n].map((x: number) =>   check(<any>x)) } }',
    '',
    'function check(x: number): never {   throw new Error("no") }',
    'if (params)   { new Account().fail(1) }',
  ];
  const plain = body.join('\n').replace(/: number|: never|<any>/g, (type) => ' '.repeat(type.length));
  const places = async (code, options) => (await sandbox.run({ code, ...options })).exception.stack.match(/:\d+:\d+/g);
  const expected = (await places(`\n${plain}`)).filter((_, index) => index !== 1);
  for (const first of ['enum E { A, B, C }', 'await 0; const d = () => {}; @d class D {}']) {
    const actual = await places(`${first}\n${body.join('\n')}`, typescript);
    deepStrictEqual(actual.toSpliced(1, 1), expected);
    match(actual[1], /^:2:/);
  }
});

test('an import that is used only as a type is dropped, and the source stays a strict module', async () => {
  const modules = { shapes: 'export const area = (n) => n * n' };
  const code =
    'import { area, Shape } from "shapes"; import { Other } from "nowhere"; const s: Shape & Other = 3; area(s)';
  equal(await valueFrom(sandbox, code, { ...typescript, modules }), 9);
  for (const types of [
    'import { type A } from "nowhere"',
    'import A, * as B from "nowhere"; const f = (A: B.C) => A',
    'type T = 1; export { T }; export type { U } from "nowhere"; export { type V } from "nowhere"',
    'interface T {} export default T',
  ])
    equal(await valueFrom(sandbox, `import { area } from "shapes"; ${types}; area(2)`, { ...typescript, modules }), 4);
  const sloppy = await sandbox.run({ code: 'import type { A } from "a"; undeclared = 1', ...typescript });
  equal(sloppy.exception.name, 'ReferenceError');
  equal(await valueFrom(sandbox, 'undeclared = 1 as number', typescript), 1);
});

test('a session keeps an import for its later runs, and an enum too', async () => {
  const session = await sandbox.session({ modules: { a: 'export const n = 2' } });
  await valueFrom(session, 'import { n, type T } from "a"; const enum E { X = 5 }', typescript);
  equal(await valueFrom(session, 'n + E.X', typescript), 7);
  await session.close();
});

test('modules may be TypeScript', async () => {
  const modules = {
    'tax/index.ts':
      'import { Rate, Kind } from "./rates.js"; export const vat = (net: number): Rate => net * Kind.Full',
    'tax/rates.ts': 'export type Rate = number; export const enum Kind { Full = 0.25 }',
    bare: 'export default function id<T>(x: T): T { return x }',
    'old.cts': 'import rates = require("./tax/rates"); export = rates.Kind.Full as number',
    'types.ts': 'export interface Only {}',
    'throws.ts': 'enum E {\n  A }\nexport function fail(n: number) {   throw new Error() }',
    broken: 'const a: number = 1\nconst b: = 2',
  };
  const code = `import { vat } from './tax'; import id from 'bare'; import './types'; [vat(8), id(1), require('old.cts')]`;
  deepStrictEqual(await valueFrom(sandbox, code, { modules }), [2, 1, 0.25]);
  match((await sandbox.run({ code: 'require("./throws").fail()', modules })).exception.stack, /throws\.ts:3:4[37]/);
  match((await sandbox.run({ code: 'require("broken")', modules })).error, /Unexpected token '='.*\(broken:2:10\)/);
});

test('many new sources at once share the compiler', async () => {
  const run = (_, n) => valueFrom(sandbox, `(${n % 150} as number) + 1`, { ...typescript, tenant: `t${n % 7}` });
  const values = await Promise.all(Array.from({ length: 300 }, run));
  deepStrictEqual(
    values,
    Array.from({ length: 300 }, (_, n) => (n % 150) + 1),
  );
});

test('TypeScript runs, with enums and parameter properties', async () => {
  const code = `
    import type { Missing } from 'nowhere';
    interface Order { total: number }
    enum Size { Small, Large = 5 }
    const enum Unit { Euro = 'EUR' }
    namespace Shapes { export type Point = [number, number] }
    class Box<T> { constructor(private readonly item: T) {} get = (): T => this.item }
    const point: Shapes.Point = [1, 2];
    const order = (await Promise.resolve(params)) as Order;
    return [Size.Large, Size[0], Unit.Euro, new Box<number>(order.total!).get(), point] satisfies unknown[];`;
  deepStrictEqual(await valueFrom(sandbox, code, { ...typescript, params: { total: 3 } }), [
    5,
    'Small',
    'EUR',
    3,
    [1, 2],
  ]);
  equal(await valueFrom(sandbox, 'const n: number = 4; n * 2', typescript), 8);
  equal(
    await valueFrom(sandbox, 'export default (p: { n: number }): number => p.n', { ...typescript, params: { n: 1 } }),
    1,
  );
});

test("TypeScript's failures are at the author's line and column", async () => {
  const top = async (code, options) =>
    /:(\d+:\d+)\)?$/m.exec((await sandbox.run({ code, ...options })).exception.stack)[1];
  const plain = await top('\n\n\nconst n                    = 1; throw new Error()');
  equal(await top('enum A {\n  B,\n}\nconst n: Array<number> | 1 = 1; throw new Error()', typescript), plain);
  for (const end of ['\r', '\r\n', '\u2028'])
    equal(await top(`let a: 1;${end.repeat(3)}const n: Array<number> | 1 = 1; throw new Error()`, typescript), plain);
  equal(await top('type A = 1;\nconst n: number = ;', typescript), '2:19');
  equal(await top('let a: number;\nlet b: string, a;', typescript), '2:16');
});

test('an erased declaration does not join the statements around it', async () => {
  deepStrictEqual(
    await valueFrom(sandbox, 'const a = [10, 20, 30]\ntype X = number\n;[1, 2].length\nreturn a', typescript),
    [10, 20, 30],
  );
  equal(await valueFrom(sandbox, 'let a = 1\ninterface X {\n  n: number\n}\n[a] = [5]\na', typescript), 5);
});

test('a source that overflows the compiler is an error, and the next one compiles', async () => {
  const { error } = await sandbox.run({ code: `${'('.repeat(50_000)}1${')'.repeat(50_000)}`, ...typescript });
  match(error, /nested too deeply/);
  equal(await valueFrom(sandbox, '5 as number', typescript), 5);
});

test('parsing spends the budget, and holds up no other run', async (t) => {
  const one = makeSandbox({ workers: 1 }, t);
  // Each level makes the parser read the rest twice.
  const code = `${'async(a = '.repeat(40)}1 as number${')'.repeat(40)}`;
  const controller = new AbortController();
  const slow = one.run({ code, ...typescript, timeout: 60_000, signal: controller.signal, tenant: 'slow' });
  equal(await valueFrom(one, '1', { tenant: 'quick' }), 1);
  equal(await valueFrom(one, '2 as number', { ...typescript, tenant: 'quick' }), 2);
  controller.abort();
  equal((await slow).status, 'aborted');
  equal((await one.run({ code, ...typescript, timeout: 300 })).status, 'timeout');
});

test("a parser's thread that is used again keeps each run's limits", async (t) => {
  const one = makeSandbox({ workers: 1, timeout: 20_000 }, t);
  const long = (code) => one.run({ code: `/*${' '.repeat(70_000)}*/${code}`, ...typescript });
  deepStrictEqual([(await long('1 as number')).value, (await long('2 as number')).value], [1, 2]);
  const code = `/*${' '.repeat(70_000)}*/${'async(a = '.repeat(40)}1${')'.repeat(40)}`;
  equal((await one.run({ code, ...typescript, timeout: 200 })).status, 'timeout');
  equal((await long('3 as number')).value, 3);
  equal((await one.run({ code: '[[]],'.repeat(1e6), ...typescript, timeout: 100_000 })).status, 'memory');
});

test("failures in a namespace are at the author's line and column", async () => {
  const place = async (code) => /:(\d+:\d+)\)?$/m.exec((await sandbox.run({ code, ...typescript })).exception.stack)[1];
  const head = 'namespace A.B { export let n: number = 1; n += n; ';
  for (const rest of ['throw new Error()', 'let a, a', 'let b = ;'])
    equal(await place(`${head}${rest} }`), await place(' '.repeat(head.length) + rest), rest);
});

test("a session's later run adds to a namespace", async () => {
  const session = await sandbox.session();
  await valueFrom(session, 'export namespace N { export const a = 1 }', typescript);
  deepStrictEqual(await valueFrom(session, 'namespace N { export const b = N.a + 1 } N', typescript), { a: 1, b: 2 });
  await session.close();
});

test('a source that imports reflect-metadata gets the older decorators', async () => {
  const code = `import 'reflect-metadata';
    const seen: unknown[] = [];
    const note = (_target: object, key?: string, more?: unknown) => void seen.push([key, typeof more]);
    class Order { @note total!: number; @note ship(@note to: string) {} }
    export default seen;`;
  const { value, error } = await sandbox.run({ lang: 'typescript', code, modules: { 'reflect-metadata': '' } });
  equal(error, '');
  deepStrictEqual(value, [
    ['total', 'undefined'],
    ['ship', 'number'],
    ['ship', 'object'],
  ]);
});

test('a megabyte that needs rewriting compiles under the default memory limit', async () => {
  const part = (i) => `enum E${i} { A, B = ${i} }
interface I${i} { id: number; tags: string[] }
class C${i} { constructor(private readonly n: number, public row?: I${i}) {}
  sum(list: number[]): number { return list.filter((x) => x > this.n).reduce((a, b) => a + b, E${i}.B as number); } }
`;
  let code = '';
  for (let i = 0; code.length < 2 ** 20; i++) code += part(i);
  const { status, value } = await sandbox.run({
    lang: 'typescript',
    code: `${code}new C7(1).sum([1, 2])`,
    timeout: 120_000,
  });
  deepStrictEqual([status, value], ['ok', 9]);
});
