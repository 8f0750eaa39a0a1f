// Each graph of modules is evaluated by this Node too, from files, and must give the same.
import { deepStrictEqual, equal, match } from 'node:assert/strict';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { after, test } from 'node:test';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { patientSandbox, run } from './support/compare.js';

const sandbox = patientSandbox();
const root = mkdtempSync(join(tmpdir(), 'glovebox-'));
after(() => rmSync(root, { recursive: true }));

const LOG = 'export const log = []';

const GRAPHS = {
  'imports are hoisted, in order': {
    main: `log.push('main', a); import { log } from './log.mjs'; import a from './a.mjs'; export * from './b.mjs'
      export default log`,
    a: `import { log } from './log.mjs'; log.push('a'); export default 1`,
    b: `log.push('b'); import { log } from './log.mjs'`,
    log: LOG,
  },
  'an import follows every kind of assignment': {
    main: `import { n, steps } from './b.mjs'; export default steps.map((step) => (step(), n))`,
    b: `export { count as n, steps } from './a.mjs'`,
    a: `export let count = 0
      export const steps = [() => count++, () => ([count] = [5]), () => ({ count } = { count: 6 }),
        () => { for (count of [7]); }, () => (count ||= 1), () => (count **= 2)]`,
  },
  'a cycle has its functions early, and its constants late': {
    main: `import { seen } from './a.mjs'; import './b.mjs'
      export const late = 1; export function early() { return 'early' } export default seen`,
    a: `import { early, late } from './main.mjs'; import unborn from './b.mjs'
      export const seen = [early(), unborn()]; try { late } catch (error) { seen.push(error.name) }`,
    b: `import './a.mjs'; export default function () { return 'b' }`,
  },
  'a module imports its sibling through the index that exports both': {
    main: `import * as all from './index.mjs'; export default [Object.keys(all), all.a(), all.early, all.nested.b]`,
    index: `export * from './a.mjs'; export * from './b.mjs'; export * as nested from './b.mjs'; export * from './index.mjs'`,
    a: `import { b, hoisted } from './index.mjs'; export const a = () => b, early = hoisted(); export default 0`,
    b: `export const b = 2; export function hoisted() { return 3 }`,
  },
  'inner names hide an import': {
    main: `import { x } from './a.mjs'
      const seen = [x, { x }, { x: 0 }.x, { [x]: 1 }, ((x) => x)(2), ((y = x) => { var x = 3; return [x, y] })()]
      { let x = 4; seen.push(x) }
      try { throw 5 } catch (x) { seen.push(x) }
      for (const x of [6]) seen.push(x)
      switch (x) { case 1: let x = 7; seen.push(x) }
      x: for (;;) break x
      seen.push((function () { { var x = 8 } return x })(), (function x() { return typeof x })())
      seen.push(new (class x { x = typeof x; static { var seen } })().x, (({ x: y = x }) => y)({}), \`\${x}\`)
      export default seen`,
    a: 'export const x = 1',
  },
  'an import is called with no this, and cannot be assigned': {
    main: `import { self, Box, space } from './a.mjs'
      const seen = []
      self()
      seen.push(self(), self?.(), self\`\`, (self)(), new Box(1).n, new space.Box(2).n, new (class extends Box {})(3).n)
      try { self = 1 } catch (error) { seen.push(error.name) }
      export default seen`,
    a: `export function self() { return typeof this } export class Box { constructor(n) { this.n = n } }
      export const space = { Box }`,
  },
  'a default export is named and worded as written': {
    main: `import a from './a.mjs'; import b from './b.mjs'; import c from './c.mjs'; import d, { 'x y' as e } from './d.mjs'
      export default [a, b, c, d, e].map((f) => [f.name, String(f)])`,
    a: 'export default async function* () {}\n[1].length',
    b: 'export /* the */ default class {}\n[1].length',
    c: 'export default () => 1;',
    d: `export default function named() {} const other = () => {}; export { other as 'x y' }`,
  },
  'a module has no CommonJS names, and may declare its own': {
    main: `import a from './a.mjs'; export default [typeof module, typeof exports, typeof this, a]`,
    a: 'const require = 1, module = 2, exports = 3; export default require + module + exports',
  },
  'import() is relative to its module, and gives the same namespace': {
    main: `import * as a from './a.mjs'; export default import('./a.mjs').then((b) => [a === b, Object.prototype.toString.call(b)])`,
    a: 'export {}',
  },
  'a module that has failed fails again, and does not run again': {
    main: `import { log } from './log.mjs'; const again = () => import('./a.mjs').catch((error) => log.push(error.message))
      export default again().then(again).then(() => log)`,
    a: `import { log } from './log.mjs'; log.push('ran'); throw new Error('no')`,
    log: LOG,
  },
  'nothing runs if a module is missing': {
    main: `import { log } from './log.mjs'; export default import('./a.mjs').catch(() => log)`,
    a: `import './b.mjs'; import './nowhere.mjs'`,
    b: `import { log } from './log.mjs'; log.push('ran')`,
    log: LOG,
  },
  'a missing export is a SyntaxError': {
    main: `export default Promise.all([import('./a.mjs'), import('./b.mjs')].map((p) => p.catch((error) => error.name)))`,
    a: `import { nope } from './log.mjs'`,
    b: `export { default } from './log.mjs'`,
    log: LOG,
  },
  'CommonJS runs in its turn, and gives its names': {
    main: `import './a.mjs'; import whole, { n } from './b.cjs'; import * as all from './c.mjs'
      export default [globalThis.order.splice(0), whole, n, all.n]`,
    a: `globalThis.order = ['a']`,
    'b.cjs': `order.push('b'); exports.n = 1`,
    c: `export * from './b.cjs'`,
  },
};

for (const [name, graph] of Object.entries(GRAPHS)) {
  test(name, async () => {
    const folder = mkdtempSync(join(root, 'graph-'));
    const files = Object.entries(graph).map(([file, text]) => [file.includes('.') ? file : `${file}.mjs`, text]);
    for (const [file, text] of files) writeFileSync(join(folder, file), text);
    const expected = await (await import(pathToFileURL(join(folder, 'main.mjs')))).default;
    const modules = Object.fromEntries(files);
    deepStrictEqual(await run(sandbox, 'import main from "./main.mjs"; main', { modules }), expected);
  });
}

test('a module may be JSON, or CommonJS that was compiled from an ES module', async () => {
  const modules = {
    'rates.json': '\uFEFF{ "vat": 0.24, "__proto__": 1 }',
    list: '[1, 2]',
    compiled: 'exports.__esModule = true; exports.default = "main"',
    named: 'exports.__esModule = true; exports.n = 1',
  };
  const code = `import list from "list" with { type: "json" }; import main from "compiled"; import named from "named"
    ;[Object.keys(require("./rates")), list, main, named.n]`;
  deepStrictEqual(await run(sandbox, code, { modules }), [['vat', '__proto__'], [1, 2], 'main', 1]);
});

test("failures are at the author's line and column", async () => {
  const failure = async (m) =>
    (await sandbox.run({ code: 'import "m"', modules: { m, n: 'export const n = 1' } })).exception;
  const place = async (m) => /m:\d+:\d+/.exec((await failure(m)).stack)[0];
  equal(
    await place('import { n } from "n"\rexport default n + n; throw new Error()'),
    await place(`\n${' '.repeat(22)}throw new Error()`),
  );
  match((await failure('export {}\n  await 1')).message, /top-level await \(m:2:3\)/);
  match((await failure('export {}\nconst f = () => import.meta')).message, /import\.meta \(m:2:17\)/);
});

test('text that a module and a function read differently cannot leave the function', async () => {
  const m =
    'export {}; let x = 1; x<!--x, `\n})()})}}),make:(()=>{let n=0;return()=>(e)=>{e.n=++n}})(),y:(function(){return{z:(function(){return(function*(){//`';
  equal((await sandbox.run({ code: 'require("./m").n', modules: { 'm.js': m } })).exception.name, 'SyntaxError');
});

test('a package that is one ES module works', async () => {
  const acorn = readFileSync(fileURLToPath(import.meta.resolve('acorn')), 'utf8');
  const code = 'import { parse } from "acorn"; parse("a + 1", { ecmaVersion: 2024 }).body[0].expression.operator';
  equal(await run(sandbox, code, { modules: { acorn } }), '+');
});
