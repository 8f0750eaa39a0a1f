import assert from 'node:assert/strict';
import { Console } from 'node:console';
import { Writable } from 'node:stream';
import { describe, test } from 'node:test';
import { format } from 'node:util';
import fc from 'fast-check';
import { AS_NODE_24, anyText, patientSandbox, sample } from './support/compare.js';

/** What Node's console writes, a call to an entry. */
function nodeLogs(work, inputs) {
  const texts = [];
  const write = (chunk, _encoding, done) => done(void texts.push(chunk.slice(0, -1)));
  const console = new Console({ stdout: new Writable({ decodeStrings: false, write }), colorMode: false });
  for (const input of structuredClone(inputs)) work(console, input);
  return texts;
}

async function agree(sandbox, inputs, work) {
  const code = `for (const input of params) (${work})(console, input)`;
  const { status, error, logs } = await sandbox.run({ code, params: inputs });
  assert.equal(status, 'ok', error);
  const expected = nodeLogs(work, inputs);
  assert.ok(expected.length > 0, 'Node logs nothing');
  // A log is UTF-8 text.
  for (const [i, text] of expected.entries()) assert.equal(logs[i]?.text.toWellFormed(), text.toWellFormed());
  assert.equal(logs.length, expected.length);
}

const key = fc.oneof(fc.constantFrom('a', 'id', 'long_name_of_a_field', 'a-b', '1', '$', '', 'é', "'"), fc.string());
const word = fc.string({ unit: fc.constantFrom(...'abc '), maxLength: 30, size: 'max' });
const json = fc.anything({
  key,
  values: [word, fc.nat(9999), fc.boolean(), fc.constant(null)],
  maxDepth: 4,
  maxKeys: 8,
});
const data = fc.anything({
  key,
  values: [word, anyText, fc.double(), fc.bigInt(), fc.constantFrom(undefined, null, true, -0)],
  withDate: true,
  withMap: true,
  withSet: true,
  withSparseArray: true,
  withTypedArray: true,
  withBoxedValues: true,
  maxDepth: 3,
});
const template = fc
  .array(fc.constantFrom('%s', '%d', '%i', '%f', '%j', '%o', '%O', '%c', '%%', '%', '%x', ' a'))
  .map((parts) => parts.join(''));
const argument = fc.oneof(
  word,
  fc.double(),
  fc.constantFrom('0x1f', '1.5px', undefined, null, -0, [1], { a: { b: 1 } }, new Date(0)),
);
const cell = fc.oneof(
  word,
  fc.nat(),
  fc.constantFrom(null, undefined, '漢字', '😀', [1, 2, 3, 4], { a: 1 }, { a: 1, b: 2, c: 3 }),
);
const row = fc.oneof(cell, fc.dictionary(fc.constantFrom('a', 'b', '2', 'name'), cell));
const rows = fc.oneof(
  fc.array(row),
  fc.dictionary(key, row),
  fc.array(cell).map((cells) => new Set(cells)),
  fc.array(fc.tuple(cell, cell)).map((pairs) => new Map(pairs)),
  cell,
);

const sandbox = patientSandbox();

const check = (name, arbitrary, work, count) => test(name, () => agree(sandbox, sample(arbitrary, count), work));
const logsOf = async (code) => (await sandbox.run({ code })).logs;

describe("console agrees with Node's", () => {
  check('JSON data', json, (console, value) => console.log(value, [value]), 1500);
  check(
    'lines near the width where Node breaks them',
    fc.tuple(fc.integer({ min: 40, max: 75 }), fc.nat(8)),
    (console, [width, count]) => {
      const text = 'x'.repeat(width - 3 * count);
      const list = [text, ...Array(count).fill(1)];
      console.log(list, { list }, { a: { text } }, [[[text]]], [[[[1]]]], { a: [{ b: {} }] });
    },
  );
  check(
    'collections, instances and functions, small and large',
    fc.tuple(fc.array(fc.oneof(word, fc.nat(99), json), { maxLength: 9 }), fc.nat(30)),
    (console, [items, width]) => {
      const Row = { [`R${'o'.repeat(width)}`]: class {} }[`R${'o'.repeat(width)}`];
      const row = Object.assign(new Row(), items);
      const map = new Map(items.map((item, index) => [index % 2 ? item : index, item]));
      const odd = [undefined, -0, NaN, 5n, Symbol('s'), () => {}, function named() {}, new Date(width)].slice(
        width % 8,
      );
      for (const value of [row, map, new Set(items), odd, new Set(odd), [...odd, ...items], new Row(), new Map()])
        console.log(value, { value }, [[value]], new Map([[[[value]], width]]));
    },
  );
  check('other data', data, (console, value) => console.log(value), 1000);
  check(
    '% formats',
    fc.tuple(template, fc.array(argument, { maxLength: 4 })),
    (console, [text, args]) => console.log(text, ...args),
    1000,
  );
  check('table', fc.tuple(rows, fc.constantFrom(undefined, undefined, ['b', 'zz'])), (console, args) =>
    console.table(...args),
  );

  test('errors with fields, causes and classes of their own', AS_NODE_24, () =>
    agree(sandbox, [0], (console) => {
      class HttpError extends Error {}
      class Renamed extends TypeError {
        name = 'Other';
      }
      const framed = (error, frames = '\n    at f (a.js:1:1)') =>
        Object.defineProperty(error, 'stack', { value: `${error.name}: ${error.message}${frames}` });
      const errors = [
        Object.assign(framed(new Error('a')), { code: 404, details: { list: [1] } }),
        framed(new HttpError('b', { cause: framed(new RangeError('c', { cause: 5 })) })),
        framed(new Renamed('d')),
        Object.assign(framed(new HttpError(), ''), { message: 'later' }),
        framed(new AggregateError([framed(new Error('e')), 1], 'f')),
      ];
      for (const error of errors) console.log(error, { error }, [[[error]]]);
    }),
  );

  test('classes, functions, cycles and accessors', AS_NODE_24, () =>
    agree(sandbox, [0], (console) => {
      class Point {
        x = 1;
        static origin = 0;
      }
      class Named extends Point {
        toString() {
          return 'named';
        }
      }
      const cycle = { list: [] };
      cycle.list.push(cycle);
      const accessors = Object.defineProperties(
        {},
        { a: { get: () => console.log('read'), enumerable: true }, hidden: { value: 1 } },
      );
      const custom = {
        [Symbol.for('nodejs.util.inspect.custom')]: (depth, options, inspect) => `<${depth} ${inspect([1], options)}>`,
      };
      const values = [
        [Point, Named, new Point(), new Named(), () => {}, async function named() {}, Math.max, Symbol('s'), /a/g],
        [cycle, accessors, custom, Object.create(null), { [Symbol.iterator]: 1 }, Object.assign([1], { extra: 2 })],
        [
          JSON.parse('{"__proto__":1}'),
          { constructor: Point },
          { toJSON: () => 1 },
          new WeakMap(),
          5n,
          Array(200).fill('ab'),
        ],
        [Buffer.from('hi'), Buffer.alloc(51), new URL('https://u:p@a.example/b?c=1#d'), new URLSearchParams('a=1&b')],
        [new AbortController(), new TextDecoder().encoding, 'a\nb'.repeat(40), Math, 'x'.repeat(20_000)],
      ];
      for (const value of values.flat()) {
        console.log(value, { value });
        if (typeof value !== 'function') console.log('%s', value);
      }
      console.log('%j %d', cycle, Symbol('s'));
      console.dir({ a: { b: { c: { d: 1 } } } }, { depth: null });
      console.dir({ a: { b: 1 } }, { depth: 0, colors: true });
      console.dir('text');
    }),
  );

  test('what only the engine knows is not guessed at', async () => {
    const { logs } = await sandbox.run({ code: 'console.log(Promise.resolve(1), [new Map([[1, 2]]).keys()])' });
    assert.equal(logs[0].text, 'Promise { <state unknown> } [ [Map Iterator] { <items unknown> } ]');
  });

  test('long lists cost no more memory than they hold', async () => {
    const code = 'console.log(new Uint8Array(8e6), { list: Array(1e6).fill(null) })';
    const { status, logs } = await sandbox.run({ code, memoryLimit: 64 });
    assert.equal(status, 'ok');
    assert.equal(logs[0].text, format(new Uint8Array(8e6), { list: Array(1e6).fill(null) }));
  });

  test('errors', () =>
    agree(sandbox, [0], (console) => {
      const framed = (error) =>
        Object.defineProperty(error, 'stack', { value: `${error}\n    at f (a.js:1:1)`, enumerable: false });
      class Refusal extends Error {}
      const errors = [
        new TypeError('plain'),
        new Error(),
        new Refusal('of a class'),
        Object.assign(new Error('with fields'), { code: 'E_X', status: 404 }),
        new Error('outer', { cause: framed(new RangeError('inner')) }),
        new AggregateError([framed(new Error('one'))], 'many'),
      ];
      for (const error of errors.map(framed)) console.error('failed:', error, { error });
    }));

  test('groups, counts and assertions', AS_NODE_24, () =>
    agree(sandbox, [0], (console) => {
      console.group('outer %d', 1);
      console.log('two\nlines', { a: 'x'.repeat(80) });
      console.groupCollapsed();
      console.table([[1]]);
      for (const label of [undefined, 'a', undefined, 1]) console.count(label);
      console.countReset();
      console.count();
      for (let i = 0; i < 3; i++) console.groupEnd();
      console.assert(true, 'never');
      console.assert(false);
      console.assert(0, 'got %s', 'this', 1);
      console.assert(null, { a: 1 });
      console.log();
      console.dirxml('a', [1]);
      console.clear();
    }),
  );

  test('each method has its level', async () => {
    const logs = await logsOf(`for (const method of ['log', 'info', 'warn', 'error', 'debug', 'trace', 'assert', 'dir'])
        console[method](0); print(0)`);
    assert.deepEqual(
      logs.map(({ level }) => level),
      ['log', 'info', 'warn', 'error', 'debug', 'error', 'warn', 'log', 'log'],
    );
  });

  test("a trace has only the author's frames", async () => {
    const [{ text }] = await logsOf('function here() {\n  console.trace("at %d", 1);\n}\nhere()');
    assert.match(text, /^Trace: at 1\n {4}at here \(snippet\.js:2:\d+\)\n {4}at [^\n]*snippet\.js:4:\d+\)?$/);
  });

  test('timers', async () => {
    const logs = await logsOf(`let now = 0; Date.now = () => now;
        console.time('t');
        for (now of [12, 1500, 61_000, 3_723_004]) console.timeLog('t', { a: 1 });
        console.timeEnd('t'); console.timeEnd('t')`);
    const times = ['12ms', '1.500s', '1:01.000 (m:ss.mmm)', '1:02:03.004 (h:mm:ss.mmm)'];
    assert.deepEqual(
      logs.map(({ text }) => text),
      [
        ...times.map((time) => `t: ${time} { a: 1 }`),
        `t: ${times[3]}`,
        "Warning: No such label 't' for console.timeEnd()",
      ],
    );
  });
});
