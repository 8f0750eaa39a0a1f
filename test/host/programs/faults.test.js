// Inputs that break other sandboxes. The row about nested firejail is in refusal.test.js.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { test } from 'node:test';
import { eachBackend, has, markedSeconds, processesWith } from './support/jail.js';

eachBackend('faults of other sandboxes', ({ backend, sandbox, open, run, out }) => {
  // Each run in firejail starts a jail and a launcher of its own.
  const repeats = backend === 'bwrap' ? 100 : 10;

  test('two million bytes of stdin arrive', async () => {
    assert.equal(await out('sh', 'wc -c', { stdin: 'x'.repeat(2_000_000) }), '2000000\n');
  });

  test('300 KB of source runs', async () => {
    assert.equal(await out('python3', `text = "${'x'.repeat(300_000)}"\nprint(len(text))`), '300000\n');
  });

  test('output from before a timeout is kept', async () => {
    const result = await run('python3', 'import time; print("early"); time.sleep(60)', { timeout: 1000 });
    has(result, { status: 'timeout', error: 'Timed out', stdout: 'early\n' });
  });

  test('endless output ends at the limit', async () => {
    const result = await run('sh', 'while :; do echo spam; done', { outputLimit: 1_000_000 });
    has(result, { status: 'output', stdout: 'spam\n'.repeat(200_000) });
  });

  test('the output limit never cuts a character', async () => {
    has(await run('python3', 'print("€"*9)', { outputLimit: 10 }), { status: 'output', stdout: '€€€' });
  });

  test('a signal is told from an exit code', async () => {
    const killed = await run('python3', 'import os; os.kill(os.getpid(), 11)');
    has(killed, { status: 'error', exitCode: 139, signal: 'SIGSEGV', error: 'Killed by SIGSEGV' });
    has(await run('sh', 'exit 139'), { status: 'error', exitCode: 139, signal: null, error: 'Exited with code 139' });
  });

  test('the memory limit is told from exit 137', async () => {
    has(await run('python3', 'a=[b"x"*2**20 for _ in range(512)]', { memoryLimit: 64 }), { status: 'memory' });
    has(await run('sh', 'exit 137', { memoryLimit: 64 }), { status: 'error', exitCode: 137, signal: null });
  });

  test('bytes that are not UTF-8 become U+FFFD', async () => {
    has(await run('python3', 'import os; os.write(2, b"a\\xffb")'), { status: 'ok', stderr: 'a\ufffdb' });
  });

  test("a run's memory and CPU time are its own", async () => {
    const large = await run('python3', 'a = b"x" * 100 * 2**20\nimport time\nwhile time.process_time() < 0.3: pass');
    const small = await run('sh', ':');
    assert.ok(large.memoryBytes > 100 * 2 ** 20 && large.cpuMs > 250, JSON.stringify(large));
    assert.ok(small.memoryBytes > 0 && small.memoryBytes < 20 * 2 ** 20 && small.cpuMs < 100, JSON.stringify(small));
  });

  test('forty at once on two workers each get their own output', async () => {
    const numbers = Array.from({ length: 40 }, (_, n) => `${n}`);
    const outputs = await Promise.all(
      numbers.map((N) => out('sh', 'sleep 0.2; echo $N', { env: { N }, timeout: 2000 })),
    );
    assert.deepEqual(
      outputs,
      numbers.map((N) => `${N}\n`),
    );
  });

  test('a daemon neither holds up the result nor survives it', async () => {
    const seconds = markedSeconds();
    assert.equal(await out('sh', `setsid sleep ${seconds} & sleep 0.05; echo done`), 'done\n');
    assert.deepEqual(processesWith(seconds), []);
  });

  test('an abort at any moment of the start leaves nothing', async () => {
    const seconds = markedSeconds();
    for (let i = 0; i < 100; i++) {
      // With firejail, most of those moments come later.
      const signal = AbortSignal.timeout(backend === 'firejail' && i % 10 === 0 ? i * 4 : i % 11);
      has(await run('sh', `sleep ${seconds}`, { signal }), { status: 'aborted' });
      assert.deepEqual(processesWith(seconds), []);
    }
  });

  test('a fork storm stops at the limit, and a run beside it can still fork', async () => {
    const storm = `
import errno, os, time
made = 0
try:
    while made < 300:
        if os.fork() == 0:
            time.sleep(5)
            os._exit(0)
        made += 1
except OSError as error:
    print(made, errno.errorcode[error.errno])
time.sleep(0.5)`;
    let beside;
    const onStdout = () => {
      beside ??= out('sh', 'for i in 1 2 3 4 5 6 7 8; do sleep 0.05 & done; wait; echo fine', { processLimit: 20 });
    };
    assert.equal(await out('python3', storm, { processLimit: 20, onStdout }), '19 EAGAIN\n');
    assert.equal(await beside, 'fine\n');
  });

  test('a write past diskLimit fails, and the next run has its room', async () => {
    const full = await run('sh', 'head -c 9000000 /dev/zero >big; wc -c <big', { diskLimit: 4 });
    assert.match(full.stderr, /No space left on device/);
    assert.ok(Number(full.stdout) > 4_000_000 && Number(full.stdout) <= 4 * 2 ** 20);
    assert.equal(await out('sh', 'head -c 4000000 /dev/zero >big; wc -c <big', { diskLimit: 4 }), '4000000\n');
  });

  test('/dev/stdin, /dev/stdout and /dev/stderr can be opened', async () => {
    const result = await run('sh', 'cat /dev/stdin >/dev/stdout; echo e >/dev/stderr', { stdin: 'in' });
    has(result, { status: 'ok', stdout: 'in', stderr: 'e\n' });
  });

  test("Python's standard library works", async () => {
    const result = await run('python3', 'import json,uuid,ssl,sqlite3,asyncio; asyncio.run(asyncio.sleep(0))');
    has(result, { status: 'ok', stderr: '' });
  });

  test('numpy and matplotlib work with no warning', async () => {
    const code = `
import numpy, matplotlib.pyplot as plot
print(numpy.dot(numpy.ones((300, 300)), numpy.ones((300, 300)))[0, 0])
plot.plot([1, 2])
plot.savefig("a.png")`;
    const result = await run('python3', code, { collect: ['*.png'], timeout: 120_000 });
    has(result, { status: 'ok', stdout: '300.0\n', stderr: '' });
    assert.equal(Buffer.from(result.files['a.png']).toString('latin1', 0, 4), '\x89PNG');
  });

  test("WebAssembly's address space is not taken for memory", async () => {
    has(await run('node', 'new WebAssembly.Memory({initial:1})', { memoryLimit: 256 }), { status: 'ok' });
  });

  test('a link is not collected, and a name outside cwd is refused', async () => {
    const result = await run('sh', 'ln -s /etc/passwd out.txt; ln -s /etc up; echo >real', { collect: ['*', '*/*'] });
    assert.deepEqual(Object.keys(result.files), ['real']);
    const outside = sandbox.run({ lang: 'sh', code: '', files: { '../x': '' } });
    await assert.rejects(outside, { code: 'GLOVEBOX_INVALID_OPTION', field: 'files' });
  });

  test('the gateway is there for the first statement', async (t) => {
    const server = createServer((_, response) => response.end('hello')).listen(0, '127.0.0.1');
    t.after(() => server.close());
    await once(server, 'listening');
    const host = `127.0.0.1:${server.address().port}`;
    const online = open({ network: { allow: [host] } });
    const pages = await Promise.all(
      Array.from({ length: repeats }, () => online.out('sh', `curl -sS http://${host}/`)),
    );
    assert.deepEqual(pages, Array(repeats).fill('hello'));
  });
});
