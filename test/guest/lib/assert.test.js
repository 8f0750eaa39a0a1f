import assert from 'node:assert/strict';
import { test } from 'node:test';
import fc from 'fast-check';
import { AS_NODE_24, agree, patientSandbox, sample } from './support/compare.js';

const sandbox = patientSandbox();

test('deep comparisons give the verdicts of Node', AS_NODE_24, async () => {
  // Few enough values that many pairs are equal, or nearly. No null: to Node, any item is loosely equal to that one.
  const { value } = fc.letrec((tie) => {
    const items = fc.array(tie('value'), { maxLength: 2 });
    const fields = fc.dictionary(fc.constantFrom('a', 'b'), tie('value'), { noNullPrototype: true });
    return {
      value: fc.oneof(
        { maxDepth: 2 },
        fc.constantFrom(0, -0, 1, '1', Number.NaN, undefined),
        items,
        fields,
        items.map((list) => new Set(list)),
        fields.map((object) => new Map(Object.entries(object))),
        fc.constantFrom(new Date(0), new Date(1), /a/, /a/g, Uint8Array.of(1), Int8Array.of(1), Float32Array.of(-0)),
      ),
    };
  });
  const values = sample(value, 70);
  await agree(sandbox, [values], (all, require) => {
    const { deepEqual, deepStrictEqual } = require('node:assert');
    const holds = (check, a, b) => {
      try {
        return check(a, b, RangeError.prototype) ?? true;
      } catch {
        return false;
      }
    };
    return all.flatMap((a, i) =>
      structuredClone(all).flatMap((b, j) =>
        [deepEqual, deepStrictEqual].flatMap((check, k) => (holds(check, a, b) ? `${i} ${j} ${k}` : [])),
      ),
    );
  });
});

/** Each is the body of a function of `assert`, `list(n)` and `boom()`. */
const CASES = `
  assert.strictEqual(1, 2); assert.strictEqual('hello world', 'hello there'); assert.strictEqual('a', 'b')
  assert.strictEqual(123456789, 1234567890); assert.strictEqual({}, {}); assert.strictEqual({ a: 1 }, { a: 2 })
  assert.strictEqual(1, 2, 'own'); assert.strictEqual(0, -0); assert.strictEqual(NaN, NaN); assert.strictEqual(undefined, null)
  assert.strictEqual(1, 2, new RangeError('own')); assert.strictEqual(1); assert.strict.equal(1, '1'); assert.equal(1, '1')
  assert.deepStrictEqual({ a: 1, b: [1, 2] }, { a: 1, b: [1, 3], c: 1 }); assert.deepStrictEqual({ a: 1 }, { a: 2 }, 'own')
  assert.deepStrictEqual([...list(30), 1], [...list(30), 2]); assert.deepStrictEqual([-1, ...list(30)], [-2, ...list(30)])
  assert.deepStrictEqual([-1, ...list(7), -1], [-2, ...list(7), -2]); assert.deepStrictEqual([1, 2, 3], [1, 2])
  assert.deepStrictEqual([], {}); assert.deepStrictEqual(1, { a: 1 }); assert.deepStrictEqual({ a: Symbol() }, { a: Symbol() })
  assert.deepStrictEqual(Object.create(null), {}); assert.deepEqual(Object.create(null), {}); assert.deepStrictEqual([, 1], [undefined, 1])
  assert.deepStrictEqual(new URL('http://a'), new URL('http://b'), Error('no')); assert.deepStrictEqual(new URL('http://a'), new URL('http://a'))
  assert.deepStrictEqual(Error('a', { cause: 1 }), Error('a', { cause: 2 }), Error('no')); assert.deepStrictEqual(Error('a'), Error('a'))
  assert.deepStrictEqual(new WeakMap(), new WeakMap(), Error('no')); assert.deepStrictEqual(new Date(NaN), new Date(NaN))
  assert.deepStrictEqual(Buffer.from('a'), Uint8Array.of(97), Error('no')); assert.deepStrictEqual(Object(1), Object(2))
  assert.deepStrictEqual(...[[], []].map((loop) => loop.push(loop) && loop)); assert.deepStrictEqual({ [Symbol.for('s')]: 1 }, {})
  assert.partialDeepStrictEqual({ a: 1, b: [1, 2, 3] }, { b: [1, 3] }); assert.partialDeepStrictEqual({ a: 1, b: 2 }, { a: 2 })
  assert.partialDeepStrictEqual(new Set([{ a: 1, b: 1 }, 2]), new Set([{ a: 1 }])); assert.partialDeepStrictEqual([1, 2], [2, 1], Error('no'))
  assert.equal({ a: 1 }, 'x'); assert.notEqual(1, 1); assert.deepEqual({ a: 1 }, { a: 2 }); assert.notDeepEqual({ a: 1 }, { a: '1' })
  assert.notDeepEqual([], []); assert.notStrictEqual(1, 1); assert.notStrictEqual('abcdefgh', 'abcdefgh'); assert.notDeepStrictEqual({ a: 1 }, { a: 1 })
  assert(1); assert(0, 'own'); assert.ok(); assert.fail(); assert.fail('own'); assert.ifError(null); assert.ifError(0); assert.ifError(Error('x'))
  assert.match('a', /b/); assert.match(1, /b/); assert.match('a', 'a'); assert.doesNotMatch('a', /a/); assert.match('a', /a/)
  assert.throws(boom); assert.throws(list); assert.throws(list, TypeError, 'own'); assert.throws(boom, RangeError); assert.throws(boom, /x/)
  assert.throws(boom, { message: 'x', name: 'TypeError' }); assert.throws(boom, { message: /oo/ }); assert.throws(boom, () => 1)
  assert.throws(boom, TypeError('boom')); assert.throws(boom, 'boom'); assert.throws(boom, {}); assert.throws(boom, Error); assert.throws(1)
  assert.doesNotThrow(boom); assert.doesNotThrow(boom, 'own'); assert.doesNotThrow(boom, RangeError); assert.doesNotThrow(list)
  assert.rejects(async () => boom(), TypeError); assert.rejects(async () => {}); assert.rejects(boom); assert.doesNotReject(Promise.reject(Error('x')))
`;

test('assertions fail with the errors of Node', AS_NODE_24, async () => {
  const cases = CASES.trim().split(/;|\n/);
  await agree(patientSandbox({ allowEval: true }), cases, async (code, require) => {
    const list = (length = 0) => Array.from({ length }, (_, index) => index);
    const boom = () => {
      throw new TypeError('boom');
    };
    try {
      return await Function('assert', 'list', 'boom', `return ${code.trim()}`)(require('node:assert'), list, boom);
    } catch ({ name, code, message, operator, generatedMessage }) {
      return { name, code, message, operator, generatedMessage };
    }
  });
});

test('long buffers are compared without a key for each byte', async () => {
  const code = `const [a, b] = [Buffer.alloc(4e6), Buffer.alloc(4e6)]; const { isDeepStrictEqual } = require('util');
    [isDeepStrictEqual(a, b), isDeepStrictEqual(a, b.fill(1, 3_999_999))]`;
  assert.deepEqual((await sandbox.run({ code, memoryLimit: 32 })).value, [true, false]);
});

test("a failed assertion is the run's error, at the author's line", async () => {
  const { status, exception } = await sandbox.run({ code: `const assert = require('node:assert');\nassert(1 > 2)` });
  assert.deepEqual([status, exception.name, exception.code], ['error', 'AssertionError', 'ERR_ASSERTION']);
  assert.match(
    exception.stack,
    /^AssertionError \[ERR_ASSERTION\]: The expression evaluated to a falsy value\n +at .*:2:1/,
  );
});
