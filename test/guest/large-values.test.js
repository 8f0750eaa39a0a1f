// A large value crosses in another form than a small one. The caller must not be able to tell.
import { deepStrictEqual, equal, match } from 'node:assert/strict';
import { test } from 'node:test';
import { makeSandbox, valueFrom } from '../support/sandbox.js';

const sandbox = makeSandbox({ timeout: 30_000 });

const list = (length, make) => Array.from({ length }, (_, index) => make(index));
const rows = () => list(1500, (id) => ({ id, name: `Zoë ${id}`, at: new Date(id), note: id % 2 ? null : undefined }));
/** Code for a list that makes any value large. */
const PADDING = 'Array(5000).fill(0)';

test('rows cross in every direction', async () => {
  const seen = [];
  const swap = async (value) => seen.push(value) && rows();
  const code = '[params, table, await swap(params), double(table.length)]';
  const globals = { table: rows(), swap, double: (number) => 2 * number };
  deepStrictEqual(await valueFrom(sandbox, code, { params: rows(), globals }), [rows(), rows(), rows(), 3000]);
  deepStrictEqual(seen, [rows()]);
});

test('a part has the same value and output in a large result as in a small one', async () => {
  for (const part of [
    '[undefined, NaN, -0, Infinity, 1e21, 2n ** 70n, -5n, new Date(5), "\\ud800", "語".repeat(2000)]',
    '({ a: undefined, ["__proto__"]: { b: 1 }, "\\\\": 1, "\\n": 2, 3: [] })',
    '[Buffer.from("hi"), Uint16Array.of(1, 2).subarray(1), new ArrayBuffer(3), new DataView(new ArrayBuffer(1))]',
    '((shared) => [shared, { shared }])({ list: [1] })',
    '[new URL("http://a.test"), { toJSON: (key) => key }, new (class { a = 1; #b = 2 })(), Object.create({ c: 1 })]',
    '[new Map([[1, new Set([2])]]), /a/g, /(a)/.exec("a"), [, 1]]',
    '((cycle) => (cycle.self = cycle))({})',
  ]) {
    const small = await sandbox.run({ code: `[${part}, []]` });
    const large = await sandbox.run({ code: `[${part}, ${PADDING}]` });
    equal(large.status, 'ok', part);
    deepStrictEqual(large.value[0], small.value[0], part);
    equal(large.output, `${small.output.slice(0, -2)}${Array(5000).fill(0)}]]`, part);
  }
});

test('shared parts stay shared', async () => {
  const all = rows();
  const code = '({ isShared: params.all[1] === params.odd[0], ...params })';
  const value = await valueFrom(sandbox, code, { params: { all, odd: all.filter(({ id }) => id % 2) } });
  deepStrictEqual([value.isShared, value.all[3] === value.odd[1]], [true, true]);
});

test('output is the value as it arrived, however the result is read', async () => {
  const run = () => sandbox.run({ code: 'params', params: rows() });
  const json = JSON.stringify(rows());
  for (const copy of [(result) => ({ ...result }), (result) => JSON.parse(JSON.stringify(result)), structuredClone]) {
    equal(copy(await run()).output, json);
  }
  equal(Object.freeze(await run()).output, json);
  const changed = await run();
  changed.value.length = 0;
  equal(changed.output, json);
  changed.output = 'mine';
  equal(changed.output, 'mine');
  deepStrictEqual(Object.keys(changed), Object.keys(await sandbox.run({ code: '1' })));

  const bytes = await sandbox.run({ code: 'Buffer.alloc(1e5, 1)' });
  bytes.value.fill(2);
  equal(bytes.output, `"${Buffer.alloc(1e5, 1).toString('base64')}"`);
});

test('the output limit is the length of the JSON, to the byte', async () => {
  for (const params of [
    list(5000, (id) => ({ größe: id / 7, name: `Zoë ${id}`, state: '開', isNew: id % 2 === 0 })),
    list(5000, (id) => id % 10),
  ]) {
    const bytes = Buffer.byteLength(JSON.stringify(params));
    const statusWithin = async (outputLimit) => (await sandbox.run({ code: 'params', params, outputLimit })).status;
    deepStrictEqual([await statusWithin(bytes), await statusWithin(bytes - 1)], ['ok', 'output']);
  }
  const doubled = `let value = ${PADDING}; for (let i = 0; i < 40; i++) value = [value, value]; value`;
  equal((await sandbox.run({ code: doubled })).status, 'output');
});

test('params of short numbers fit in the memory that their JSON fits in', async () => {
  const params = list(1_500_000, (id) => (id % 7) + 0.5);
  equal(await valueFrom(sandbox, 'params.length', { params, memoryLimit: 28 }), params.length);
});

test('a part that cannot cross is named, and a large exception arrives', async () => {
  match((await sandbox.run({ code: `return [${PADDING}, { f() {} }]` })).error, /^value\[1\]\.f is a function/);
  const { exception } = await sandbox.run({ code: `throw Object.assign(Error('bad'), { rows: ${PADDING} })` });
  deepStrictEqual([exception.message, exception.rows.length], ['bad', 5000]);
});

test("a guest's changes to the built-ins do not reach a large value", async () => {
  const session = await sandbox.session();
  const code = `const trap = () => { throw Error('called') };
    Object.defineProperty(Object.prototype, 'name', { set: trap, enumerable: true });
    Object.prototype.toJSON = Array.prototype.toJSON = trap;
    Map.prototype.get = Set.prototype.add = Array.prototype.push = String.prototype.slice = JSON.stringify = trap; 0`;
  await valueFrom(session, code);
  deepStrictEqual(await valueFrom(session, 'params', { params: rows() }), rows());
  await session.close();
});

test('long texts and bytes cross whole in every direction, whatever piece a wide character falls in', async () => {
  const piece = 60 * 1024;
  const texts = [
    'é'.repeat(2 * piece + 1),
    'a'.repeat(5 * piece),
    `${'a'.repeat(4 * piece)}€`,
    `\ud83d${'😀'.repeat(3 * piece)}`,
    // So many pieces that the guest waits for its worker, twice.
    `${'b'.repeat(130 * piece)}€`,
  ];
  const bytes = new Uint8Array(600_000).map((_, index) => index % 251);
  const values = [...texts, ...texts.map((text) => ({ text, bytes })), new Map([[texts[2], bytes]])];
  const code = 'console.log(text); later(now(params))';
  const globals = { now: (value) => value, later: async (value) => value };
  const results = await Promise.all(
    values.map((params, index) =>
      sandbox.run({ code, params, globals: { ...globals, text: texts[index % 3] }, outputLimit: 2 ** 24 }),
    ),
  );
  for (const [index, { value, logs }] of results.entries()) {
    deepStrictEqual(value, values[index]);
    equal(logs[0].text, texts[index % 3]);
  }
});

test('runs that are aborted while their bytes are on the way leave the others whole', async () => {
  const code = 'params.every((byte) => byte === params[0]) && params[0]';
  const run = (fill, signal) => sandbox.run({ code, params: new Uint8Array(2e6).fill(fill), signal });
  const results = await Promise.all(list(16, (id) => run(id, id % 2 ? AbortSignal.timeout(id) : undefined)));
  for (const [id, { status, value }] of results.entries()) {
    if (id % 2 === 0 || status !== 'aborted') deepStrictEqual([status, value], ['ok', id]);
  }
});
