// Runs the same ordinary programs in the jail and with the bare toolchain, and expects the same answers.
import assert from 'node:assert/strict';
import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, copyFileSync, openSync, readFileSync, writeFileSync } from 'node:fs';
import { constants } from 'node:os';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { has, scratchFolder } from '../../support/jail.js';

/** For each language: its source in `cases`, and the commands that its own manual gives. */
export const BARE = {
  cpp: { file: 'cases.cpp', compile: 'g++ -std=gnu++20 -O2 -pthread -o cases cases.cpp', run: './cases' },
  java: { file: 'Cases.java', compile: 'javac -d . Cases.java', run: 'java com.example.contest.Cases' },
  go: { file: 'cases.go', compile: 'go build cases.go', run: './cases' },
  rust: { file: 'cases.rs', compile: 'rustc --edition=2021 -O cases.rs', run: './cases' },
  ruby: { file: 'cases.rb', run: 'ruby cases.rb' },
  php: { file: 'cases.php', run: 'php cases.php' },
  perl: { file: 'cases.pl', run: 'perl cases.pl' },
  lua: { file: 'cases.lua', run: 'lua cases.lua' },
};

const numbers = `${Array.from({ length: 200_000 }, (_, n) => n * 31).join('\n')}\n`;

/** `fails` marks those whose stderr has paths and addresses in it, and so cannot be compared. */
const CASES = [
  { name: 'args', args: ['two words', '', '-x', '*', 'é'] },
  { name: 'unicode', stdin: 'straße 🙂\n' },
  { name: 'large-input', stdin: numbers },
  { name: 'echo', stdin: numbers },
  { name: 'crlf-input', stdin: 'ab\r\ncde\r\n' },
  ...['exit-code', 'uncaught', 'crash'].map((name) => ({ name, fails: true })),
  ...`hello env large-output no-input stderr caught recursion threads sort map integers floats text date random library
    files temporary-file subprocess sleep loopback large-array at-exit`
    .split(/\s+/)
    .map((name) => ({ name })),
];

async function runBare([program, ...args], stdin, options) {
  writeFileSync(`${options.cwd}/stdin`, stdin);
  const input = openSync(`${options.cwd}/stdin`);
  const child = spawn(program, args, { ...options, stdio: [input, 'pipe', 'pipe'] });
  closeSync(input);
  const textOf = async (stream) => Buffer.concat(await stream.toArray()).toString();
  const [[code, signal], stdout, stderr] = await Promise.all([
    once(child, 'close'),
    textOf(child.stdout),
    textOf(child.stderr),
  ]);
  return { exitCode: signal ? 128 + constants.signals[signal] : code, signal, stdout, stderr };
}

/** `folders` come first on the bare toolchain's PATH. */
export async function compareWithBare(t, sandbox, lang, folders = []) {
  const { file, compile, run } = BARE[lang];
  const source = fileURLToPath(new URL(`../cases/${file}`, import.meta.url));
  const cwd = scratchFolder(t);
  const PATH = [...folders, '/usr/local/bin:/usr/bin:/bin', process.env.PATH].join(':');
  const options = { cwd, env: { PATH, HOME: process.env.HOME ?? cwd, LANG: 'C.UTF-8', GREETING: 'hi there' } };
  copyFileSync(source, `${cwd}/${file}`);
  const [script] = await Promise.all([
    sandbox.compile({ lang, code: readFileSync(source, 'utf8'), env: { GREETING: 'hi there' } }),
    compile && promisify(execFile)('sh', ['-c', compile], options),
  ]);
  for (const { name, args = [], stdin = '', fails = false } of CASES) {
    await t.test(name, async () => {
      const [ours, { stderr, ...bare }] = await Promise.all([
        script.run({ args: [name, ...args], stdin }),
        runBare([...run.split(' '), name, ...args], stdin, options),
      ]);
      assert.notEqual(bare.stdout, '', `The source has no such case, or it is broken: ${stderr}`);
      assert.equal(bare.exitCode !== 0, fails, stderr);
      has(ours, { ...bare, status: fails ? 'error' : 'ok', ...(!fails && { stderr }) });
      if (name === 'uncaught') assert.match(ours.stderr, /boom/);
    });
  }
}
