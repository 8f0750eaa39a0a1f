import assert from 'node:assert/strict';
import { mkdirSync, mkdtempSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { test } from 'node:test';
import { pairFiles } from '../../dist/cli/test-folder.js';
import { glovebox, scratch } from '../service/helpers.js';

async function judge(files, ...args) {
  const root = mkdtempSync(join(scratch, 'problem-'));
  for (const [name, contents] of Object.entries(files)) {
    mkdirSync(dirname(join(root, name)), { recursive: true });
    writeFileSync(join(root, name), contents);
  }
  const command = glovebox('judge', ...args.map((arg) => (arg in files || arg === 'tests' ? join(root, arg) : arg)));
  const code = await command.exited;
  return { code, stdout: command.stdout, stderr: command.stderr };
}

test('files are paired by the names that people give them', () => {
  for (const [input, answer, name] of [
    ['1.in', '1.out', '1'],
    ['1.in', '1.ans', '1'],
    ['a.in', 'a.out', 'a'],
    ['input1.txt', 'output1.txt', '1'],
    ['INPUT_01.TXT', 'Output_01.txt', '01'],
    ['Big.IN', 'big.Out', 'Big'],
    ['secret/g1/x.in', 'secret/g1/x.ans', 'secret/g1/x'],
    ['input/input00.txt', 'output/output00.txt', '00'],
    ['in/7.txt', 'out/7.txt', '7'],
    ['case 3/input.txt', 'case 3/expected_output.txt', 'case 3'],
    ['sum.in.2', 'sum.out.2', 'sum.2'],
    ['1.in.txt', '1.out.txt', '1'],
    ['testInput4.txt', 'testOutput4.txt', 'test4'],
    ['01', '01.a', '01'],
    ['I.4', 'O.4', '4'],
    ['input.txt', 'output.txt', 'input.txt'],
    ['maintain.in', 'maintain.out', 'maintain'],
  ]) {
    const litter = ['README.md', 'sol.cpp', '.DS_Store', `__MACOSX/._${input}`, `${answer}~`];
    assert.deepEqual(pairFiles([answer, ...litter, input], true), { pairs: [{ name, input, answer }], unpaired: [] });
  }
});

test('cases are in natural order, a file with no partner is named, and two answers for one input are refused', () => {
  const { pairs, unpaired } = pairFiles(
    ['10.in', '10.out', '9.in', '9.out', '2.in', '3.out', 'b/1.in', 'b/1.out'],
    true,
  );
  assert.deepEqual(
    [pairs.map(({ name }) => name), unpaired],
    [
      ['9', '10', 'b/1'],
      ['2.in', '3.out'],
    ],
  );
  assert.deepEqual(pairFiles(['2.in'], false).pairs, [{ name: '2', input: '2.in', answer: undefined }]);
  assert.throws(() => pairFiles(['1.in', '1.out', '1.ans'], true), /"1\.ans" and "1\.out" are both the answer/);
});

test('it prints a table, whatever saved the files, and its exit code tells the verdict', async () => {
  const files = {
    'sum.js': 'const [a, b] = require("fs").readFileSync(0, "utf8").split("\\n"); console.log(a + b)',
    'tests/1.in': '\ufeff1\r\n2\r\n',
    'tests/1.OUT': '\ufeff12\r\n',
    'tests/2.in': '1\n\u009b\n',
    'tests/2.ans': '2',
    'tests/3.in': '',
  };
  const { code, stdout, stderr } = await judge(files, 'sum.js', 'tests');
  assert.match(
    stdout,
    /^case +verdict +CPU +memory\n1 +accepted +\d+ ms +\d+ MiB\n2 +wrong-answer .* expected "2", got "1\\x9b"\n\nwrong-answer: 1 of 2 cases passed\n$/,
  );
  assert.deepEqual([code, stderr], [1, 'glovebox: "3.in" has no partner, and is left out\n']);
});

test('a checker is compiled with the headers that lie beside it', async () => {
  const files = {
    'any.sh': 'echo anything',
    'jury/check.c': '#include "lib/a.h"\nint main() { return OK; }',
    'jury/lib/a.h': '#include "b.h"',
    'jury/lib/b.h': '#define OK 0',
    'tests/1.in': '',
  };
  const { code, stdout } = await judge(files, 'any.sh', 'tests', '--checker', 'jury/check.c', '--json');
  assert.deepEqual([code, JSON.parse(stdout).cases[0].verdict], [0, 'accepted']);
});

test('a compiler is heard, and a folder that cannot be used says why', async () => {
  const tests = { 'tests/1.in': '1', 'tests/1.out': '1' };
  const broken = await judge({ 'a.c': 'int main() { oops; }', ...tests }, 'a.c', 'tests');
  assert.equal(broken.code, 1);
  assert.match(broken.stdout, /oops.*\ncompile-error: /s);
  for (const [files, reason] of [
    [{}, /no such folder/],
    [{ 'tests/notes.md': '' }, /has no tests/],
    [{ ...tests, 'tests/1.out': Buffer.from('\ufeff1', 'utf16le') }, /1\.out.*UTF-16/],
  ]) {
    const { code, stderr } = await judge({ 'a.sh': 'cat', ...files }, 'a.sh', 'tests');
    assert.equal(code, 2);
    assert.match(stderr, reason);
  }
});

test('a TypeScript solution runs under Node, and only a syntax error is a compile-error', async () => {
  const tests = { 'tests/1.in': '21\n', 'tests/1.out': '42\n' };
  const read = "import { readFileSync } from 'node:fs';\nconst n: number = Number(readFileSync(0, 'utf8'));\n";
  for (const [code, verdict] of [
    [`${read}console.log(2 * n);`, /^accepted/m],
    [`${read}throw new Error('no');`, /^runtime-error/m],
    [`${read}let x: = 1;`, /^compile-error: SyntaxError/m],
  ]) {
    assert.match((await judge({ ...tests, 'a.ts': code }, 'a.ts', 'tests')).stdout, verdict);
  }
});
