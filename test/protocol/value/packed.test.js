import { deepStrictEqual, equal, notEqual, ok, throws } from 'node:assert/strict';
import { test } from 'node:test';
import * as fc from 'fast-check';
import { readPacked } from '../../../dist/host/snippets/packed-value.js';
import { decode } from '../../../dist/protocol/value/decode.js';
import { encode, encodeOrPack } from '../../../dist/protocol/value/encode.js';
import { isPacked, MAX_DEPTH } from '../../../dist/protocol/value/format.js';
import { decodeFromGuest, decodeInSlices, MAKERS, newBudget } from '../../../dist/protocol/value/from-guest.js';
import { Header, OP_BITS, Op } from '../../../dist/protocol/value/packed/layout.js';
import { pack } from '../../../dist/protocol/value/packed/pack.js';
import { unpackSome } from '../../../dist/protocol/value/packed/unpack.js';
import { startUnpacking } from '../../../dist/protocol/value/packed/unpacker.js';
import { rulesOf } from '../../../dist/protocol/value/rules.js';
import { isInert } from '../../support/inert.js';

const SEED = { seed: 20270104 };
const OPTIONS = { name: 'value', callsToJson: true, isBuffer: Buffer.isBuffer };
const packed = (value) => pack(value, rulesOf(OPTIONS), Number.POSITIVE_INFINITY);
const read = (wire) => decodeFromGuest(wire, newBudget());
const list = (length, make) => Array.from({ length }, (_, index) => make(index));

function finish(slices) {
  for (let count = 1; ; count++) {
    const { done, value } = slices.next();
    if (done) return { value, count };
  }
}

const unit = fc.oneof(
  fc.constantFrom('a', 'é', '"', '\\', '\n'),
  fc.integer({ min: 0, max: 0xffff }).map((code) => String.fromCharCode(code)),
);
const word = fc.string({ unit, maxLength: 3 });
const key = fc.oneof(word, fc.constantFrom('a', 'b', '0', '7', '__proto__', 'toString', 'length', 'toJSON'));
const treeOf = (...leaves) =>
  fc.letrec((tie) => ({
    tree: fc.oneof(
      { maxDepth: 4 },
      fc.oneof(...leaves),
      fc.array(tie('tree'), { maxLength: 10 }),
      fc.array(fc.tuple(key, tie('tree')), { maxLength: 4 }).map(Object.fromEntries),
      tie('tree').map((shared) => [shared, { shared }]),
    ),
  })).tree;
const data = treeOf(
  word,
  word.map((text) => text.repeat(500)),
  fc.integer(),
  fc.double(),
  fc.constantFrom(undefined, null, true, false, -0, 2 ** 27, 2 ** 27 - 1, -(2 ** 27), -(2 ** 27) - 1),
  fc.bigInt({ min: -(2n ** 128n), max: 2n ** 128n }),
  fc.date({ noInvalidDate: true }),
  fc.array(fc.oneof(fc.double(), fc.nat(9))),
  fc.uint8Array(),
  fc.float64Array(),
);

test('a packed copy is what structuredClone gives, with the same order of keys and the same shared parts', () => {
  fc.assert(
    fc.property(data, (value) => {
      const copy = read(packed(value));
      deepStrictEqual(copy, structuredClone(value));
      deepStrictEqual(encode(copy, OPTIONS), encode(value, OPTIONS));
    }),
    { ...SEED, numRuns: 1000 },
  );
});

test('a large value comes back the same whichever form it takes', () => {
  const rare = { withBigInt: true, withBoxedValues: true, withMap: true, withSet: true, withSparseArray: true };
  const forms = new Set();
  fc.assert(
    fc.property(fc.anything({ ...rare, withNullPrototype: true, withTypedArray: true }), (item) => {
      const value = [...list(5000, (id) => id), item];
      const wire = encodeOrPack(value, OPTIONS);
      forms.add(isPacked(wire));
      deepStrictEqual(decode(wire), structuredClone(value));
    }),
    { ...SEED, numRuns: 300 },
  );
  equal(forms.size, 2);
});

test('what the packed form cannot hold is left to JSON', () => {
  const cycle = { list: [] };
  cycle.list.push(cycle);
  const named = (length) => Object.assign(list(length, String), { name: 'kept' });
  const holed = named(2);
  delete holed[0];
  for (const value of [cycle, named(2), named(20), holed, Array(3), 2n ** 200n, { ['k'.repeat(2000)]: 1 }]) {
    equal(packed([value]), undefined);
    deepStrictEqual(decode(encodeOrPack([value, ...list(5000, String)], OPTIONS))[0], value);
  }
  throws(() => encodeOrPack([...list(5000, String), { save() {} }], OPTIONS), /value\[5000\]\.save is a function/);
});

test('values that fill many batches, and wide or countless shapes, come back', () => {
  const wide = (count, id) => Object.fromEntries(list(count, (column) => [`column ${column}`, id * column]));
  const value = {
    rows: list(20_000, (id) => ({ id, name: `Zoë ${id}`, state: ['on', 'off', '開'][id % 3], score: id / 7 })),
    wide: [17, 128, 129, 3000].map((count) => list(3, (id) => wide(count, id))),
    unlike: list(5000, (id) => ({ [`key ${id}`]: id, [`key ${id % 7}`]: null })),
    escapes: list(40, (id) => `${id}`.padEnd(1023, '\0')),
    instance: new (class {
      own = 1;
    })(),
  };
  const { value: copy, count } = finish(decodeInSlices(packed(value), newBudget()));
  equal(JSON.stringify(copy), JSON.stringify(value));
  ok(count > 30, 'It is read in slices');
});

/** Reads a value with a pause after every `steps`, and gives the unpacker and each source that was evaluated for it. */
function readWithPauses(value, steps) {
  const sources = [];
  const evaluate = (source) => sources.push(source) && MAKERS.evaluate(source);
  const unpacker = startUnpacking(packed(value), { ...MAKERS, evaluate });
  while (!unpackSome(unpacker, steps));
  return { unpacker, sources };
}

test('many rows of one shape come back the same, and measure the same, wherever the reading pauses', () => {
  const row = fc.array(fc.tuple(key, data), { maxLength: 4 });
  fc.assert(
    fc.property(row, fc.integer({ min: 1, max: 9 }), (entries, steps) => {
      const rows = list(140, (id) => Object.fromEntries([...entries, ['own', [{ id }]]]));
      const [paused, whole] = [steps, 1e9].map((count) => readWithPauses(rows, count).unpacker);
      deepStrictEqual(encode(paused.root[0], OPTIONS), encode(rows, OPTIONS));
      for (const measure of ['textLength', 'repeatedLength', 'deepest']) equal(paused[measure], whole[measure]);
    }),
    { ...SEED, numRuns: 150 },
  );
});

test('no key becomes code, and a wire gets only so much code made for it', () => {
  const rows = list(100, (shape) => list(200, (id) => ({ [`"];throw secret${shape}//\n`]: id })));
  const { unpacker, sources } = readWithPauses(rows, 4096);
  deepStrictEqual(unpacker.root[0], rows);
  equal(sources.length, 32);
  ok(sources.every((source) => !source.includes('secret')));
});

test('nesting has the same limit as in JSON', () => {
  const nested = (depth) => list(depth, String).reduce((value) => [value], 1);
  equal(JSON.stringify(read(packed(nested(MAX_DEPTH)))), JSON.stringify(nested(MAX_DEPTH)));
  equal(packed(nested(MAX_DEPTH + 1)), undefined);
});

test('the output limit counts a packed result as its JSON', () => {
  const text = fc.string({ unit: fc.constantFrom('a', 'é', '語', '😀'), maxLength: 3 });
  const cell = fc.oneof(
    text,
    fc.integer(),
    fc.double({ noNaN: true, min: 1e-9, max: 1e30 }),
    fc.boolean(),
    fc.nat(9).map((digit) => [digit, 0.25]),
  );
  const rows = fc.array(fc.dictionary(text, cell, { noNullPrototype: true }), { minLength: 20, maxLength: 40 });
  fc.assert(
    fc.property(rows, (value) => {
      const json = JSON.stringify(value);
      const within = (room) => finish(readPacked(packed(value), room, 2 ** 20)).value;
      equal(within(Buffer.byteLength(json) - 1), undefined);
      equal(within(Buffer.byteLength(json)).output(), json);
    }),
    { ...SEED, numRuns: 300 },
  );
});

test('a result that is small only through its shared parts or its keys is refused', () => {
  const within = (value) => finish(readPacked(packed(value), 2 ** 20, 2 ** 20)).value;
  const doubled = (times) => list(times, String).reduce((inner) => [inner, inner], 1);
  notEqual(within(doubled(10)), undefined);
  equal(within(doubled(900)), undefined);
  equal(within(list(2000, (id) => ({ ['k'.repeat(1000)]: id }))), undefined);
  const wrap = (inner) => list(600, String).reduce((value) => [value], inner);
  const first = wrap(1);
  throws(() => within([first, wrap(first)]), /nested deeper/);
});

/** A wire of these words, which need not make sense. */
function forged(words, { shapes = ['a', null], strings = ['Uint8Array'], doubles = 1 } = {}) {
  const [shapesLine, stringsLine] = [shapes, strings].map((batch) => `${JSON.stringify(batch)}\n`);
  const header = [];
  header[Header.StringsAt] = 1 + shapesLine.length;
  header[Header.LongStringsAt] = header[Header.StringsAt] + stringsLine.length;
  header[Header.Shapes] = shapes.filter((key) => key === null).length;
  header[Header.Doubles] = doubles;
  header[Header.Words] = words.length;
  header[Header.HasRepeats] = 1;
  const body = words.map(([op, operand]) => (operand << OP_BITS) | op);
  const tail = Int32Array.from([...header, ...Array(2 * doubles).fill(0), ...body, 0, 0]).buffer;
  return { head: `P${shapesLine}${stringsLine}long`, tail };
}

test('a hostile packed wire gives plain data or an error, and changes nothing else', () => {
  const item = fc.constantFrom('__proto__', 'constructor', 'then', 'Uint8Array', 'Function', '12', null, 1, {}, []);
  const words = fc.array(fc.tuple(fc.nat(15), fc.constantFrom(0, 0, 1, 1, 2, 3, -1, 2 ** 27 - 1)), { minLength: 1 });
  const made = fc
    .tuple(words, fc.array(item), fc.array(item))
    .map(([words, shapes, strings]) => forged(words, { shapes, strings }));
  const damaged = fc.tuple(data, fc.nat(), fc.nat(255)).map(([value, at, byte]) => {
    const wire = packed(value);
    new Uint8Array(wire.tail)[at % wire.tail.byteLength] = byte;
    return wire;
  });
  const before = [Object.prototype, Array.prototype].map(Reflect.ownKeys);
  let decoded = 0;
  fc.assert(
    fc.property(fc.oneof({ arbitrary: made, weight: 5 }, damaged), (wire) => {
      let result;
      try {
        result = finish(readPacked(wire, 2 ** 24, 2 ** 24)).value;
      } catch (error) {
        return error instanceof Error;
      }
      if (!result) return true;
      decoded++;
      return isInert(result.value) && typeof result.output() === 'string';
    }),
    { ...SEED, numRuns: 6000 },
  );
  ok(decoded > 600);
  deepStrictEqual([Object.prototype, Array.prototype].map(Reflect.ownKeys), before);
});

test('a short packed wire cannot ask for much memory, a cycle or a long parse', () => {
  deepStrictEqual(read(forged([[Op.Bytes, 2]])), new Uint8Array(2));
  for (const wire of [
    forged([[Op.Array, 2 ** 27 - 1]]),
    forged(list(500, () => [Op.Array, 400])),
    forged([...list(2000, () => [Op.Array, 1]), [Op.Integer, 0]]),
    forged([[Op.Bytes, 2 ** 27 - 1]]),
    forged([[Op.Numbers, 2]]),
    forged([[Op.LongString, 5]]),
    forged([
      [Op.Array, 1],
      [Op.Repeat, 0],
    ]),
    forged([[Op.BigInt, 0]], { strings: ['9'.repeat(1000)] }),
    forged([[Op.String, 0]], { strings: list(100_000, String) }),
    forged([[Op.Function, 0]]),
  ])
    throws(() => read(wire), /Malformed/);
});
