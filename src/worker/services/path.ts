/** The guest's `path.win32` and `path.matchesGlob`, on Node's. */
import { win32 } from 'node:path';
import { WINDOWS_PATH_FUNCTIONS } from '../../protocol/library-limits.js';
import { parseBounded } from '../compile/bounded-parse.js';
import type { Run } from '../run.js';
import { checkSize, overLimit, text } from './arguments.js';

/** Windows itself takes no longer path. */
const MAX_LENGTH = 32 * 1024;

export function windowsPath(_run: unknown, name: string, untrustedArgs: unknown[]): unknown {
  if (!WINDOWS_PATH_FUNCTIONS.includes(name)) throw new TypeError('No such function');
  checkSize(untrustedArgs, MAX_LENGTH, 'A Windows path');
  return Reflect.apply(Reflect.get(win32, name), win32, untrustedArgs);
}

const MAX_PATTERN_LENGTH = 2048;
const MAX_EXPANSIONS = 4096;

/** An upper bound on the patterns that braces such as `{a,b}` and `{1..9}` stand for. Node writes them all out first. */
function expansionsOf(pattern: string): number {
  let count = 1;
  for (const group of pattern.split('{').slice(1)) {
    const [, first, last] = /^(-?\d+)\.\.(-?\d+)/.exec(group) ?? [];
    if (first) count *= Math.abs(Number(last) - Number(first)) + 1;
    else if (/^[a-z]\.\.[a-z]/i.test(group)) count *= Math.abs(group.charCodeAt(3) - group.charCodeAt(0)) + 1;
    count *= group.split(',').length;
  }
  return count;
}

export function matchesGlob(
  run: Run,
  path: unknown,
  untrustedPattern: unknown,
  isWindows: unknown,
): boolean | Promise<boolean> {
  const pattern = text(untrustedPattern, MAX_PATTERN_LENGTH, 'A pattern');
  if (!(expansionsOf(pattern) <= MAX_EXPANSIONS)) throw overLimit('A pattern', `${MAX_EXPANSIONS} alternatives`);
  const options = { path: text(path, MAX_LENGTH, 'A path'), isWindows: isWindows === true };
  return parseBounded(run, { bundle: 'services/on-demand/glob' }, 'matches', pattern, options);
}
