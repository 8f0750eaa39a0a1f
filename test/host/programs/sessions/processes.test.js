import assert from 'node:assert/strict';
import { once } from 'node:events';
import { readlinkSync } from 'node:fs';
import { createServer } from 'node:http';
import { test } from 'node:test';
import { has, markedSeconds, processesWith } from '../support/jail.js';
import { abortedAtOutput, sessionsOf } from './support.js';

const { open } = sessionsOf();

test('other languages are new processes on the same files', async (t) => {
  const { files, run, ok, value } = await open(t);
  await ok('kept = 1; open("rows.json", "w").write("[1, 2, 3]")');
  await files.write('main.sh', 'mine');
  has(
    await run('ls; cat main.sh -; echo "$1 $A" >&2; exit 3', {
      lang: 'bash',
      stdin: '!',
      args: ['a'],
      env: { A: 'b' },
    }),
    {
      status: 'error',
      exitCode: 3,
      stdout: 'main.sh\nrows.json\nmine!',
      stderr: 'a b\n',
      displays: [],
    },
  );
  has(await run('console.log(require("./rows.json").length)', { lang: 'node' }), { stdout: '3\n' });
  const c = '#include <stdio.h>\nint main() { fputs("from C", fopen("c.txt", "w")); }';
  const built = await ok(c, { lang: 'c', collect: ['*.txt'] });
  assert.equal(Buffer.from(built.files['c.txt']).toString(), 'from C');
  has(await run('int main( {', { lang: 'c' }), { status: 'error', exitCode: null, displays: [] });
  assert.deepEqual(await value('import os; sorted(os.listdir()), kept'), [['c.txt', 'main.sh', 'rows.json'], 1]);
});

test("a compiler sees the session's sources as they are now, and links only what it is told to", async (t) => {
  const { files, ok, run } = await open(t);
  await files.write('main.c', 'not C');
  await files.write('other.c', 'int main() { return 1; }');
  await files.write('twice.c', 'int twice(int n) { return 2 * n; }');
  await files.write('one.txt', '1');
  const code = '#include "lib/n.h"\nint twice(int);\nint main() { return twice(N) +\n#include "one.txt"\n; }';
  for (const n of [3, 4]) {
    await ok(`!mkdir -p lib; echo "#define N ${n}" > lib/n.h`);
    has(await run(code, { lang: 'c', compileArgs: ['twice.c'] }), { exitCode: 2 * n + 1 });
  }
  has(await run(code, { lang: 'c', compileArgs: ['twice.c'], files: { 'lib/n.h': '#define N 5' } }), { exitCode: 11 });
  assert.equal(Buffer.from(await files.read('main.c')).toString(), 'not C');

  await files.write('Helper.class', 'stale');
  await files.write('Helper.java', 'class Helper { static int n = 7; }');
  const java = 'public class Main { public static void main(String[] a) { System.out.print(Helper.n); } }';
  has(await ok(java, { lang: 'java' }), { stdout: '7' });
});

test("the end of a cell's flood is kept when the interpreter crashes or passes the memory limit", async (t) => {
  const { run } = await open(t);
  for (const end of ['ctypes.string_at(0)', 'b"x" * 2**30']) {
    const { stdout, stateLost } = await run(`import ctypes\nfor n in range(1000): print(n)\n${end}`);
    assert.deepEqual([stdout.slice(-8), stateLost], ['998\n999\n', true]);
  }
});

test("the session's interpreters are on the PATH", async (t) => {
  const { ok, value } = await open(t, { lang: 'bash' });
  const { stdout } = await ok('python -c "import sys; print(sys.version)"; node -p process.version');
  assert.equal(stdout, `${await value('import sys; sys.version', { lang: 'python3' })}\n${process.version}\n`);
});

test("what a run leaves in the background ends with it, and a cell's child stays", async (t) => {
  const [ours, theirs] = [markedSeconds(), markedSeconds()];
  const { run, ok, value } = await open(t);
  await ok(`import subprocess; child = subprocess.Popen(["sleep", "${ours}"])`);
  const leave = `(setsid sleep ${theirs} &); sleep ${theirs} & echo left`;
  for (const [code, options, status] of [
    [leave, {}, 'ok'],
    [`${leave}; wait`, { timeout: 300 }, 'timeout'],
    [`${leave}; wait`, abortedAtOutput(), 'aborted'],
    [`${leave}; yes`, { outputLimit: 100 }, 'output'],
  ]) {
    has(await run(code, { lang: 'bash', ...options }), { status, stateLost: false });
    assert.deepEqual(processesWith(theirs), []);
  }
  assert.equal(await value('child.poll()'), null);
});

test('a session is under the terms of any program', async (t) => {
  const { run, ok, value } = await open(t, { processLimit: 8 });
  const status = await value('open("/proc/self/status").read()');
  for (const line of [/^CapEff:\s0+$/m, /^CapPrm:\s0+$/m, /^NoNewPrivs:\s1$/m, /^Seccomp:\s2$/m])
    assert.match(status, line);
  assert.notEqual(await value('import os; os.readlink("/proc/self/ns/net")'), readlinkSync('/proc/self/ns/net'));
  assert.equal((await run('open("/proc/1/mem", "rb")')).exception.name, 'PermissionError');
  assert.deepEqual(await value('sorted(os.listdir("/proc/self/fd"))'), ['0', '1', '2', '3', '4']);
  await ok('for number in (2, 9, 15, 19): os.kill(1, number)');
  const full = await run('import subprocess\nkept = [subprocess.Popen(["sleep", "60"]) for _ in range(20)]');
  assert.equal(full.exception.name, 'BlockingIOError');
  has(await run('true', { lang: 'sh' }), { status: 'error', stateLost: false });
  assert.equal(await value('1'), 1);
});

test('each run has its own share of the gateway', async (t) => {
  const server = createServer((_request, response) => response.end('served')).listen(0, '127.0.0.1');
  await once(server, 'listening');
  t.after(() => server.close());
  const address = `127.0.0.1:${server.address().port}`;
  const get = `import urllib.request\nurllib.request.urlopen("http://${address}").read().decode()`;
  const { run } = await open(t, { network: { allow: [address], maxRequests: 1 } });
  for (const options of [{}, {}, { lang: 'sh' }]) {
    const result = await run(options.lang ? `curl -s ${address}` : get, options);
    assert.equal(result.value ?? result.stdout, 'served');
    assert.equal(result.connections.length, 1);
  }
  assert.match((await run(get, { network: { allow: [] } })).error, /403/);
  assert.equal((await (await open(t)).run(get)).exception.name, 'URLError');
});

for (const [how, options, env] of [
  ['with a variable that Python reads as it starts', {}, { PYTHONHASHSEED: '1' }],
  ['with warm starts off', { languages: { python3: { warm: false } } }],
  ['in firejail', { backend: 'firejail' }],
]) {
  test(`a session works ${how}`, async (t) => {
    const { files, run, value } = await sessionsOf(options).open(t, { env, globals: { echo: (each) => each } });
    await files.write('a', 'text');
    assert.equal(await value('kept = echo(open("a").read()); kept'), 'text');
    if (env) assert.equal(await value('out = !python -c "print(hash(\'a\'))"\nout == [str(hash("a"))]'), true);
    has(await run('while True: pass', { timeout: 200 }), { status: 'timeout', stateLost: false });
    has(await run('sleep 60 & cat a', { lang: 'sh' }), { stdout: 'text' });
    assert.equal(await value('kept'), 'text');
  });
}

test('live input reaches a cell and a process, and no run waits for its end', async (t) => {
  const { ok, value } = await open(t);
  async function* pieces(count, piece) {
    for (let n = 0; n < count; n++) yield piece;
  }
  assert.deepEqual(await value('input(), input()', { stdin: pieces(1e6, 'line\n') }), ['line', 'line']);
  assert.equal((await ok('wc -c', { lang: 'sh', stdin: pieces(30, Buffer.alloc(1e5)) })).stdout, '3000000\n');
  assert.equal((await ok('echo unread', { lang: 'sh', stdin: pieces(1e3, Buffer.alloc(1e5)) })).stdout, 'unread\n');
});
