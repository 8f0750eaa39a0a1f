import { deepStrictEqual, equal, match, ok } from 'node:assert/strict';
import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { after, test } from 'node:test';
import { fileURLToPath } from 'node:url';
import { byteWriter, flushOutput, inert } from '../../dist/cli/terminal.js';

const MAIN = fileURLToPath(new URL('../../dist/cli/main.js', import.meta.url));
const cwd = mkdtempSync(join(tmpdir(), 'glovebox-'));
after(() => rmSync(cwd, { recursive: true }));

function glovebox(args, input = '') {
  const { status, stdout, stderr } = spawnSync(process.execPath, [MAIN, ...args], {
    cwd,
    input,
    encoding: 'utf8',
    timeout: 30_000,
  });
  return { status, stdout, stderr };
}

function file(name, contents) {
  writeFileSync(join(cwd, name), contents);
  return name;
}

test('it prints the logs, then the value', () => {
  const code = 'console.log("a"); console.error("b"); ({ n: params.n })';
  const expected = { status: 0, stdout: 'a\n{"n":1}\n', stderr: 'b\n' };
  deepStrictEqual(glovebox(['run', '-e', code, '--params', '{"n":1}']), expected);
  deepStrictEqual(glovebox(['run', '-', '--params', `@${file('p.json', '\uFEFF{\r\n"n": 1}\r\n')}`], code), expected);
});

test("a program's bytes reach a pipe as they are, and a terminal as inert text", () => {
  const code = 'import os; os.write(1, bytes(range(256))); os.write(2, "é".encode())';
  const { stdout, stderr } = spawnSync(process.execPath, [MAIN, 'run', '--lang', 'python', '-e', code]);
  deepStrictEqual([[...stdout], `${stderr}`], [[...Array(256).keys()], 'é']);

  const shown = [];
  const write = byteWriter({ isTTY: true, write: (text) => shown.push(text) });
  for (const bytes of ['\xc3', '\xa9\x1b[2J\xc2', '\x9b']) write(bytes);
  flushOutput();
  equal(shown.join(''), 'é\\x1b[2J\\x9b');
});

test('--json prints the whole result and nothing else', () => {
  const { status, stdout, stderr } = glovebox(['run', '--json', '-e', 'console.log("a"); [1n]']);
  const { value, logs, success } = JSON.parse(stdout);
  deepStrictEqual(
    [status, stderr, success, logs, value],
    [0, '', true, [{ level: 'log', text: 'a' }], [{ $glovebox: 'bigint', value: '1' }]],
  );
});

test('a failure shows its source line and a caret, however the file was saved', () => {
  const lines = ['#!/usr/bin/env glovebox', 'const é = "€";', '\tlet b = é +;'];
  for (const [name, text] of [
    ['clean.js', `${lines.join('\n')}\n`],
    ['Saved by Ané.JS', `\uFEFF${lines.join('\r\n')}`],
    ['typed.TS', `\uFEFF${lines.join('\r\n')}\r\n`],
  ]) {
    const { status, stderr } = glovebox(['run', file(name, text)]);
    deepStrictEqual(
      [status, stderr.split('\n').slice(0, 3)],
      [1, [`${name}:3`, '3 | \tlet b = é +;', '  | \t           ^']],
    );
  }
});

test('each way to end has its exit code', () => {
  for (const [status, message, ...args] of [
    [124, /Timed out/, '-e', 'for(;;);', '--timeout', '50'],
    [123, /16 MiB/, '-e', 'new Uint8Array(1e8).fill(1).length', '--memory-limit', '16'],
    [122, /3 bytes/, '-e', '"abcd"', '--output-limit', '3'],
    [7, /^$/, '-e', 'exit 7', '--lang', 'sh'],
    [1, /error/, file('bad.c', 'int main( {')],
    [2, /"timeout" must be/, '-e', '1', '--timeout=-1'],
    [2, /--timeout must be a number/, '-e', '1', '--timeout', '5s'],
    [2, /--timeuot/, '-e', '1', '--timeuot', '5'],
    [2, /--params: it is not JSON at line 1, column 2/, '-e', '1', '--params', '{a:1}'],
    [2, /"nan.json": it is not JSON at line 2/, '-e', '1', '--params', `@${file('nan.json', '[1,\r\nNaN]')}`],
    [2, /for a file, write @nan.json/, '-e', '1', '--params', 'nan.json'],
    [2, /only once/, '-', '--module', 'm=-'],
    [2, /Give --lang/, file('tcl', '#!/usr/bin/tclsh\nprint(1)')],
    [2, /"missing.js": there is no such file/, 'missing.js'],
    [2, /not UTF-8/, file('wide.js', Buffer.from('\uFEFF1', 'utf16le'))],
    [2, /Give --lang/, file('notes.txt', '1')],
    [2, /Give a file/],
  ]) {
    const result = glovebox(['run', ...args]);
    equal(result.status, status, `${args}: ${result.stderr}`);
    match(result.stderr, message);
  }
});

test('a program gets what is piped, its arguments and its environment', () => {
  const script = file('echo.PY', 'import os, sys\r\nprint(sys.stdin.read(), sys.argv[1:], os.environ["A"])\r\n');
  const args = ['run', script, '--env', 'A=b=c', '--', '--x', 'y z'];
  equal(glovebox(args, 'in').stdout, "in ['--x', 'y z'] b=c\n");
});

test('modules come from files', () => {
  const args = [
    'run',
    '-e',
    'import two from "two"; two',
    '--module',
    `two=${file('two.ts', 'export default 2 as number')}`,
  ];
  equal(glovebox(args).stdout, '2\n');
});

test('a JSON file is a module too', () => {
  const module = `rates=${file('Rates.JSON', '\uFEFF{\r\n"é": 2}')}`;
  equal(glovebox(['run', '-e', 'require("rates").é', '--module', module]).stdout, '2\n');
});

test("a failure in a module shows the module's file and line", () => {
  for (const [name, text, caret] of [
    ['throws é.js', '\uFEFF// One\r\n     missing;\r\n', '     ^'],
    ['broken.MJS', 'export {};\r\nnull..x;\r\n', '     ^'],
  ]) {
    const { stderr } = glovebox(['run', '-e', 'require("m")', '--tenant', 'a', '--module', `m=${file(name, text)}`]);
    deepStrictEqual(stderr.split('\n').slice(0, 3), [`${name}:2`, `2 | ${text.split('\r\n')[1]}`, `  | ${caret}`]);
  }
});

test('without an extension, the shebang names the language', () => {
  for (const [text, stdout] of [
    ['#!/usr/bin/env python3\r\nprint(7 // 2 * 10)\r\n', '30\n'],
    ['#!/usr/bin/env -S bash -e\necho $((6 * 7))\n', '42\n'],
    ['#! /bin/sh\necho hi', 'hi\n'],
    ['#!/usr/bin/env node\ntypeof params', 'object\n'],
  ]) {
    equal(glovebox(['run', file('tool', text)]).stdout, stdout);
    equal(glovebox(['run', '-'], text).stdout, stdout);
  }
});

test('a value that --json printed can be given back as params', () => {
  const { value } = JSON.parse(glovebox(['run', '--json', '-e', '[2n ** 64n, new Date(5)]']).stdout);
  for (const json of [JSON.stringify(value), JSON.stringify(value).replaceAll('$', '\\u0024')]) {
    equal(glovebox(['run', '-e', 'params[0] + " " + +params[1]', '-p', json]).stdout, '18446744073709551616 5\n');
  }
});

test('lines keep their order between stdout and stderr', () => {
  const script = file('turns.js', 'for (let n = 0; n < 6; n++) console[n % 3 ? "log" : "error"](n); "end"');
  const { stdout } = spawnSync('sh', ['-c', '"$@" 2>&1', 'sh', process.execPath, MAIN, 'run', script], { cwd });
  equal(String(stdout), '0\n1\n2\n3\n4\n5\nend\n');
});

test('logs are live, and Ctrl-C aborts the run', async () => {
  const child = spawn(process.execPath, [MAIN, 'run', '-e', 'console.log("spinning"); for(;;);', '--timeout', '30000']);
  equal(String((await once(child.stdout, 'data'))[0]), 'spinning\n');
  child.kill('SIGINT');
  deepStrictEqual(await once(child, 'exit'), [130, null]);
});

test("a guest's text cannot drive a terminal", () => {
  equal(inert('a\x1b[2J\r\tb\r\n\u202e\x9b'), 'a\\x1b[2J\\x0d\tb\r\n\\u202e\\x9b');
  ok(!glovebox(['run', '-e', 'throw new Error("\\x1b]0;title\\x07")']).stderr.includes('\x1b'));
  const command = `'${process.execPath}' '${MAIN}' run '${file('escape.js', 'console.log("\\x1b[2J"); "\\x1b[1m"')}'`;
  const onTerminal = spawnSync('script', ['-qec', command, '/dev/null'], { cwd, encoding: 'utf8' });
  equal(onTerminal.stdout, '\\x1b[2J\r\n\\x1b[1m\r\n');
});

test('help has examples, and doctor shows the controls', () => {
  match(glovebox(['--help']).stdout, /Examples:/);
  match(glovebox(['run', '--help']).stdout, /Examples:[\s\S]*Exit codes:/);
  equal(glovebox(['nonsense']).status, 2);
  const { status, stdout } = glovebox(['doctor']);
  equal(status, 0);
  match(stdout, /Engine +(v8|quickjs)[\s\S]*ok +a spinner is stopped/);
});
