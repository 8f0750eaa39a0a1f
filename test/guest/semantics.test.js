import { deepStrictEqual, equal, match, ok } from 'node:assert/strict';
import { test } from 'node:test';
import { runInNewContext } from 'node:vm';
import { engine, host, makeSandbox, valueFrom } from '../support/sandbox.js';

const sandbox = makeSandbox({ globals: { host } });

test('a result has every field', async () => {
  const { durationMs, cpuMs, memoryBytes, ...rest } = await sandbox.run({
    code: '"Hi " + params.name',
    params: { name: 'Ada' },
  });
  deepStrictEqual(rest, {
    success: true,
    status: 'ok',
    limit: undefined,
    hostCalls: 0,
    output: 'Hi Ada',
    error: '',
    value: 'Hi Ada',
    logs: [],
    exception: undefined,
    engine,
    torEnabled: false,
    connections: [],
  });
  ok(durationMs > 0 && cpuMs > 0 && memoryBytes > 0);
});

for (const [code, expected] of [
  ['', undefined],
  ['params', {}],
  ['return 9 // done', 9],
  ['return', undefined],
  ['if (true) return 1; 2', 1],
  ['if (false) return 1; 2', 2],
  ['await 1; 5', 5],
  ['await (Promise.resolve(3))', 3],
  ['Promise.resolve(4)', 4],
  ['({ then(resolve) { resolve(6) } })', 6],
  ["await host.sleep(5); export default 'late'", 'late'],
  ['export default (p) => typeof p', 'object'],
  ['export default async function main() { return main.name }\n7', 'main'],
  ['export default function () { return 1 }\n(2)', 1],
  ['export const a = 1; export function f() { return a }; export { f as default }', 1],
  ['export default 1; return 2', 2],
  ['(() => {})', undefined],
  ['setTimeout(() => {}, 1)', undefined],
  ['const o = {}; setTimeout(() => { o.late = true }, 2); o', { late: true }],
  ['const o = {}; setTimeout(() => { o.late = true }, 2); return o', {}],
  ['const o = {}; Promise.resolve().then(() => {}).then(() => { o.soon = true }); return o', { soon: true }],
  ['x = 5; globalThis.x', 5],
  ['Date.now = () => 0; await new Promise((r) => setTimeout(r, 5)); return 1', 1],
  ['await 0; function f(a) {} `${this.f}`', 'function f(a) {}'],
  [
    'let n = 0; for (let i = 0; i < 20000; i++) setTimeout(() => n++, 1); await new Promise((r) => setTimeout(r, 2)); n',
    20_000,
  ],
  ['(function () { return this === globalThis })()', true],
  ["'use strict'; return (function () { return this })()", undefined],
  ["'use strict'; var a = 1; function f() {} [globalThis.a, typeof globalThis.f]", [1, 'function']],
  ['var a = 1, { b } = { b: 2 }\nfunction f() {}\nreturn [this.a, this.b, this.f.name]', [1, 2, 'f']],
  ['for (var k in { p: 1 }) for (var i = 0, n; i < 2; i++); return [globalThis.k, i]', ['p', 2]],
  ['function f() {} var f = 3; function g() {} this.g = () => 4; return [this.f, g()]', [3, 4]],
  ['var params = params || 1; return params', {}],
  ['const params = 1, console = 2, host = 3; params + console + host', 6],
  ['function setTimeout() { return 1 } return setTimeout()', 1],
  ['var sum = 0; for (var i = 0; i < 4; i++) sum += i; sum', 6],
  ["'use strict'; const a=[]; a.push=()=>'own'; a.push()", 'own'],
  ["(9876.5).toLocaleString('de-DE')", '9.876,5'],
  ["const f=n=>1+f(n+1); try{f(0)}catch{return 'caught'}", 'caught'],
  ['\uFEFF#!/usr/bin/env glovebox\r\nreturn 1\r\n', 1],
  ['let n = 0; for await (const x of [1, 2]) n += x; n', 3],
  ['[typeof process, typeof __filename, typeof $gb, typeof arguments]', Array(4).fill('undefined')],
]) {
  test(`the value of ${JSON.stringify(code)}`, async () => deepStrictEqual(await valueFrom(sandbox, code), expected));
}

test('top-level await leaves completion values as a script has them', async () => {
  for (const code of [
    '1; var a = 2',
    '1; function f() {}',
    '1; if (false) 2',
    'if (true) { 1; {} } else 2',
    'try { 1 } finally { 2 }',
    'try { throw 0 } catch { 3 }',
    'switch (2) { case 1: "a"; break; case 2: "b"; break; default: "c" }',
    'for (const n of [1, 2]) n * 2',
    '1, 2',
    'for (const x of [1, 2, 3]) { if (x === 2) { "found"; break } "no" }',
    'switch (1) { case 1: if (true) { "a"; break } "b" }',
    'do { "kept"; continue; "skipped" } while (false)',
    'a: { 1; break a }',
    '1\n2',
  ]) {
    equal(await valueFrom(sandbox, `await 0; ${code}`), runInNewContext(`0; ${code}`), code);
  }
});

test('output is the value as text', async () => {
  for (const [code, output] of [
    ['4', '4'],
    ['undefined', ''],
    ['null', 'null'],
    ['({ a: [1, "x"] })', '{"a":[1,"x"]}'],
    ['NaN', 'NaN'],
    ['Buffer.from("hello").subarray(1)', '"ZWxsbw=="'],
    ['[0, 1, 2, 3].map((n) => new Uint8Array([251, 255, 254]).subarray(0, n))', '["","+w==","+/8=","+//+"]'],
    ['12n', '12'],
    [
      `[new Date(-1), '["~",6,0]', new Date(NaN), { '["~",6,': new Date(1e15) }]`,
      '["1969-12-31T23:59:59.999Z","[\\"~\\",6,0]",null,{"[\\"~\\",6,":"+033658-09-27T01:46:40.000Z"}]',
    ],
    ['({ at: new Date(0), gone: undefined })', '{"at":"1970-01-01T00:00:00.000Z"}'],
    ['[new Map([[1, 2n]]), new Set("a"), new Uint8Array([1, 2, 3, 4]), /x/g]', '[[[1,"2"]],["a"],"AQIDBA==","/x/g"]'],
    ['({ a: "\\0", b: new Uint8Array([1]), c: new Uint16Array([2]).buffer })', '{"a":"\\u0000","b":"AQ==","c":"AgA="}'],
    ['["<0>0,1<0>", new Uint8Array(1)]', '["<0>0,1<0>","AA=="]'],
    ['Object.defineProperty(Array.prototype, 0, { get() {}, set() {} }); [1, undefined]', '[1,null]'],
    ['Object.defineProperty(Array.prototype, 2, { get() {} }); [1, undefined, 3]', '[1,null,3]'],
    ['new (class extends Set { x = 1; get [Symbol.toStringTag]() { return "Mine" } })([2])', '[2]'],
    ['[Object.assign(new Error("m"), { stack: "s" })]', '[{"name":"Error","message":"m"}]'],
    ['[, -0, NaN, new Date(NaN), Object(1n), ["~", 0], undefined]', '[null,0,null,null,"1",["~",0],null]'],
    ['[new RangeError("r"), new (class { a = 1; b() {} })()]', '[{"name":"RangeError","message":"r"},{"a":1}]'],
    ['const m = new Map(), b = new Uint8Array(1); m.set(b, [m, b])', '[["AA==",["[Circular]","AA=="]]]'],
    ['const s = [1], o = { s, t: s }; o.self = o; o', '{"s":[1],"t":[1],"self":"[Circular]"}'],
  ]) {
    equal((await sandbox.run({ code })).output, output);
  }
});

test('a value that can never settle is an error at once', async () => {
  for (const code of [
    'await {then(){}}',
    'new Promise(() => {})',
    'setTimeout(() => {}, 1e6).unref(); await new Promise(() => {})',
  ]) {
    const result = await sandbox.run({ code, timeout: 60_000 });
    equal(result.status, 'error');
    match(result.error, /never settle/);
  }
});

test('a function in an explicit result is an error that names its path', async () => {
  equal(
    (await sandbox.run({ code: 'return { a: [{ "b c"() {} }] }' })).error,
    'value.a[0]["b c"] is a function, which cannot be cloned',
  );
  equal((await sandbox.run({ code: 'return () => {}' })).status, 'error');
});

test('values cross as structured clones, both ways', async () => {
  const shared = { n: 1 };
  const params = {
    ...JSON.parse('{"__proto__": {"polluted": true}}'),
    nothing: undefined,
    numbers: [-0, Number.NaN, Number.NEGATIVE_INFINITY, -(2n ** 80n)],
    date: new Date(1e12),
    map: new Map([[shared, new Set([shared])]]),
    regexp: /a+/giu,
    bytes: [new Uint8Array([0, 255]), new Float64Array([1.5]), new ArrayBuffer(2)],
    text: 'p\0q\udc01€😀',
  };
  params.self = params;
  const [back, polluted] = await valueFrom(sandbox, '[await host.echo(params), ({}).polluted ?? params.polluted]', {
    params,
  });
  deepStrictEqual(back, params);
  equal(back.self, back);
  equal(polluted, undefined);
  equal({}.polluted, undefined);
});

test('params are a copy, made when run is called', async () => {
  const params = { list: [1] };
  const running = valueFrom(sandbox, 'params.list.push(2); params.list', { params });
  params.list.push('later');
  deepStrictEqual(await running, [1, 2]);
  deepStrictEqual(params.list, [1, 'later']);
});

test('patched built-ins do not change how a value crosses', async () => {
  const code = `
    const value = { list: [1, { a: 2 }], map: new Map([[1, 2]]) };
    Object.prototype.toJSON = Array.prototype.toJSON = () => 'patched';
    Object.prototype.extra = 1;
    JSON.stringify = Object.keys = Map.prototype.forEach = Array.prototype.push = Function.prototype.call = null;
    return value`;
  deepStrictEqual(await valueFrom(sandbox, code), { list: [1, { a: 2 }], map: new Map([[1, 2]]) });
});

test('timers run in order, with microtasks between them', async () => {
  const code = `
    const seen = [];
    setTimeout(() => seen.push('c'), 30);
    setTimeout((x) => { seen.push(x); queueMicrotask(() => seen.push('micro')) }, 1, 'a');
    setTimeout(() => seen.push('b'), 1);
    clearTimeout(+setTimeout(() => seen.push('never'), 1));
    seen`;
  deepStrictEqual(await valueFrom(sandbox, code), ['a', 'micro', 'b', 'c']);
  equal(
    await valueFrom(
      sandbox,
      'let n = 0; await new Promise((r) => { const t = setInterval(() => ++n < 3 || r(clearInterval(t)), 1) }); n',
    ),
    3,
  );
  equal(await valueFrom(sandbox, 'await new Promise((r) => setImmediate(r, 8))'), 8);
});

test("the time zone is the option's and the locale is en-US", async (t) => {
  const code = '[new Date(0).getHours(), (1234.5).toLocaleString()]';
  deepStrictEqual(await valueFrom(sandbox, code), [0, '1,234.5']);
  deepStrictEqual(await valueFrom(makeSandbox({ timezone: 'Asia/Tokyo' }, t), code), [9, '1,234.5']);
});

test('logs keep their level and order, and arrive as they happen', async () => {
  const heard = [];
  const result = await sandbox.run({
    code: 'console.log("a", 1); console.warn("b"); return await count()',
    globals: { count: () => heard.length },
    onLog: (line) => heard.push(line),
  });
  deepStrictEqual(result.logs, [
    { level: 'log', text: 'a 1' },
    { level: 'warn', text: 'b' },
  ]);
  deepStrictEqual([heard, result.value], [result.logs, 2]);
});

test('a key with an escape in it is not taken for one that came before', async () => {
  for (const key of ['a\\', 'a"', 'a\n', 'a\\']) {
    const params = [
      { first: 0, [key]: 1 },
      { first: undefined, [key]: 1 },
    ];
    for (const value of params) deepStrictEqual((await sandbox.run({ code: 'params', params: value })).value, value);
    const both = [{ first: 0, 'a\\': 1 }, params[0]];
    deepStrictEqual(
      (await sandbox.run({ code: 'params.map(Object.keys)', params: both })).value,
      both.map(Object.keys),
    );
  }
});

test('a detached buffer is an error that names its path', async () => {
  const { error } = await sandbox.run({ code: 'const a = new Uint8Array(1); a.buffer.transfer(); return { a }' });
  equal(error, 'value.a is detached, and cannot be cloned');
});
