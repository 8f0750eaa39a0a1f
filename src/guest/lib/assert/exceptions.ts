/** `throws`, `rejects` and their opposites. */
import { callable, coded, invalidType } from '../shared/errors.js';
import { fail } from './assertion-error.js';
import { messageFor, util } from './message.js';

type Fields = Record<string, unknown>;
/** What the code under test threw, if it threw. */
type Outcome = [thrown: unknown] | [];

const { inspect } = util.default;

/** The fields of an error that an assertion asks about, as a message shows them. */
class Comparison {
  constructor(source: Fields, keys: string[], matched?: Fields) {
    for (const key of keys.filter((each) => each in source)) {
      Reflect.set(this, key, matched && fitsPattern(matched[key], source[key]) ? matched[key] : source[key]);
    }
  }
}

const fitsPattern = (text: unknown, pattern: unknown): boolean =>
  typeof text === 'string' && pattern instanceof RegExp && pattern.test(text);

const isErrorClass = (value: unknown): boolean =>
  value === Error || Object.prototype.isPrototypeOf.call(Error, value as object);

function fieldMismatch(actual: unknown, expected: Fields): string | undefined {
  if (typeof actual !== 'object' || actual === null) return messageFor(actual, expected, 'deepStrictEqual', undefined);
  const keys = [...Object.keys(expected), ...(expected instanceof Error ? ['name', 'message'] : [])];
  if (keys.length === 0) {
    throw coded(new TypeError("The argument 'error' may not be an empty object. Received {}"), 'ERR_INVALID_ARG_VALUE');
  }
  const error = actual as Fields;
  const fits = (key: string): boolean =>
    fitsPattern(error[key], expected[key]) || (key in error && util.isDeepEqual(error[key], expected[key], 'strict'));
  if (keys.every(fits)) return undefined;
  return messageFor(new Comparison(error, keys), new Comparison(expected, keys, error), 'deepStrictEqual', undefined);
}

/** How what was thrown falls short of a class, a pattern, a function that checks it or an object of fields. */
function mismatch(actual: unknown, expected: unknown): string | undefined {
  if (expected instanceof RegExp) {
    if (expected.test(String(actual))) return undefined;
    return `The input did not match the regular expression ${expected}. Input:\n\n${inspect(String(actual))}\n`;
  }
  if (typeof expected !== 'function') return fieldMismatch(actual, expected as Fields);
  if (expected.prototype && actual instanceof expected) return undefined;
  if (isErrorClass(expected)) {
    const lead = `The error is expected to be an instance of "${expected.name}". Received`;
    if (!(actual instanceof Error)) return `${lead} "${inspect(actual, { depth: -1 })}"`;
    return `${lead} "${actual.constructor.name}"${actual.message && `\n\nError message:\n\n${actual.message}`}`;
  }
  const answer: unknown = expected.call({}, actual);
  if (answer === true) return undefined;
  const name = expected.name && `"${expected.name}" `;
  const caught = actual instanceof Error ? `\n\nCaught error:\n\n${actual}` : '';
  return `The ${name}validation function is expected to return "true". Received ${inspect(answer)}${caught}`;
}

/** A text in place of the expected error is the message. */
const sorted = (expected: unknown, message: unknown): unknown[] =>
  typeof expected === 'string' ? [undefined, expected] : [expected, message];

function expectFailure(operator: string, what: string, outcome: Outcome, ...args: [unknown, unknown]): void {
  const [expected, message] = sorted(...args);
  if (expected !== undefined && expected !== null && Object(expected) !== expected) {
    throw invalidType('error', 'of type function or an instance of Error, RegExp, or Object', expected);
  }
  const [actual] = outcome;
  if (outcome.length === 0) {
    const name = (expected as Fields | undefined)?.name;
    const details = `${name ? ` (${name})` : ''}${message ? `: ${message}` : '.'}`;
    fail({ expected, operator, message: `Missing expected ${what}${details}` });
  }
  if (typeof args[0] === 'string' && args[0] === ((actual as Fields | undefined)?.message ?? actual)) {
    const why = `The error message "${message}" is identical to the message.`;
    throw coded(new TypeError(`The "error/message" argument is ambiguous. ${why}`), 'ERR_AMBIGUOUS_ARGUMENT');
  }
  const problem = expected ? mismatch(actual, expected) : undefined;
  if (problem) fail({ actual, expected, operator, message }, problem);
}

function expectSuccess(operator: string, what: string, outcome: Outcome, ...args: [unknown, unknown]): void {
  if (outcome.length === 0) return;
  const [expected, message] = sorted(...args);
  const [actual] = outcome;
  if (expected && mismatch(actual, expected)) throw actual;
  const details = `${message ? `: ${message}` : '.'}\nActual message: "${(actual as Fields | undefined)?.message}"`;
  fail({ actual, expected, operator, message: `Got unwanted ${what}${details}` });
}

function attempt(work: () => unknown): Outcome {
  callable(work, 'fn');
  try {
    work();
    return [];
  } catch (thrown) {
    return [thrown];
  }
}

function settle(given: unknown): Promise<Outcome> {
  const promise = typeof given === 'function' ? given() : given;
  if (typeof promise?.then !== 'function') {
    if (promise === given) throw invalidType('promiseFn', 'of type function or an instance of Promise', given);
    const message = 'Expected instance of Promise to be returned from the "promiseFn" function';
    throw coded(new TypeError(message), 'ERR_INVALID_RETURN_VALUE');
  }
  return Promise.resolve(promise).then(
    () => [],
    (thrown) => [thrown],
  );
}

export const exceptionAssertions = {
  throws: (work: () => unknown, expected?: unknown, message?: unknown): void =>
    expectFailure('throws', 'exception', attempt(work), expected, message),
  doesNotThrow: (work: () => unknown, expected?: unknown, message?: unknown): void =>
    expectSuccess('doesNotThrow', 'exception', attempt(work), expected, message),
  rejects: async (work: unknown, expected?: unknown, message?: unknown): Promise<void> =>
    expectFailure('rejects', 'rejection', await settle(work), expected, message),
  doesNotReject: async (work: unknown, expected?: unknown, message?: unknown): Promise<void> =>
    expectSuccess('doesNotReject', 'rejection', await settle(work), expected, message),
};
