import { deepStrictEqual, equal, ok, throws } from 'node:assert/strict';
import { test } from 'node:test';
import * as fc from 'fast-check';
import { decode } from '../../../dist/protocol/value/decode.js';
import { encode } from '../../../dist/protocol/value/encode.js';
import { MARK, MAX_DEPTH, Tag } from '../../../dist/protocol/value/format.js';
import { decodeFromGuest, newBudget } from '../../../dist/protocol/value/from-guest.js';
import { isInert } from '../../support/inert.js';

const SEED = { seed: 20270102 };
const copy = (value) => decode(encode(value, { name: 'value', stacks: true }));
const tagged = (node, tail = '') => ({ head: JSON.stringify(node), tail });

const anything = fc.anything({
  withBigInt: true,
  withBoxedValues: true,
  withMap: true,
  withNullPrototype: true,
  withSet: true,
  withSparseArray: true,
  withTypedArray: true,
  stringUnit: fc.integer({ min: 0, max: 0xffff }).map((code) => String.fromCharCode(code)),
});

test('a copy is what structuredClone gives', () => {
  fc.assert(
    fc.property(fc.oneof(anything, fc.jsonValue(), fc.date({ noInvalidDate: true })), (value) =>
      deepStrictEqual(copy(value), structuredClone(value)),
    ),
    { ...SEED, numRuns: 2000 },
  );
});

test('what is shared stays shared, and an array keeps its named properties', () => {
  const shared = { a: 1 };
  const [first, second] = copy([shared, shared]);
  equal(first, second);
  for (const data of [[MARK, 0], [[MARK], new Set([MARK, 0]), undefined], new Map([[MARK, 0]])])
    deepStrictEqual(copy(data), data);
  deepStrictEqual(copy(/(a)/.exec('ba')), structuredClone(/(a)/.exec('ba')));
});

test('errors keep their class, fields and cause', () => {
  const error = copy(Object.assign(new TypeError('m', { cause: [1] }), { code: 'E' }));
  deepStrictEqual(
    [error instanceof TypeError, error.message, error.cause, { ...error }],
    [true, 'm', [1], { code: 'E' }],
  );
  equal(decode(encode(new Error('m'), { name: 'params' })).stack, 'Error: m');
});

test('nesting has one limit, both ways', () => {
  const nested = (depth, inner) => Array.from({ length: depth }).reduce((value) => [value], inner);
  for (const inner of [1, undefined]) {
    deepStrictEqual(JSON.stringify(copy(nested(MAX_DEPTH, inner))), JSON.stringify(nested(MAX_DEPTH, inner)));
    throws(() => copy(nested(MAX_DEPTH + 1, inner)), /nested deeper than the limit of 1000/);
  }
  throws(() => decode(tagged(Array.from({ length: 2000 }).reduce((node) => [node], 1))), /Malformed/);
});

test('a hostile wire gives plain data or an error, and changes nothing else', () => {
  const word = fc.constantFrom(
    '__proto__',
    'constructor',
    'prototype',
    'length',
    'then',
    'Uint8Array',
    'Function',
    'ArrayBuffer',
    'ff',
    '-0',
    '',
    'g',
  );
  const { node } = fc.letrec((tie) => ({
    node: fc.oneof(
      { maxDepth: 4 },
      fc.oneof(word, fc.nat(4), fc.constantFrom(-1, 0.5, 2 ** 32 - 1, 2 ** 53, null, true, {})),
      fc.array(tie('node'), { maxLength: 3 }),
      fc.dictionary(word, tie('node'), { maxKeys: 3 }),
      fc
        .tuple(fc.nat(Tag.Function + 1), fc.array(tie('node'), { maxLength: 5 }))
        .map(([tag, rest]) => [MARK, tag, ...rest]),
    ),
  }));
  const damaged = fc.tuple(anything, fc.nat(), fc.string({ maxLength: 2 })).map(([value, at, text]) => {
    const { head, tail } = encode([undefined, value], { name: 'value' });
    return { head: head.slice(0, at % head.length) + text + head.slice((at % head.length) + text.length), tail };
  });
  const before = Reflect.ownKeys(Object.prototype);
  let decoded = 0;
  fc.assert(
    fc.property(
      fc.oneof(
        fc.tuple(node, fc.constantFrom(new ArrayBuffer(8), '8')).map((parts) => tagged(...parts)),
        damaged,
        fc.record({ head: fc.constantFrom('', 'S', 'J', '1'), tail: fc.string() }),
      ),
      (wire) => {
        let value;
        try {
          value = decodeFromGuest(wire, newBudget());
        } catch (error) {
          return error instanceof Error;
        }
        decoded++;
        return isInert(value);
      },
    ),
    { ...SEED, numRuns: 20_000 },
  );
  ok(decoded > 2000);
  deepStrictEqual(Reflect.ownKeys(Object.prototype), before);
});

test('a short wire cannot ask for much memory', () => {
  const before = process.memoryUsage.rss();
  const sparse = decode(tagged(Array(200).fill([MARK, Tag.SparseArray, 2 ** 25 - 1, { 5: 1 }])));
  equal(sparse[199].length, 2 ** 25 - 1);
  ok(process.memoryUsage.rss() - before < 100e6);
  throws(() => decode(tagged([MARK, Tag.Bytes, 'Uint8Array', 0, 2 ** 31], new ArrayBuffer(8))), /Malformed/);
  throws(() => decode(tagged(Array(3).fill([MARK, Tag.Bytes, 'Uint8Array', 0, 4]), new ArrayBuffer(8))), /Malformed/);
});

test('keys that are chosen to collide are refused, and many honest ones are not', () => {
  const cross = (keys) => decodeFromGuest(encode(new Set(keys), { name: 'value' }), newBudget());
  equal(cross(Array(300_000).keys()).size, 300_000);
  const colliding = Array.from({ length: 60_000 }, (_, n) => [MARK, Tag.BigInt, (BigInt(n) << 64n).toString(16)]);
  throws(() => decodeFromGuest(tagged([MARK, Tag.Set, colliding]), newBudget()), /collide/);
});
