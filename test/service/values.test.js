import assert from 'node:assert/strict';
import { test } from 'node:test';
import * as fc from 'fast-check';
import { decode } from '../../dist/service/decode.js';
import { Encoder, TooMuchText } from '../../dist/service/encode.js';
import { resultJson } from '../../dist/service/result.js';

const text = (value, maxChars = 1e7) => JSON.stringify(new Encoder(maxChars).encode(value));
const roundTrip = (value) => decode(JSON.parse(text(value)), 'params');
const tag = (type, value) => ({ $glovebox: type, value });

test('what JSON can hold is written as JSON writes it', () => {
  const plain = fc.jsonValue().map((value) => JSON.parse(JSON.stringify(value)));
  fc.assert(
    fc.property(plain, (value) => text(value) === JSON.stringify(value)),
    { seed: 7, numRuns: 500 },
  );
});

test('any value comes back as it went, and encoding leaves it untouched', () => {
  const anything = fc.anything({
    key: fc.oneof(fc.string(), fc.constantFrom('$glovebox', 'value', '__proto__')),
    withBigInt: true,
    withMap: true,
    withSet: true,
    withTypedArray: true,
    withUnicodeString: true,
  });
  fc.assert(
    fc.property(anything, (value) => {
      const before = structuredClone(value);
      assert.deepEqual(roundTrip(value), before);
      assert.deepEqual(value, before);
    }),
    { seed: 7, numRuns: 1000 },
  );
});

test('each type has its documented form', () => {
  for (const [value, json] of [
    [undefined, { $glovebox: 'undefined' }],
    [-0, tag('number', '-0')],
    [Number.NaN, tag('number', 'NaN')],
    [2n ** 70n, tag('bigint', '1180591620717411303424')],
    [-(16n ** 1000n), tag('bigint', `-0x1${'0'.repeat(1000)}`)],
    [new Date(0), tag('Date', '1970-01-01T00:00:00.000Z')],
    [/a\/b/gi, tag('RegExp', '/a\\/b/gi')],
    [new Map([[1, 'a']]), tag('Map', [[1, 'a']])],
    [new Set(['a']), tag('Set', ['a'])],
    [Uint8Array.of(0, 104, 105).subarray(1), tag('bytes', 'aGk=')],
    [Buffer.from('hi'), { ...tag('bytes', 'aGk='), class: 'Buffer' }],
    [Uint16Array.of(1), tag('Uint16Array', 'AQA=')],
    [Uint8Array.of(1).buffer, tag('ArrayBuffer', 'AQ==')],
    [{ $glovebox: 'bigint', value: '1' }, tag('object', { $glovebox: 'bigint', value: '1' })],
  ]) {
    assert.deepEqual(JSON.parse(text(value)), json);
    assert.deepEqual(decode(json, 'params'), value);
  }
  assert.ok(Number.isNaN(roundTrip(new Date(Number.NaN)).getTime()));
  const { name, message, cause } = roundTrip(new RangeError('far', { cause: 1n }));
  assert.deepEqual({ name, message, cause }, { name: 'RangeError', message: 'far', cause: 1n });
});

test('a cycle counts the containers back to its target, and a shared object is written twice', () => {
  const shared = { n: 1 };
  const root = { twice: [shared, shared], inner: new Map() };
  root.inner.set('up', [root, root.inner]);
  assert.deepEqual(JSON.parse(text(root)), {
    twice: [{ n: 1 }, { n: 1 }],
    inner: tag('Map', [['up', [tag('cycle', 3), tag('cycle', 2)]]]),
  });
  const back = roundTrip(root);
  assert.equal(back.inner.get('up')[0], back);
  assert.equal(back.inner.get('up')[1], back.inner);
});

test('a small value with an enormous text is stopped', () => {
  let doubled = [1];
  for (let level = 0; level < 60; level++) doubled = [doubled, doubled];
  assert.throws(() => text(doubled, 1e5), TooMuchText);
  assert.throws(() => text(new Array(4e9)), TooMuchText);
});

test('a tag that makes no sense is refused, and names the field', () => {
  for (const json of [
    tag('Symbol', 'x'),
    tag('constructor', 'AA=='),
    tag('bigint', '1.5'),
    tag('bigint', '9'.repeat(1e6)),
    tag('number', '12'),
    tag('Date', 'soon'),
    tag('RegExp', '/(/'),
    tag('bytes', 'not base64!'),
    tag('bytes', `${' '.repeat(1e6)}!`),
    tag('Uint16Array', 'AQ=='),
    tag('Map', [1]),
    tag('Set', {}),
    [tag('cycle', 2)],
    [tag('cycle', 0)],
    JSON.parse('['.repeat(5000) + ']'.repeat(5000)),
  ]) {
    assert.throws(() => decode(json, 'params'), { code: 'GLOVEBOX_INVALID_OPTION', field: 'params' });
  }
});

test('values that cost more to make than their length are refused, as they are from a guest', () => {
  const colliding = Array.from({ length: 60_000 }, (_, n) => tag('bigint', String(BigInt(n) << 64n)));
  for (const [json, message] of [
    [tag('RegExp', `/${'\\p{L}'.repeat(2000)}/iu`), /regular expressions/],
    [Array.from({ length: 100 }, () => tag('RegExp', '/\\p{L}/iu')), /regular expressions/],
    [tag('Set', structuredClone(colliding)), /collide/],
    [
      tag(
        'Map',
        colliding.map((key) => [key, 1]),
      ),
      /collide/,
    ],
  ]) {
    assert.throws(() => decode(json, 'params'), { code: 'GLOVEBOX_INVALID_OPTION', field: 'params', message });
  }
  assert.equal(decode(tag('Set', [...Array(300_000).keys()]), 'params').size, 300_000);
});

test('an error keeps its class, its fields and the errors that it gathers', () => {
  const inner = Object.assign(new TypeError('inner'), { code: 'E_INNER' });
  const { name, errors } = roundTrip(new AggregateError([inner], 'all'));
  assert.equal(name, 'AggregateError');
  assert.deepEqual(errors, [inner]);
});

test('each typed array that this Node has is read', () => {
  const TypedArray = Object.getPrototypeOf(Int8Array);
  const views = Object.getOwnPropertyNames(globalThis).filter((name) => /\dArray$|ClampedArray$/.test(name));
  assert.ok(views.length >= 11);
  for (const name of views) {
    const view = new globalThis[name](Uint8Array.of(1, 2, 3, 4, 5, 6, 7, 8).buffer);
    assert.ok(view instanceof TypedArray);
    assert.deepEqual(roundTrip(view), view);
  }
});

test('a long result is the same JSON as a short one would be', () => {
  const output = '"é\n😀\ud800\\'.repeat(5000);
  const json = JSON.stringify([output]);
  for (const own of [
    { value: output },
    { value: [output], output: json },
    { stdout: output, stderr: '', files: {} },
    { stdout: 'other', files: {} },
    { stdout: output, files: {}, displays: [], value: ['of a cell'] },
  ]) {
    const result = { success: true, output, ...own };
    assert.deepEqual(JSON.parse(resultJson(result)), result);
  }
  const dated = { value: [output, new Date(0)], output: JSON.stringify([output, new Date(0)]) };
  assert.deepEqual(JSON.parse(resultJson(dated)).value, [output, tag('Date', '1970-01-01T00:00:00.000Z')]);
});
