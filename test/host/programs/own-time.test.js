// The time that a program waits for Glovebox is not its own.
import assert from 'node:assert/strict';
import { PassThrough } from 'node:stream';
import { test } from 'node:test';
import { stall } from '../../support/load.js';
import { has, openFor } from './support/jail.js';

function once(work) {
  let isDone = false;
  return () => {
    if (!isDone) work();
    isDone = true;
  };
}

test('a result names the limit that stopped it', async (t) => {
  const { run } = openFor(t);
  for (const [code, options, status, limit] of [
    ['import time; time.sleep(60)', { timeout: 200 }, 'timeout', 'timeout'],
    ['while True: pass', { cpuTimeout: 200 }, 'timeout', 'cpuTimeout'],
    ['a = b"x" * 2**27', { memoryLimit: 64 }, 'memory', 'memoryLimit'],
    ['print("abc")', { outputLimit: 2 }, 'output', 'outputLimit'],
    ['1 / 0', {}, 'error', undefined],
  ]) {
    has(await run('python3', code, options), { status, limit });
  }
});

test('a program writes on while the host is stalled', async (t) => {
  const { run } = openFor(t);
  const stdin = 'x'.repeat(2_000_000);
  const result = await run('sh', 'cat', { stdin, timeout: 1000, onStdout: once(() => stall(2500)) });
  has(result, { status: 'ok' });
  assert.ok(result.stdout === stdin && result.durationMs < 1000);
});

test('waiting for input from a stalled host is not charged', async (t) => {
  const { run } = openFor(t);
  const stdin = new PassThrough();
  const onStdout = once(() => {
    stall(2500);
    stdin.end('late');
  });
  has(await run('sh', 'echo; cat', { stdin, timeout: 1000, onStdout }), { status: 'ok', stdout: '\nlate' });
});

test('runs that wake together are not charged for waiting for a core', async (t) => {
  const { run } = openFor(t, { workers: 1, memoryLimit: 64 });
  const code = `
import sys, time
time.sleep(max(0, float(sys.argv[1]) - time.time()))
while time.process_time() < 0.3: pass`;
  await run('python3', '');
  const options = { args: [`${Date.now() / 1000 + 0.6}`], timeout: 1200 };
  const results = await Promise.all(Array.from({ length: 12 }, () => run('python3', code, options)));
  for (const result of results) has(result, { status: 'ok' });
});

test("a run's own tasks cannot stretch its time by crowding each other", async (t) => {
  const { run } = openFor(t);
  const code = 'for n in 1 2 3 4 5 6 7 8; do while :; do :; done & done; wait';
  const result = await run('sh', code, { timeout: 300, cpuTimeout: 60_000 });
  has(result, { status: 'timeout', limit: 'timeout' });
  assert.ok(result.cpuMs < 8 * 450, `${result.cpuMs}`);
});
