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
  const line = `${'x'.repeat(50)}\n[999900 characters left out]\n${'x'.repeat(50)}`;
  const texts = await textsOf(sandbox, 'const line = "x".repeat(1e6); for (let i = 0; i < 300; i++) console.log(line)');
  assert.deepEqual(texts, [line, '[298 lines left out]', line]);
  assert.equal((await sandbox.run({ code: '"x".repeat(200)', cutOutput: 100 })).status, 'output');
});
