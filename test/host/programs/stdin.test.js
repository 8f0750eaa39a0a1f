// Standard input: a file where it is given whole, and a pipe where it is live.
import assert from 'node:assert/strict';
import { PassThrough, Readable } from 'node:stream';
import { test } from 'node:test';
import { eachBackend, eventually, has, warmAndCold } from './support/jail.js';

const MIB = 2 ** 20;
const never = new Promise(() => {});

warmAndCold('whole input', ({ run, out }) => {
  const stdin = '0123456789'.repeat(60_000);

  for (const [what, code] of [
    ['in one read of its size', 'data = os.read(0, os.fstat(0).st_size)'],
    ['as a shared mapping', 'data = mmap.mmap(0, 0, access=mmap.ACCESS_READ)'],
    ['as a private mapping', 'data = mmap.mmap(0, 0, access=mmap.ACCESS_COPY)'],
    ['twice', 'sys.stdin.read(); sys.stdin.seek(0); data = sys.stdin.read()'],
    ['by its name', 'data = open("/dev/stdin").read()'],
    ['by its number', 'data = open(0).read()'],
  ]) {
    test(`Python reads it ${what}`, async () => {
      assert.equal(await out('python3', `import mmap, os, sys\n${code}\nprint(len(data))`, { stdin }), '600000\n');
    });
  }

  test("Node reads it by process.stdin's descriptor, or as a stream, as it does live input", async () => {
    for (const code of [
      'console.log(require("fs").readFileSync(process.stdin.fd).length)',
      'process.stdin.toArray().then((all) => console.log(Buffer.concat(all).length))',
    ]) {
      assert.equal(await out('node', code, { stdin }), '600000\n');
      assert.equal(await out('node', code, { stdin: Readable.from([stdin]) }), '600000\n');
    }
  });

  test('it cannot be written to, by any road', async () => {
    const code = `
import os
os.chmod(0, 0o777)
for change in (lambda file: os.write(file, b"x"), lambda file: os.ftruncate(file, 10**6), lambda file: os.posix_fallocate(file, 0, 10**6)):
    for file in (0, os.open("/dev/stdin", os.O_RDWR)):
        try: change(file)
        except OSError: pass
print(input(), os.fstat(0).st_size)`;
    assert.equal(await out('python3', code, { stdin: 'kept' }), 'kept 4\n');
  });

  test('it is charged to neither the disk limit nor the memory limit, even when mapped', async () => {
    const options = { stdin: Buffer.alloc(80 * MIB, 'a'), diskLimit: 1, memoryLimit: 48 };
    const mapping = 'import mmap, time\nkept = mmap.mmap(0, 0, access=mmap.ACCESS_READ)\nprint(kept.find(b"b"))\n';
    assert.equal(await out('sh', 'wc -l; echo fits >file', options), '0\n');
    assert.equal(await out('python3', mapping, options), '-1\n');
    assert.equal(await out('python3', `${mapping}time.sleep(0.2)`, options), '-1\n');
    has(await run('python3', `${mapping}more = b"x" * 60 * 2**20\ntime.sleep(20)`, options), { status: 'memory' });
  });
});

eachBackend('live input', ({ run, out }) => {
  test('whole input is a regular file, and live input a pipe', async () => {
    const code = 'stat -L -c %F /dev/stdin';
    assert.equal(await out('sh', code, { stdin: 'x' }), 'regular file\n');
    assert.equal(await out('sh', code, { stdin: new PassThrough() }), 'fifo\n');
  });

  test('a program answers each line before the next is given', async () => {
    const stdin = new PassThrough();
    stdin.write('1\n');
    const onStdout = (text) => {
      if (/\d/.test(text)) Number(text) < 32 ? stdin.write(`${Number(text)}\n`) : stdin.end();
    };
    const code = 'import sys\nfor line in sys.stdin: print(2 * int(line))';
    assert.equal(await out('python3', code, { stdin, onStdout }), '2\n4\n8\n16\n32\n');
  });

  test('a program can poll it, and Node goes on with its timers while it waits', async () => {
    const polling = 'import os\nos.set_blocking(0, False)\nos.read(0, 1)';
    assert.match((await run('python3', polling, { stdin: new PassThrough() })).error, /^BlockingIOError/);
    const stdin = new PassThrough();
    stdin.write('a');
    const waiting = 'process.stdin.on("data", () => setTimeout(() => process.exit(5), 10))';
    has(await run('node', waiting, { stdin }), { exitCode: 5 });
  });

  test('text and bytes of any size arrive in order', async () => {
    const pieces = ['', 'a', Uint8Array.of(98), '😀'.repeat(300_000), Buffer.alloc(500_000, 'c'), 'd'];
    const stdin = (async function* () {
      yield* pieces;
    })();
    assert.ok((await out('sh', 'cat', { stdin })) === `${Buffer.concat(pieces.map((each) => Buffer.from(each)))}`);
  });

  test('the run does not wait for the input to end', async () => {
    const open = async function* () {
      yield 'first\n';
      await never;
    };
    assert.equal(await out('sh', 'head -1', { stdin: open() }), 'first\n');
    has(await run('sh', 'cat', { stdin: open(), timeout: 300 }), { status: 'timeout', stdout: 'first\n' });
  });

  test('endless input is taken only as it is read, and is ended with the run', async () => {
    let [taken, isEnded] = [0, false];
    const stdin = (async function* () {
      try {
        for (; taken < 10_000; taken++) yield Buffer.alloc(65_536);
      } finally {
        isEnded = true;
      }
    })();
    has(await run('sh', 'sleep 60', { stdin, timeout: 300 }), { status: 'timeout' });
    await eventually(() => isEnded, 'the iterable is ended');
    assert.ok(taken < 50, `${taken}`);
  });

  test('an iterable that fails stops the run, which rejects', async () => {
    const failing = async function* (last) {
      yield 'a';
      yield last();
    };
    const fail = () => assert.fail('mine');
    await assert.rejects(run('sh', 'cat', { stdin: failing(fail) }), /mine/);
    await assert.rejects(run('sh', 'cat', { stdin: failing(() => 7) }), { field: 'stdin' });
  });

  test('inputs are copied at the call', async () => {
    const given = {
      args: ['1'],
      env: { V: '1' },
      stdin: Buffer.from('1'),
      files: { a: Buffer.from('1') },
      collect: ['o'],
    };
    const result = run('sh', 'echo "$1$V$(cat)$(cat a)" | tee o', given);
    [given.args[0], given.env.V, given.collect[0]] = ['2', '2', 'other'];
    given.stdin.write('2');
    given.files.a.write('2');
    has(await result, { stdout: '1111\n', files: { o: Buffer.from('1111\n') } });
  });
});
