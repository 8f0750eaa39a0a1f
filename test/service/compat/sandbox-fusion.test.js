import assert from 'node:assert/strict';
import { after, before, test } from 'node:test';
import { inParallel, killAll, serve, withKey } from '../helpers.js';

/** What verl sends with each program. */
const VERL = {
  compile_timeout: 10,
  run_timeout: 10,
  stdin: null,
  memory_limit_MB: 1024,
  language: 'python',
  files: {},
  fetch_files: [],
};

let server;
const runCode = async (more) => (await server.send('/run_code', { ...VERL, ...more })).body;
before(async () => {
  server = await serve({ workers: 2, maxQueue: 2, programs: { memoryLimit: 256 } });
});
after(killAll);

test("a program is answered in SandboxFusion's form", async () => {
  const { run_result: run, ...rest } = await runCode({ code: 'print(input()[::-1])', stdin: 'abc' });
  assert.deepEqual(rest, { status: 'Success', message: '', compile_result: null, executor_pod_name: null, files: {} });
  assert.deepEqual(
    { ...run, execution_time: run.execution_time < 10 },
    { status: 'Finished', execution_time: true, return_code: 0, stdout: 'cba\n', stderr: '' },
  );
});

test('each way to fail has its status and its code', async () => {
  for (const [more, stage, expected] of [
    [{ code: 'assert 1 == 2' }, 'run_result', ['Finished', 1]],
    [{ code: 'import os; os.abort()' }, 'run_result', ['Finished', -6]],
    [{ code: 'while True: pass', run_timeout: 0.2 }, 'run_result', ['TimeLimitExceeded', null]],
    [{ code: 'import time; a = b"x" * (400 << 20); time.sleep(1)' }, 'run_result', ['Finished', -9]],
    [{ language: 'cpp', code: 'int main() { oops }' }, 'compile_result', ['Finished', 1]],
    [
      { language: 'java', code: 'class Main { public static void main(String[] a) { assert false; } }' },
      'run_result',
      ['Finished', 1],
    ],
  ]) {
    const answer = await runCode(more);
    assert.deepEqual(
      [answer.status, answer[stage].status, answer[stage].return_code],
      ['Failed', ...expected],
      more.code,
    );
    if (stage === 'compile_result') assert.equal(answer.run_result, null);
    assert.doesNotMatch(answer[stage].stderr, /Picked up/);
  }
  assert.equal((await runCode({ language: 'lean', code: '' })).status, 'SandboxError');
  assert.equal((await server.send('/run_code', { language: 'python' })).code, 422);
});

test('files go in and come back under the names that were given', async () => {
  const code = 'import main; open("out[1].txt", "w").write(main.TEXT + open("data/a").read())';
  const files = { 'main.py': btoa('TEXT = "x"'), './data/a': btoa('y'), skipped: null };
  const answer = await runCode({ code, files, fetch_files: ['./out[1].txt', '/tmp/data/a', 'missing'] });
  assert.deepEqual(answer.files, { './out[1].txt': btoa('xy'), '/tmp/data/a': btoa('y') });
});

test('requests past the end of the queue wait, and none is refused', async () => {
  const answers = await inParallel(60, 60, (n) => runCode({ code: `print(${n})`, compile_timeout: 100 }));
  assert.deepEqual(
    answers.map(({ run_result: run }) => Number(run.stdout)),
    [...Array(60).keys()],
  );
});

test('requests whose bodies do not all fit in memory wait too', async () => {
  const body = JSON.stringify({ ...VERL, code: 'import time; time.sleep(0.2); print(1)' }).padEnd(2 ** 24);
  const answers = await inParallel(9, 9, () => server.send('/run_code', body));
  assert.deepEqual(
    answers.map(({ code }) => code),
    Array(9).fill(200),
  );
});

test('a request that finds no room before its client would give up gets 504', async () => {
  const key = 'trainer-key-0123456789';
  const single = await serve({ keys: { trainer: { key, maxRuns: 1 } }, timeout: 120_000 });
  const init = {
    method: 'POST',
    body: '{"lang": "sh", "code": "echo; sleep 100"}',
    ...withKey(key, { accept: 'text/event-stream' }),
  };
  const holding = await fetch(`${single.url}/v1/run`, init);
  const { code } = await single.send(
    '/run_code',
    { ...VERL, code: '', compile_timeout: 0, run_timeout: 0.1 },
    withKey(key),
  );
  assert.equal(code, 504);
  await holding.body.cancel();
});
