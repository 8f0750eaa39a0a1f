// A package's declarations are made when they are first read, and it still behaves as it does in Node.
import { deepStrictEqual } from 'node:assert/strict';
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { after, test } from 'node:test';
import { pathToFileURL } from 'node:url';
import { makeSandbox, valueFrom } from '../../support/sandbox.js';

const project = mkdtempSync(join(tmpdir(), 'glovebox-defer-'));
process.chdir(project);
process.env.XDG_CACHE_HOME = join(project, 'cache');
after(() => rmSync(project, { recursive: true }));

const sandbox = makeSandbox({ timeout: 30_000, allowEval: true });
let installed = 0;

function install(files) {
  const name = `package-${installed++}`;
  const folder = join(project, 'node_modules', name);
  mkdirSync(folder, { recursive: true });
  const all = { 'package.json': JSON.stringify({ name, type: 'module' }), ...files };
  for (const [file, text] of Object.entries(all)) writeFileSync(join(folder, file), text);
  return { name, main: pathToFileURL(join(folder, 'index.js')) };
}

const inSandbox = ({ name }, use) => valueFrom(sandbox, `return (${use})(require('${name}'))`, { packages: [name] });

const numbered = (count, write) => Array.from({ length: count }, (_, i) => write(i)).join('\n');
const MANY = numbered(40, (i) => `export function f${i + 10}() { return ${i} }`);

/** Name → the package's files, and a function of its namespace. */
const SAME_AS_NODE = {
  'a value keeps its name and its identity': [
    {
      'index.js': `export function plain(a, b) { return plain }
        export const arrow = () => {}, table = { plain, arrow }, pattern = /a/g;
        export class Base { static kind = 'base'; static self() { return this } }
        export class Derived extends Base {}
        export async function* steps() {}
        export default function () { return { table, plain } }`,
    },
    (p) => [
      [p.plain, p.arrow, p.Base, p.Derived, p.steps].map(({ name, length }) => [name, length]),
      [p.plain() === p.plain, p.table.arrow === p.arrow, p.default().table === p.table, p.Base.self() === p.Base],
      [p.pattern.test('a'), p.pattern.lastIndex, p.Derived.kind, String(p.steps).includes('steps()')],
    ],
  ],
  'a class that names itself keeps its name': [
    {
      'index.js': `export class Plain { static make() { return { Plain } } }
        export class Eager { static first = new Eager(); static { Eager.second = Eager.first } }
        export var Built = class _Built { static make() { return _Built } }`,
    },
    (p) => [p.Plain.make().Plain.name, p.Eager.second.constructor.name, p.Built.make().name],
  ],
  'a function or class that hides an outer name keeps its own': [
    {
      'index.js': `import { Item as Other } from './other.js';
        export var Failure = class Failure extends Error { copy() { return { Failure } } };
        function clone() { function Decimal() { this.same = Decimal } return Decimal }
        export var Decimal = clone(), utf8 = (() => function utf8() { return utf8 })();
        export const mixed = () => { class Item extends Other { kind = 'inner' } return new Item() };
        export const siblings = () => { let a; { class Decimal {} a = Decimal } return [a, class Decimal { static b = Decimal }] };
        export const nested = () => { function Decimal() { function Decimal() { return 1 } return Decimal() } return Decimal() }`,
      'other.js': `export class Item { base = 'outer' }`,
    },
    (p) => [
      [new p.Failure().copy().Failure.name, new p.Decimal().same.name, p.utf8().name],
      [{ ...p.mixed() }, p.nested(), p.siblings().map(({ name }) => name)],
    ],
  ],
  'a value holds what a variable or an object held at the time': [
    {
      'index.js': `let count = 1; const options = { size: 1 }, list = [1];
        export const byName = { count }, byProperty = [options.size], spread = { ...options }, key = { [list]: 1 };
        export const text = [\`\${list}\`], copy = /* @__PURE__ */ new Set(list);
        export class Sized { static size = options.size }
        export function change() { [count] = [2]; options.size++; list.push(2) }`,
    },
    (p) => [p.change(), p.byName, p.byProperty, p.spread, p.key, p.text, [...p.copy], p.Sized.size],
  ],
  'a call that is marked pure reads what there was at the time': [
    {
      'index.js': `let count = 1; const options = { size: 1 };
        function ofVariable() { return { count } }
        function ofConstant() { return [options.size] }
        function ofArgument(from) { return [from.size] }
        function ofCallback(callback) { return [callback()] }
        function ofHelper() { return [ofVariable()] }
        function ofDefault(value = count) { return [value] }
        function ofDescriptor() { return [Object.defineProperty({}, 'a', { get: () => count }).a] }
        export const a = /* @__PURE__ */ ofVariable(), b = /* @__PURE__ */ ofConstant();
        export const c = /* @__PURE__ */ ofArgument(options), d = /* @__PURE__ */ ofCallback(() => count);
        export const e = /* @__PURE__ */ ofArgument({ get size() { return count } }), f = /* @__PURE__ */ ofHelper();
        export const g = /* @__PURE__ */ ofDefault(), h = /* @__PURE__ */ ofDescriptor();
        export function change() { count++; options.size++ }`,
    },
    (p) => [p.change(), p.a, p.b, p.c, p.d, p.e, p.f, p.g, p.h],
  ],
  'effects happen on import, in order': [
    {
      'index.js': `export const log = [];
        function note(text) { log.push(text); return text }
        export const a = note('call'), b = [note('element')];
        export class C { static { note('block') } }
        export class D { [note('key')]() {} }
        export class E extends (note('parent'), Object) {}
        export class F { static field = note('field') }`,
    },
    (p) => p.log,
  ],
  'a parent that is a function is read at the time': [
    {
      'index.js': `function Parent() {} Parent.prototype.age = 'old';
        export class Child extends Parent {}
        Parent.prototype = { age: 'new' };`,
    },
    (p) => new p.Child().age,
  ],
  'modules that import each other see a `var` unassigned until it is': [
    {
      'index.js': `export { early, seen } from './other.js'; export var late = { n: 1 }; export function hoisted() { return 1 }`,
      'other.js': `import { late, hoisted } from './index.js'; export const early = { late }, seen = [typeof late, hoisted()]`,
    },
    (p) => [p.early, p.seen, p.late],
  ],
  'a name that is assigned again or hidden is left alone': [
    {
      'index.js': `export function swapped() { return 1 } export let table = [1]; export function kept() { return 'top' }
        export function swap() { swapped = () => 2; for (table of [null]); }
        export const inner = (kept) => ({ kept }), withDefault = ({ value = kept } = {}) => value();`,
    },
    (p) => [p.swap(), p.swapped(), p.table, p.inner(1), p.withDefault()],
  ],
  'a strict module stays strict beside CommonJS': [
    {
      'index.js': `'use strict'; export { default } from './old.cjs'; export const self = function () { return typeof this }`,
      'old.cjs': 'module.exports = 1',
    },
    (p) => p.self.call(undefined),
  ],
  'a symbol that a package adds is read at the time': [
    { 'index.js': `export const early = { [Symbol.added]: 1 }; Symbol.added = Symbol('added')` },
    (p) => Object.keys(p.early),
  ],
  'a direct eval finds its variables': [
    { 'index.js': 'function hidden() { return 1 } export const find = (name) => eval(name)' },
    (p) => p.find('hidden')(),
  ],
  'a long chain of values does not overflow the stack': [
    Object.fromEntries([
      ['index.js', `export { a200 } from './60.js'`],
      ['0.js', 'export const a200 = []'],
      ...Array.from({ length: 60 }, (_, file) => [
        `${file + 1}.js`,
        `import { a200 as a0 } from './${file}.js'; ${numbered(200, (i) => `export const a${i + 1} = [a${i}];`)}`,
      ]),
    ]),
    (p) => p.a200.length,
  ],
  'a large namespace has its names in order, follows its module and cannot be changed': [
    {
      'index.js': `export * from './many.js'; export * as inner from './many.js'; export const Proxy = 1, Reflect = 2;
        import * as many from './many.js'; export const copy = { ...many }`,
      'many.js': `${MANY}\nexport let count = 0; export const bump = () => ++count`,
    },
    (p) => [
      [p.f30(), 'f20' in p, 'absent' in p, p.absent, Object.hasOwn(p.inner, 'f12'), p.inner.f11 === p.f11],
      [Reflect.set(p, 'f40', 0), Reflect.deleteProperty(p, 'f41'), Reflect.defineProperty(p, 'f42', { value: 0 })],
      [Object.keys(p), Object.keys(p.inner), p.f40(), p.f41(), p.f42()],
      [Array.from({ length: 600 }, () => p.bump()).length, p.count, p.inner.count, p.copy.count, p.f49()],
    ],
  ],
  'a namespace gains the names of a CommonJS module': [
    { 'index.js': `export * from './old.cjs'; ${MANY}`, 'old.cjs': 'exports.old = 1' },
    (p) => [p.old, p.f10()],
  ],
};

for (const [name, [files, use]] of Object.entries(SAME_AS_NODE)) {
  test(name, async () => {
    const made = install(files);
    deepStrictEqual(await inSandbox(made, use), use(await import(made.main)));
  });
}

test('a large namespace can be frozen, cloned and returned', async () => {
  const { name } = install({ 'index.js': numbered(20, (i) => `export const n${i + 10} = [${i}];`) });
  const expected = Object.fromEntries(Array.from({ length: 20 }, (_, i) => [`n${i + 10}`, [i]]));
  for (const code of ['p', 'Object.freeze(p)', 'structuredClone(p)', 'JSON.parse(JSON.stringify(p))'])
    deepStrictEqual(await valueFrom(sandbox, `const p = require('${name}'); ${code}`, { packages: [name] }), expected);
});

test('what a run does not read is not made', async () => {
  const made = install({
    'index.js': `/* @__NO_SIDE_EFFECTS__ */ function define(name) { return Object.freeze({ name }) }
      import * as all from './all.js'; export const name = 1, used = define('used'), unused = define('unused'), copy = { ...all }`,
    'all.js': `export const spread = /* @__PURE__ */ Object.freeze({ name: 'spread' })`,
  });
  const code = `const { freeze } = Object; const names = [];
    Object.freeze = (object) => (names.push(object.name), freeze(object));
    const p = require('${made.name}'); [p.used, p.used]; names`;
  deepStrictEqual(await valueFrom(sandbox, code, { packages: [made.name] }), ['used']);
});
