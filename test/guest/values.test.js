import { deepStrictEqual, equal, match, rejects } from 'node:assert/strict';
import { test } from 'node:test';
import { runInThisContext } from 'node:vm';
import { host, makeSandbox, valueFrom } from '../support/sandbox.js';

const sandbox = makeSandbox({ globals: { host } });

const MONEY = 'class Money { #cents = 150; toJSON() { return { cents: this.#cents, at: new Date(0) } } }';
const CROSSED = { cents: 150, at: new Date(0) };

test('a value with toJSON crosses as what that gives, in every direction', async () => {
  const Money = runInThisContext(`(${MONEY})`);
  const seen = [];
  const swap = async (value) => seen.push(value) && new Money();
  const code = `${MONEY}; [params.price, rate, await swap([new Money()]), new Money(), new URL('http://a.test')]`;
  const value = await valueFrom(sandbox, code, {
    params: { price: new Money() },
    globals: { swap, rate: new Money() },
  });
  deepStrictEqual(value, [CROSSED, CROSSED, CROSSED, CROSSED, 'http://a.test/']);
  deepStrictEqual(seen, [[CROSSED]]);
});

test('toJSON is called as JSON calls it, and the output follows', async () => {
  for (const code of [
    '({ a: { toJSON: (key) => key }, b: [{ toJSON: (key) => key }] })',
    '({ n: 1, toJSON() { return { ...this, m: { toJSON: () => 2 } } } })',
    '({ n: 1, toJSON() { return this } })',
    '({ toJSON: 5 })',
    'new (class { n = 1; toJSON() { return this } })()',
    'new (class extends Map { toJSON() { return [...this.keys()] } })([[1, 2]])',
    'Object.assign([1], { toJSON: () => [2] })',
  ]) {
    const { value, output } = await sandbox.run({ code });
    const json = JSON.stringify(runInThisContext(code));
    deepStrictEqual([value, output], [JSON.parse(json), json], code);
  }
  equal((await sandbox.run({ code: 'new URL("http://a.test")' })).output, 'http://a.test/');
  equal((await sandbox.run({ code: '({ toJSON() { throw Error("mine") } })' })).error, 'mine');
});

test('a global may be called toJSON', async () => {
  equal(await valueFrom(sandbox, 'toJSON(rate)', { globals: { toJSON: JSON.stringify, rate: 2 } }), '2');
});

test('what toJSON gives may be shared or circular', async () => {
  const code = 'const a = { toJSON: () => ({ self: a }) }; [a, a]';
  const [first, second] = await valueFrom(sandbox, code);
  equal(first, second);
  equal(first.self, first);
});

test('built-in kinds stay themselves, even if their prototypes are given a toJSON', async () => {
  const kinds = "[new Date(5), new Map([[1, 2]]), new Set([1]), /a/g, [1], { a: 1n }, Buffer.from('hi')]";
  const patch = 'for (const c of [Object, Array, Map, Set, RegExp, Date, BigInt]) c.prototype.toJSON = () => 0;';
  deepStrictEqual(await valueFrom(sandbox, patch + kinds), runInThisContext(kinds));
});

test('structuredClone calls no toJSON, and makes a Uint8Array of a Buffer', async () => {
  const code = `${MONEY}; const [a, b] = structuredClone([new Money(), Buffer.of(1)]); [a, Buffer.isBuffer(b)]`;
  deepStrictEqual(await valueFrom(sandbox, code), [{}, false]);
});

test('a Buffer stays a Buffer and a Uint8Array a Uint8Array, in every direction', async () => {
  const pair = () => [Buffer.from('hello'), Uint8Array.of(1)];
  const seen = [];
  const swap = async (value) => seen.push(value) && pair();
  const code = `const mine = [Buffer.from('xhello').subarray(1), Uint8Array.of(1)];
    [[params, given, await swap(mine)].map(([a, b]) => [a.toString('base64'), Buffer.isBuffer(b)]), mine]`;
  const value = await valueFrom(sandbox, code, { params: pair(), globals: { swap, given: pair() } });
  deepStrictEqual(value, [Array(3).fill(['aGVsbG8=', false]), pair()]);
  deepStrictEqual(seen, [pair()]);
  equal(await valueFrom(sandbox, 'params.buffer.byteLength', { params: Buffer.from('pooled') }), 6);
});

test("a toJSON of the host's that throws is a mistake in the call", async () => {
  const params = { toJSON: () => JSON.parse('{') };
  await rejects(sandbox.run({ code: '1', params }), { code: 'GLOVEBOX_INVALID_OPTION', field: 'params' });
});

test('a last statement whose value cannot cross is no error, but a returned value is', async () => {
  for (const code of ["const m = new Map(); m.set('add', () => 1)", 'x = new WeakMap()', 'await 0; x = [Symbol()]']) {
    const { status, value, logs } = await sandbox.run({ code });
    deepStrictEqual([status, value, logs.length, logs[0].level], ['ok', undefined, 1, 'warn'], code);
    match(logs[0].text, /last statement is left out: value.* cannot be cloned/);
  }
  equal((await sandbox.run({ code: 'return { f() {} }' })).error, 'value.f is a function, which cannot be cloned');
});

test('JSON.parse does not mistake an escaped key for one that it has met', async () => {
  const run = (code) => valueFrom(sandbox, code, { tenant: 'json' });
  const first = String.raw`JSON.parse('{"a":1,"\\\\":2}');`;
  const second = String.raw`Object.keys(JSON.parse('{"a":1,"\\n":2}'))`;
  deepStrictEqual(await run(first + second), ['a', '\n']);
  deepStrictEqual(await run(second), ['a', '\n']);
});

test('JSON.parse with escaped keys keeps its reviver, its errors and its look', async () => {
  const code = String.raw`JSON.parse('{"a":1,"\\\\":2}');
    const calls = [];
    const text = '{"a":1.0,"\\n":[2e0,{"b":null,"2":"x"}],"\\u0063":3.0,"drop":0,"__proto__":1}';
    const value = JSON.parse(text, function (key, value, context) {
      calls.push([key, context.source, Object.keys(this).length]);
      return key === 'drop' ? undefined : value;
    });
    let error;
    try { JSON.parse('{"\\n":1,}', () => {}) } catch (thrown) { error = [thrown.name, /position 8/.test(thrown.message)] }
    [calls, Object.entries(value), error, JSON.parse.name, JSON.parse.length, /native code/.test(JSON.parse)]`;
  deepStrictEqual(await valueFrom(sandbox, code), [
    [
      ['a', '1.0', 5],
      ['0', '2e0', 2],
      ['2', '"x"', 2],
      ['b', 'null', 2],
      ['1', undefined, 2],
      ['\n', undefined, 5],
      ['c', '3.0', 5],
      ['drop', '0', 5],
      ['__proto__', '1', 4],
      ['', undefined, 1],
    ],
    [
      ['a', 1],
      ['\n', [2, { 2: 'x', b: null }]],
      ['c', 3],
      ['__proto__', 1],
    ],
    ['SyntaxError', true],
    'parse',
    2,
    true,
  ]);
});
