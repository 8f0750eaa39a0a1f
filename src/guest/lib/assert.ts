/** The modules `assert` and `assert/strict`, as Node 24 has them. */
import { AssertionError, fail } from './assert/assertion-error.js';
import { exceptionAssertions } from './assert/exceptions.js';
import { util } from './assert/message.js';
import { invalidType, needArguments } from './shared/errors.js';

type Test = (actual: unknown, expected: unknown) => boolean;

const { inspect } = util.default;

function comparison(operator: string, test: Test, wanted: boolean): (...args: unknown[]) => void {
  return (...args) => {
    needArguments(args.length, 'actual', 'expected');
    const [actual, expected, message] = args;
    if (test(actual, expected) !== wanted) fail({ actual, expected, message, operator });
  };
}

// biome-ignore lint/suspicious/noDoubleEquals: this is what `assert.equal` means
const looselyEqual: Test = (actual, expected) => actual == expected || Object.is(actual, expected);
const looselyAlike: Test = (actual, expected) => util.isDeepEqual(actual, expected, 'loose');
const strictlyAlike: Test = (actual, expected) => util.isDeepEqual(actual, expected, 'strict');
const contains: Test = (actual, expected) => util.isDeepEqual(actual, expected, 'partial');

/** Node quotes the failed expression, which it reads from the script's file. The stack here gives its line. */
function ok(...args: unknown[]): void {
  if (args[0]) return;
  const fallback =
    args.length > 0 ? 'The expression evaluated to a falsy value' : 'No value argument passed to `assert.ok()`';
  fail({ actual: args[0], expected: true, message: args[1], operator: '==' }, fallback);
}

function matching(operator: string, wanted: boolean): (...args: unknown[]) => void {
  return (actual, expected, message) => {
    if (!(expected instanceof RegExp)) throw invalidType('regexp', 'an instance of RegExp', expected);
    const failure = { actual, expected, message, operator };
    if (typeof actual !== 'string') fail(failure, invalidType('string', 'of type string', actual).message);
    if (expected.test(actual) === wanted) return;
    const verb = wanted ? 'did not match' : 'was expected to not match';
    fail(failure, `The input ${verb} the regular expression ${expected}. Input:\n\n${inspect(actual)}\n`);
  };
}

function ifError(actual: unknown): void {
  if (actual === null || actual === undefined) return;
  const { message, constructor: Class } = actual as Error;
  const what = typeof actual === 'object' && typeof message === 'string' ? message || Class.name : inspect(actual);
  fail({ actual, expected: null, operator: 'ifError', message: `ifError got unwanted exception: ${what}` });
}

const shared = {
  AssertionError,
  fail: (message?: unknown): never => fail({ message, operator: 'fail' }, 'Failed'),
  strictEqual: comparison('strictEqual', Object.is, true),
  notStrictEqual: comparison('notStrictEqual', Object.is, false),
  deepStrictEqual: comparison('deepStrictEqual', strictlyAlike, true),
  notDeepStrictEqual: comparison('notDeepStrictEqual', strictlyAlike, false),
  partialDeepStrictEqual: comparison('partialDeepStrictEqual', contains, true),
  match: matching('match', true),
  doesNotMatch: matching('doesNotMatch', false),
  ifError,
  ...exceptionAssertions,
};

export const strict = Object.assign((...args: unknown[]) => ok(...args), shared, {
  equal: shared.strictEqual,
  notEqual: shared.notStrictEqual,
  deepEqual: shared.deepStrictEqual,
  notDeepEqual: shared.notDeepStrictEqual,
});
Object.assign(strict, { ok, strict });

export default Object.assign(ok, shared, {
  ok,
  strict,
  equal: comparison('==', looselyEqual, true),
  notEqual: comparison('!=', looselyEqual, false),
  deepEqual: comparison('deepEqual', looselyAlike, true),
  notDeepEqual: comparison('notDeepEqual', looselyAlike, false),
});
