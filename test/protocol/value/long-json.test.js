import { deepStrictEqual, equal, ok } from 'node:assert/strict';
import { test } from 'node:test';
import * as fc from 'fast-check';
import { parseInSlices } from '../../../dist/protocol/value/long-json.js';

const SEED = { seed: 20270102, numRuns: 3000 };

function parse(json, sliceLength) {
  const slices = parseInSlices(json, sliceLength);
  for (let count = 1; ; count++) {
    const { done, value } = slices.next();
    if (done) return { value, count };
  }
}

const awkward = fc.string({ unit: fc.constantFrom('"', '\\', ',', '[', '}', ':', 'a', '1'), maxLength: 4 });
const key = fc.oneof(awkward, fc.constantFrom('__proto__', 'length'));
const { tree } = fc.letrec((tie) => ({
  tree: fc.oneof(
    { maxDepth: 5 },
    fc.oneof(awkward, fc.nat(), fc.constant(null)),
    fc.array(tie('tree'), { maxLength: 4 }),
    fc.array(fc.tuple(key, tie('tree')), { maxLength: 4 }).map(Object.fromEntries),
  ),
}));

test('wherever the cuts fall, the value and the order of its keys come back', () => {
  fc.assert(
    fc.property(tree, fc.integer({ min: 1, max: 30 }), (value, sliceLength) => {
      const json = JSON.stringify(value);
      const parsed = parse(json, sliceLength).value;
      deepStrictEqual([parsed, JSON.stringify(parsed)], [value, json]);
    }),
    SEED,
  );
});

test('lists of like items come back, where a cut may be guessed in the wrong list or inside a string', () => {
  const item = fc.oneof(fc.record({ a: awkward }), fc.constantFrom({ a: [{ a: 1 }, { a: 2 }] }, ',{"a":', [1, 2], 7));
  const list = fc.oneof(
    item.map((one) => Array(12).fill(one)),
    fc.array(item, { maxLength: 12 }),
  );
  const lists = fc.array(list, { maxLength: 4 });
  const value = fc.oneof(
    lists,
    lists.map((all) => ({ ...all })),
    fc.dictionary(key, lists, { noNullPrototype: true }),
  );
  fc.assert(
    fc.property(value, fc.integer({ min: 1, max: 60 }), (lists, sliceLength) => {
      const json = JSON.stringify(lists);
      equal(JSON.stringify(parse(json, sliceLength).value), json);
    }),
    SEED,
  );
});

test('a long text is cut at any depth', () => {
  const json = JSON.stringify({ a: [[Array(1000).fill('12345678')]] });
  ok(parse(json, 100).count > 90);
});

test('a text that repeats keys, or is not JSON, reaches no prototype', () => {
  const before = [Object.prototype, Array.prototype].map(Reflect.ownKeys);
  const piece = fc.constantFrom('{"a":', '"a":', '{"__proto__":', '"__proto__":', '[', ']', '}', ',', '1,', '1', '"');
  fc.assert(
    fc.property(fc.string({ unit: piece, maxLength: 30 }), fc.integer({ min: 1, max: 20 }), (json, sliceLength) => {
      try {
        parse(json, sliceLength);
      } catch (error) {
        return error instanceof Error;
      }
    }),
    { ...SEED, numRuns: 20_000, examples: [[`{"a":[${'1'.repeat(30)},2],"a":{"__proto__":{"b":1,"c":2}}}`, 20]] },
  );
  deepStrictEqual([Object.prototype, Array.prototype].map(Reflect.ownKeys), before);
  equal({}.a, undefined);
});
