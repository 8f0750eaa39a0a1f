// Each limit, and the ways round it.
import assert from 'node:assert/strict';
import { cpus } from 'node:os';
import { test } from 'node:test';
import { Sandbox } from 'glovebox';
import { eachBackend, has } from './support/jail.js';

const MIB = 2 ** 20;

/** Each would hold about 200 MiB, and then waits to be seen. */
const HOGS = [
  [
    'many small processes',
    'for _ in range(10):\n    if os.fork() == 0:\n        kept = b"x" * 20 * MIB\n        break',
  ],
  [
    'processes that hide from /proc',
    'ctypes.CDLL(None).prctl(4, 0)\nfor _ in range(10):\n    if os.fork() == 0:\n        kept = b"x" * 20 * MIB\n        break',
  ],
  [
    'shared pages that are in no page table',
    'kept = mmap.mmap(-1, 200 * MIB)\nfor at in range(0, 200 * MIB, MIB):\n    kept[at:at + MIB] = b"x" * MIB\n    kept.madvise(mmap.MADV_DONTNEED)',
  ],
  [
    'threads whose main thread has exited',
    'def hog():\n    time.sleep(0.1)\n    kept = b"x" * 200 * MIB\n    time.sleep(20)\nthreading.Thread(target=hog).start()\nctypes.CDLL(None).pthread_exit(0)',
  ],
  [
    'pipe buffers',
    'for _ in range(16):\n    if os.fork() == 0:\n        for _ in range(1000):\n            kept, end = os.pipe()\n            os.write(end, b"x" * 8192)\n            os.close(end)\n        break',
  ],
  [
    'socket buffers',
    'kept = [socket.socketpair() for _ in range(480)]\nfor pair in kept:\n    for end in pair:\n        end.send(b"x" * MIB, socket.MSG_DONTWAIT)',
  ],
];

eachBackend('limits', ({ run, out }) => {
  const python = (code, options) =>
    run(
      'python3',
      `import ctypes, mmap, os, signal, socket, subprocess, threading, time\nMIB = 2**20\n${code}`,
      options,
    );

  test('wall time holds for a program that ignores signals and stops itself', async () => {
    const result = await run('sh', 'trap "" TERM INT; kill -STOP $$', { timeout: 200 });
    has(result, { status: 'timeout', signal: 'SIGKILL' });
    assert.ok(result.durationMs >= 200);
  });

  test('CPU time counts work and not waiting', async () => {
    has(await run('sh', 'sleep 0.4', { cpuTimeout: 200 }), { status: 'ok' });
    const spinner = await run('sh', 'while :; do :; done', { cpuTimeout: 200 });
    has(spinner, { status: 'timeout' });
    assert.ok(spinner.cpuMs >= 200 && spinner.durationMs < 20_000, JSON.stringify(spinner));
  });

  test('CPU time adds up over children, waited for or not', async () => {
    const child = '    if os.fork() == 0:\n        while time.process_time() < 0.15: pass\n        os._exit(0)';
    const waited = `for _ in range(20):\n${child}\n    os.wait()`;
    const ignored = `signal.signal(signal.SIGCHLD, signal.SIG_IGN)\nfor _ in range(20):\n${child}\n    time.sleep(0.3)`;
    for (const code of [waited, ignored]) has(await python(code, { cpuTimeout: 400 }), { status: 'timeout' });
    const { cpuMs } = await python(waited.replace('20', '3'));
    assert.ok(cpuMs >= 450 && cpuMs < 800, `${cpuMs}`);
  });

  for (const [what, code] of HOGS) {
    test(`memory counts ${what}`, async () => {
      const result = await python(`${code}\ntime.sleep(20)`, { memoryLimit: 100 });
      has(result, { status: 'memory' });
      assert.ok(result.durationMs < 20_000);
    });
  }

  test('memory that is gone before it is seen still counts', async () => {
    const code =
      '#include <stdlib.h>\nint main() { volatile char *p = malloc(24 << 20); for (int i = 0; i < 24 << 20; i += 4096) p[i] = 1; }';
    has(await run('c', code, { memoryLimit: 22 }), { status: 'memory' });
  });

  test('/dev/zero cannot be mapped as memory that nothing counts', async () => {
    has(await python('print(open("/dev/zero", "rb").read(2))\nmmap.mmap(os.open("/dev/zero", os.O_RDWR), MIB)'), {
      status: 'error',
      stdout: "b'\\x00\\x00'\n",
    });
  });

  test('pages that processes share count once, and freed ones not at all', async () => {
    const code = `
kept = b"x" * 60 * MIB
for _ in range(4):
    if os.fork() == 0:
        time.sleep(0.3)
        os._exit(0)
for _ in range(30): subprocess.run("true")
for _ in range(200): mmap.mmap(-1, 4 * MIB).write(b"x")
time.sleep(0.3)`;
    const result = await python(code, { memoryLimit: 110 });
    has(result, { status: 'ok' });
    assert.ok(result.memoryBytes > 60 * MIB);
  });

  test('Node collects its garbage before it reaches the limit', async () => {
    const code =
      'let rows; for (let i = 0; i < 12; i++) rows = Array.from({ length: 2e5 }, (_, n) => ({ s: `a${n}` }))';
    has(await run('node', code, { memoryLimit: 180 }), { status: 'ok' });
  });

  test('the smallest memory limit is enough for a shell', async () => {
    assert.equal(await out('sh', 'sleep 0.05; echo fits', { memoryLimit: 8 }), 'fits\n');
  });

  test('a crowd of busy processes loses its priority', async () => {
    const crowd = `
for _ in range(40):
    if os.fork() == 0:
        while True: pass
before, until = os.getpriority(os.PRIO_PROCESS, 1), time.time() + 0.5
while time.time() < until: time.sleep(0.05)
print(os.nice(0) > before)`;
    // Forty tasks are no crowd on a machine with half as many cores.
    const isCrowd = cpus().length < 20;
    has(await python(crowd, { cpuTimeout: 600_000 }), { stdout: isCrowd ? 'True\n' : 'False\n' });
  });

  test('threads count as tasks', async () => {
    const code =
      'for made in range(50):\n    print(made)\n    threading.Thread(target=time.sleep, args=[5], daemon=True).start()';
    const result = await python(code, { processLimit: 4 });
    has(result, { status: 'error', stdout: '0\n1\n2\n3\n' });
    assert.match(result.stderr, /can't start new thread/);
  });

  test('/tmp, /home and /dev/shm share the disk limit, which also bounds empty files', async () => {
    const spread = 'for at in /tmp /home /dev/shm; do head -c 1500000 /dev/zero >$at/f && echo $at; done';
    has(await run('sh', spread, { diskLimit: 4 }), { stdout: '/tmp\n/home\n' });
    const many = await python('for n in range(5000): open(str(n), "w").close()', { diskLimit: 1 });
    assert.match(many.stderr, /No space left on device/);
  });

  test('stdout and stderr share the output limit, and may use all of it', async () => {
    const code = 'printf 12345; printf 67890 >&2';
    has(await run('sh', code, { outputLimit: 10 }), { status: 'ok', stdout: '12345', stderr: '67890' });
    has(await run('sh', code, { outputLimit: 9 }), { status: 'output' });
  });

  test('limits hold while the host is not listening', async () => {
    const block = () => Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 1500);
    const result = await python('os.write(1, b"x")\ntime.sleep(60)', { timeout: 300, onStdout: block });
    has(result, { status: 'timeout' });
    assert.ok(result.durationMs < 1400, `${result.durationMs}`);
    has(await run('sh', 'printf x; sleep 0.05', { timeout: 400, onStdout: block }), { status: 'ok' });
  });
});

test('runs that ended in time while the host was held up are not called late', async (t) => {
  const sandbox = new Sandbox({ workers: 12, timeout: 1500 });
  t.after(() => sandbox.close());
  const holdUp = (ms) => Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, ms);
  let begun = 0;
  const onStderr = () => ++begun === 12 && setImmediate(holdUp, 3000);
  // The slow listener leaves most of the reports for later turns of the event loop.
  const options = { lang: 'sh', code: 'echo >&2; sleep 0.5; echo done', onStderr, onStdout: () => holdUp(5) };
  const results = await Promise.all(Array.from({ length: 12 }, () => sandbox.run(options)));
  for (const result of results) has(result, { status: 'ok', stdout: 'done\n' });
});
