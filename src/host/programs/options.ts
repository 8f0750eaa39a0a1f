/** Checks of the options that only programs take. */
import { isBuiltIn } from '../../jail/languages.js';
import {
  between,
  type Check,
  callback,
  type Fields,
  flag,
  integer,
  listOf,
  must,
  oneOf,
  recordOf,
  shape,
  textOrBytes,
} from '../../protocol/checks.js';
import { invalidOption, tooLarge } from '../../protocol/errors.js';
import { MAX_OUTPUT_BYTES, MAX_TIMEOUT_MS } from '../bounds.js';
import { plainGlobs } from './globs.js';

/** execve() takes 128 KiB in one string, and commonly 2 MiB in all. */
const MAX_WORD_BYTES = 128_000;
const MAX_WORDS_BYTES = 512 * 1024;
export const MAX_FILES = 10_000;
const MAX_GLOBS = 100;

const isWord = (value: unknown): value is string => typeof value === 'string' && !/[\0\p{Cs}]/u.test(value);
const isPart = (part: string): boolean => !['', '.', '..'].includes(part) && Buffer.byteLength(part) <= 255;
const isRelative = (value: unknown): boolean => isWord(value) && value.length <= 1024 && value.split('/').every(isPart);

const word = must('a string with no NUL or half character', isWord);
const hostPath = must('a path', (value) => isWord(value) && value !== '');
const absolutePath = must(
  'an absolute path',
  (value) =>
    isWord(value) &&
    value.startsWith('/') &&
    value.length <= 1024 &&
    !value.split('/').some((part) => Buffer.byteLength(part) > 255),
);

function checkSize(words: string[], field: string): void {
  // Each word also takes a pointer and a NUL.
  const sizes = words.map((each) => Buffer.byteLength(each) + 9);
  if (sizes.some((size) => size > MAX_WORD_BYTES) || sizes.reduce((sum, size) => sum + size, 0) > MAX_WORDS_BYTES) {
    throw tooLarge(field, '128,000 bytes each and 512 KiB in all; use stdin or files for more');
  }
}

const args: Check = (value, field) => {
  listOf(word)(value, field);
  checkSize(value as string[], field);
};

const env: Check = (value, field) => {
  recordOf(word)(value, field);
  const entries = Object.entries(value as object);
  const bad = entries.find(([name]) => !isWord(name) || name === '' || name.includes('='));
  if (bad) throw invalidOption(field, `cannot have a variable named ${JSON.stringify(bad[0])}`);
  checkSize(
    entries.map((entry) => entry.join('=')),
    field,
  );
};

const files: Check = (value, field) => {
  recordOf(textOrBytes)(value, field);
  const names = new Set(Object.keys(value as object));
  if (names.size > MAX_FILES) throw tooLarge(field, `${MAX_FILES} files`);
  for (const name of names) {
    if (!isRelative(name)) {
      throw invalidOption(field, `has the name ${JSON.stringify(name.slice(0, 80))}, which is not a path inside cwd`);
    }
    for (let end = name.indexOf('/'); end > 0; end = name.indexOf('/', end + 1)) {
      if (names.has(name.slice(0, end)))
        throw invalidOption(field, `has ${name.slice(0, end)} as a file and as a folder`);
    }
  }
};

const glob: Check = (value, field) => {
  must('a glob of at most 1024 characters', (each) => isWord(each) && each.length <= 1024)(value, field);
  for (const each of plainGlobs(value as string, field)) must('a glob inside cwd', isRelative)(each, field);
};

const collect: Check = (value, field) => {
  listOf(glob)(value, field);
  if ((value as string[]).length > MAX_GLOBS) throw tooLarge(field, `${MAX_GLOBS} globs`);
};

/** Whether it is input that comes while the program runs. */
export const isLive = (input: unknown): input is AsyncIterable<string | Uint8Array> =>
  typeof (input as AsyncIterable<unknown> | undefined)?.[Symbol.asyncIterator] === 'function';

const stdin = must(
  'text, bytes, or an async iterable of them',
  (value) => typeof value === 'string' || value instanceof Uint8Array || isLive(value),
);

const mounts = listOf(
  shape(
    [
      ['host', hostPath],
      ['guest', absolutePath],
    ],
    ['host', 'guest'],
  ),
);

const command: Check = (value, field) => {
  args(value, field);
  if (!(value as string[])[0]) throw invalidOption(field, 'must start with a program');
};

const matching = (be: string, pattern: RegExp): Check => must(be, (value) => isWord(value) && pattern.test(value));

const ROW_FIELDS: Fields = [
  ['binary', hostPath],
  ['file', must('a file name', (value) => isRelative(value) && !(value as string).includes('/'))],
  ['run', command],
  ['compile', command],
  [
    'compileLimits',
    shape([
      ['timeout', between(1, MAX_TIMEOUT_MS)],
      ['cpuTimeout', between(1, MAX_TIMEOUT_MS)],
      ['memoryLimit', between(8, 65536)],
    ]),
  ],
  ['check', command],
  ['extensions', listOf(matching('a dot and an extension in lower case', /^\.[^A-Z./]+$/))],
  ['env', env],
  ['mounts', listOf(absolutePath)],
  ['unixLines', flag],
  ['warm', must('"python", "node" or false', (value) => ['python', 'node', false].includes(value as string))],
  ['preload', listOf(matching("a Python module's name", /^\w+(\.\w+)*$/))],
];

const languages: Check = (value, field) => {
  recordOf(shape(ROW_FIELDS))(value, field);
  for (const [name, row] of Object.entries(value as object)) {
    if (['', 'javascript', 'typescript'].includes(name))
      throw invalidOption(field, `cannot have a row named "${name}"`);
    if (!isBuiltIn(name)) shape(ROW_FIELDS, ['file', 'run'])(row, `${field}.${name}`);
  }
};

export const PROGRAM_FIELDS: Fields = [
  ['stdin', stdin],
  ['args', args],
  ['env', env],
  ['cwd', absolutePath],
  ['files', files],
  ['filename', must('a path inside cwd', isRelative)],
  ['compileArgs', args],
  ['collect', collect],
  ['collectLimit', integer(0, MAX_OUTPUT_BYTES)],
  ['processLimit', integer(1, 32768)],
  ['diskLimit', integer(1, 65536)],
  ['stackLimit', between(1, 65536)],
  ['onStdout', callback],
  ['onStderr', callback],
];

export const JAIL_FIELDS: Fields = [
  ['backend', oneOf('auto', 'bwrap', 'firejail')],
  [
    'fs',
    shape([
      ['roBind', mounts],
      ['rwBind', mounts],
    ]),
  ],
  ['languages', languages],
];
