import assert from 'node:assert/strict';
import { after, test } from 'node:test';
import { Sandbox } from 'glovebox';

const sandbox = new Sandbox({ workers: 2, outputLimit: 1000 });
after(() => sandbox.close());

const cut = (char, count) => `${char.repeat(500)}\n[${count - 1000} characters left out]\n${char.repeat(500)}`;

test('cutOutput keeps the ends of each stream in whole characters, in a program, a cell and a session', async () => {
  const code = 'import sys\nprint(end="😀" * 300_000)\nprint(end="é" * 1001, file=sys.stderr)\n7';
  const session = await sandbox.session({ lang: 'python3' });
  for (const [runner, options, value] of [
    [sandbox, {}, undefined],
    [sandbox, { notebook: true }, 7],
    [session, {}, 7],
  ]) {
    let heard = '';
    const onStdout = (text) => {
      heard += text;
    };
    const result = await runner.run({ lang: 'python3', code, cutOutput: 1000, onStdout, ...options });
    assert.deepEqual(
      [result.status, result.value, result.stdout, result.stderr, heard],
      ['ok', value, cut('😀', 300_000), cut('é', 1001), result.stdout],
    );
  }
  const next = await session.run({ lang: 'sh', code: 'printf %01000d 0', cutOutput: 1000 });
  assert.equal(next.stdout, '0'.repeat(1000));
});

test('with cutOutput, only time stops a run that prints without end, and a traceback is still read', async () => {
  const endless = await sandbox.run({ lang: 'sh', code: 'yes', cutOutput: 100, timeout: 500 });
  assert.equal(endless.status, 'timeout');
  assert.match(endless.stdout, /^(y\n){25}\n\[\d+ characters left out\]\n[y\n]{50}$/);
  const code = 'import sys\nprint("x" * 10**6, file=sys.stderr)\nraise ValueError("late")';
  assert.equal((await sandbox.run({ lang: 'python3', code, cutOutput: 1000 })).error, 'ValueError: late');
});

test('a judging never has its output cut', async () => {
  assert.throws(() => new Sandbox({ cutOutput: 100 }), { field: 'cutOutput' });
  await assert.rejects(sandbox.judge({ lang: 'sh', code: '', cases: [{ expected: '' }], cutOutput: 100 }), {
    field: 'cutOutput',
  });
});

test('with outputEncoding latin1, no byte is lost, and the error is still text', async () => {
  const code = 'import os\nos.write(1, bytes(range(256)))\nraise ValueError("é")';
  for (const cutOutput of [undefined, 1000]) {
    const { stdout, error } = await sandbox.run({ lang: 'python3', code, outputEncoding: 'latin1', cutOutput });
    assert.deepEqual([[...Buffer.from(stdout, 'latin1')], error], [[...Array(256).keys()], 'ValueError: é']);
  }
});

test("a failed build's output is cut and encoded as the run's would be", async () => {
  const compile = ['/bin/sh', '-c', 'cat "$0" >&2; exit 1', '{file}'];
  const own = new Sandbox({ languages: { echo: { binary: '/bin/sh', file: 'main.txt', compile, run: ['{out}'] } } });
  after(() => own.close());
  const code = '€'.repeat(3000);
  const result = await own.run({ lang: 'echo', code, cutOutput: 1000, outputEncoding: 'latin1' });
  assert.deepEqual([Buffer.from(result.stderr, 'latin1').toString(), result.compile.stderr], [cut('€', 3000), code]);
});
