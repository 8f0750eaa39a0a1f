/** The message of a failed assertion, in Node's words. */
import { diffArrays } from 'untyped/diff';
import type * as Util from '../util.js';

export const util = libraryHost.library<typeof Util>('util');

const WHOLE_AND_SORTED = {
  compact: false,
  customInspect: false,
  depth: 1000,
  maxArrayLength: Infinity,
  sorted: true,
  getters: true,
};
/** Two values that together take no more characters than this are shown on one line. */
const SHORT_PAIR = 12;
const TERMINAL_WIDTH = 80;
/** Unchanged lines that are shown before the rest of a stretch is left out. */
const CONTEXT_LINES = 5;
/** A diff takes time by the square of its changes. Past this many, both values are shown whole. */
const MAX_CHANGED_LINES = 1000;
const LEGEND = '\n+ actual - expected';

const DIFF_HEADINGS: Record<string, string | undefined> = {
  strictEqual: 'Expected values to be strictly equal:',
  deepStrictEqual: 'Expected values to be strictly deep-equal:',
  partialDeepStrictEqual: 'Expected values to be partially and strictly deep-equal:',
};

const shown = (value: unknown): string => util.default.inspect(value, WHOLE_AND_SORTED);
const isObject = (value: unknown): boolean => Object(value) === value;
const clipped = (text: string, length: number): string =>
  text.length > length ? `${text.slice(0, length - 3)}...` : text;

function lineDiff(actual: string[], expected: string[]): string {
  // A line is not changed by the comma that a later one gives it.
  const comparator = (a: string, b: string): boolean => a === b || a === `${b},` || `${a},` === b;
  const changes = diffArrays(actual, expected, { comparator, maxEditLength: MAX_CHANGED_LINES }) ?? [
    { added: false, removed: true, value: actual },
    { added: true, removed: false, value: expected },
  ];
  const lines: string[] = [];
  let hasSkipped = false;
  let at = 0;
  for (const change of changes) {
    const start = at;
    if (!change.added) at += change.value.length;
    if (change.added || change.removed) {
      for (const line of change.value) lines.push(`${change.added ? '-' : '+'} ${line}`);
      continue;
    }
    const same = change.value.map((line, index) => `  ${line.endsWith(',') ? line : actual[start + index]}`);
    if (change === changes.at(-1)) same.splice(CONTEXT_LINES);
    else if (same.length > CONTEXT_LINES + 2) {
      same.splice(CONTEXT_LINES, same.length - CONTEXT_LINES - 1, '...');
      hasSkipped = true;
    }
    lines.push(...same);
  }
  return `${LEGEND}${hasSkipped ? '\n... Skipped lines' : ''}\n\n${lines.join('\n')}\n`;
}

/** For two values of one line each. */
function pairDiff(actual: unknown, expected: unknown): string {
  const [left, right] = [shown(actual), shown(expected)];
  const texts = [actual, expected].filter((value) => typeof value === 'string').length;
  const length = left.length + right.length;
  if (length - 2 * texts <= SHORT_PAIR && !(actual === 0 && expected === 0)) return `\n\n${left} !== ${right}\n`;
  const differsAt = left.split('').findIndex((character, index) => character !== right[index]);
  const hasCaret = texts === 2 && length <= TERMINAL_WIDTH && differsAt >= 3;
  return `${LEGEND}\n\n+ ${left}\n- ${right}\n${hasCaret ? `${' '.repeat(differsAt + 2)}^\n` : ''}`;
}

function difference(actual: unknown, expected: unknown, operator: string, given: string | undefined): string {
  const [left, right] = [shown(actual).split('\n'), shown(expected).split('\n')];
  const isIdentity =
    operator === 'strictEqual' && isObject(actual) && typeof actual === typeof expected && isObject(expected);
  const heading =
    given ?? (isIdentity ? 'Expected "actual" to be reference-equal to "expected":' : DIFF_HEADINGS[operator]);
  const areBothData = [actual, expected].every((value) => typeof value === 'object' && value !== null);
  if (left.length === 1 && right.length === 1 && !areBothData) return heading + pairDiff(actual, expected);
  if (`${left}` !== `${right}`) return heading + lineDiff(left, right);
  return `${given ?? 'Values have same structure but are not reference-equal:'}\n\n${left.join('\n')}\n`;
}

function unwantedSameness(actual: unknown, operator: string): string {
  let heading = 'Expected "actual" not to be strictly deep-equal to:';
  if (operator === 'notStrictEqual') {
    heading = isObject(actual)
      ? 'Expected "actual" not to be reference-equal to "expected":'
      : 'Expected "actual" to be strictly unequal to:';
  }
  const text = shown(actual);
  if (text.includes('\n')) return `${heading}\n\n${text}\n`;
  return `${heading}${text.length > 5 ? '\n\n' : ' '}${text}`;
}

/** `given` is the author's own message, to which a strict comparison adds its diff. */
export function messageFor(actual: unknown, expected: unknown, operator: string, given: string | undefined): string {
  if (DIFF_HEADINGS[operator]) return difference(actual, expected, operator, given);
  if (given !== undefined) return given;
  if (operator === 'notStrictEqual' || operator === 'notDeepStrictEqual') return unwantedSameness(actual, operator);
  const [left, right] = [clipped(shown(actual), 512), clipped(shown(expected), 512)];
  if (operator === 'deepEqual') {
    return `Expected values to be loosely deep-equal:\n\n${left}\n\nshould loosely deep-equal\n\n${right}`;
  }
  if (operator !== 'notDeepEqual') return `${left} ${operator} ${right}`;
  if (left === right) return `Expected "actual" not to be loosely deep-equal to:\n\n${left}`;
  return `Expected values not to be loosely deep-equal:\n\n${left}\n\nshould not loosely deep-equal\n\n${right}`;
}
