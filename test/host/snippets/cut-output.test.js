import assert from 'node:assert/strict';
import { test } from 'node:test';
import { makeSandbox } from '../../support/sandbox.js';

const sandbox = makeSandbox({ workers: 1, outputLimit: 100, timeout: 60_000 });
const textsOf = async (runner, code) => {
  const { status, logs } = await runner.run({ code, cutOutput: 100 });
  assert.equal(status, 'ok');
  return logs.map(({ text }) => text);
};

test('cutOutput keeps the first and the last lines, and counts the rest', async () => {
  const session = await sandbox.session();
  for (const runner of [sandbox, session]) {
    const texts = await textsOf(runner, 'for (let i = 0; i < 5000; i++) console.log(i)');
    assert.deepEqual(texts, ['0', '1', '2', '3', '4', '[4991 lines left out]', '4996', '4997', '4998', '4999']);
    assert.deepEqual(await textsOf(runner, 'for (let i = 0; i < 9; i++) console.log(i)'), [...'012345678']);
  }
});

test('with cutOutput, lines of more than the memory limit in all fail nothing, and a value is still limited', async () => {
  const [end, gap] = ['x'.repeat(50), '[999950 characters left out]'];
  const texts = await textsOf(sandbox, 'const line = "x".repeat(1e6); for (let i = 0; i < 300; i++) console.log(line)');
  assert.deepEqual(texts, [`${end}\n${gap}`, '[298 lines left out]', `${gap}\n${end}`]);
  assert.equal((await sandbox.run({ code: '"x".repeat(200)', cutOutput: 100 })).status, 'output');
});

test('the longest lines that cutOutput sends do not pile up in the memory of a small run', async () => {
  const code = 'const line = "λ".repeat(99_000); for (let i = 0; i < 2000; i++) console.log(line + i)';
  const { status, logs } = await sandbox.run({ code, cutOutput: 100_000, memoryLimit: 16 });
  assert.equal(status, 'ok');
  assert.ok(logs.at(-1).text.endsWith('λ1999'));
});

test('a long line between short ones is kept if all fits, and otherwise keeps its two ends', async () => {
  const around = (length) =>
    textsOf(sandbox, `for (const line of ['a', 'x'.repeat(${length}), 'z']) console.log(line)`);
  assert.deepEqual(await around(70), ['a', 'x'.repeat(70), 'z']);
  const end = 'x'.repeat(41);
  for (const length of [90, 5000])
    assert.deepEqual(await around(length), ['a', `${end}\n[${length - 82} characters left out]\n${end}`, 'z']);
});

test('a cut in the logs leaves no half of a character', async () => {
  const end = '😀'.repeat(24);
  const texts = await textsOf(sandbox, 'console.log("a" + "😀".repeat(1000) + "z")');
  assert.deepEqual(texts, [`a${end}\n[1904 characters left out]\n${end}z`]);
});

test('onLog gets no half of a character at a cut', async () => {
  const heard = [];
  const code = 'console.log("a" + "😀".repeat(1000) + "b"); console.log("c".repeat(101))';
  await sandbox.run({ code, cutOutput: 101, onLog: ({ text }) => heard.push(text) });
  const end = '😀'.repeat(24);
  assert.equal(heard[0], `a${end}\n[1904 characters left out]\n${end}b`);
  assert.equal(heard[1], 'c'.repeat(101));
});
