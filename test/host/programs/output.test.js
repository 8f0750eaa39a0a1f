// Output is whole, cheap, live, and kept when a run is stopped, all at once.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { has, warmAndCold } from './support/jail.js';

const lines = (count) => Array.from({ length: count }, (_, n) => `${n}\n`).join('');
const FLOOD = 'for n in range(100_000): print(n)\n';
/** The kernel's count of a process's write calls stands in for their cost. */
const WRITE_CALLS = 'print(open("/proc/self/io").read().split()[7], file=sys.stderr)\n';

/** Aborts a run when its listener has heard all of `expected`. */
function hearing(expected) {
  const controller = new AbortController();
  let heard = 0;
  const onStdout = (text) => {
    heard += text.length;
    if (heard >= expected.length) controller.abort();
  };
  return { onStdout, signal: controller.signal };
}

warmAndCold('output', ({ run, out }) => {
  const python = (code, options) => run('python3', `import io, os, sys, threading, time\n${code}`, options);

  for (const [what, wait] of [
    ['sleeps', 'time.sleep(600)'],
    ['spins', 'while True: pass'],
  ]) {
    test(`a flood takes few writes, and a listener hears its end while the program ${what}`, async () => {
      const expected = `${lines(100_000)}half`;
      const result = await python(`${FLOOD}${WRITE_CALLS}print("half", end="")\n${wait}`, hearing(expected));
      has(result, { status: 'aborted' });
      assert.ok(result.stdout === expected);
      assert.ok(Number(result.stderr) > 0 && Number(result.stderr) < 40_000, result.stderr);
    });
  }

  test('listeners hear first the stream that was written first', async () => {
    for (let round = 0; round < 10; round++) {
      const order = round % 2 ? '12' : '21';
      let heard = '';
      const hear = (text) => {
        heard += text;
      };
      await python(`for file in "${order}": os.write(int(file), file.encode())`, { onStdout: hear, onStderr: hear });
      assert.equal(heard, order);
    }
  });

  test('the end of a flood is kept at a timeout, even inside a long call in C', async () => {
    const result = await python('for n in range(3000): print(n)\nsum(range(10**13))', { timeout: 600 });
    has(result, { status: 'timeout', signal: 'SIGKILL', stdout: lines(3000), stderr: '' });
  });

  for (const [what, code, expected] of [
    ['a bad pointer', 'ctypes.string_at(0)', { signal: 'SIGSEGV' }],
    ['abort() in C', 'ctypes.CDLL(None).abort()', { signal: 'SIGABRT' }],
    ['the memory limit', 'b"x" * 2**30', { status: 'memory' }],
  ]) {
    test(`the end of a flood is kept after ${what}`, async () => {
      const result = await python(`import ctypes\nfor n in range(1000): print(n)\n${code}`);
      has(result, { ...expected, stdout: lines(1000), stderr: '' });
    });
  }

  test('the end of a flood is kept after a stack overflow in C', async () => {
    const nested = 'sys.setrecursionlimit(10**8)\nx = iter([1])\nfor _ in range(100_000): x = map(abs, x)';
    const result = await python(`${nested}\nfor n in range(1000): print(n)\nnext(x)`, { stackLimit: 1 });
    has(result, { signal: 'SIGSEGV', stdout: lines(1000) });
  });

  for (const [what, code] of [
    ['by a thread', 'threading.Thread(target=lambda: [print(n) for n in range(100_000)]).start()'],
    ['as bytes', 'write = sys.stdout.buffer.write\nfor n in range(100_000): write(b"%d\\n" % n)'],
    ['with a flush for each line', 'for n in range(100_000): print(n, flush=True)'],
    ['through a new wrapper', `sys.stdout = io.TextIOWrapper(sys.stdout.detach(), encoding="ascii")\n${FLOOD}`],
    ['before a fork', `${FLOOD}if os.fork(): os.wait()`],
    ['before sys.exit', `${FLOOD}sys.exit()`],
    ['by an exit function', 'import atexit\natexit.register(lambda: [print(n) for n in range(100_000)])'],
    ['by a finalizer', 'class A:\n    def __del__(self):\n        for n in range(100_000): print(n)\na = A()'],
    ['with pauses', 'for n in range(100_000):\n    print(n)\n    if n % 20_000 == 0: time.sleep(0.06)'],
    [
      'under a fast timer',
      `import signal\nsignal.signal(14, lambda *_: None)\nsignal.setitimer(0, 0.001, 0.001)\n${FLOOD}signal.setitimer(0, 0)`,
    ],
  ]) {
    test(`a flood comes whole and once, printed ${what}`, async () => {
      const result = await python(code);
      has(result, { status: 'ok', stderr: '' });
      assert.ok(result.stdout === lines(100_000), result.stdout.slice(-100));
    });
  }

  for (const [what, code] of [
    ['bytes', 'sys.stdout.buffer.write(b"end\\n")'],
    ['many bytes', 'sys.stdout.buffer.write(b"end\\n" + b" " * 9000)'],
    ['os.write', 'os.write(1, b"end\\n")'],
    ['os.system', 'os.system("echo end")'],
    ['subprocess', 'subprocess.run(["echo", "end"])'],
    ['exec', 'os.execlp("echo", "echo", "end")'],
    ['os._exit', 'print("end"); os._exit(0)'],
  ]) {
    test(`a flood comes whole, and before what follows it by ${what}`, async () => {
      const { stdout } = await python(`import subprocess\nfor n in range(1000): print(n)\n${code}`);
      assert.ok(stdout.trim() === `${lines(1000)}end`, stdout.slice(-50));
    });
  }

  test("a pool's workers lose no output when they are terminated", async () => {
    const code = `
import multiprocessing
def work(_):
    for n in range(1500): sys.stdout.write("x\\n")
with multiprocessing.get_context("fork").Pool(2) as pool: pool.map(work, range(4))`;
    assert.equal((await python(code)).stdout.length, 12_000);
  });

  test("ordinary output keeps its order with a child's, and outlives a crash", async () => {
    const code = 'print("a")\nos.system("echo b")\nsys.stdout.buffer.write(b"c\\n")\nprint("d", end="")\nos.abort()';
    has(await python(code), { signal: 'SIGABRT', stdout: 'a\nb\nc\nd' });
  });

  test('a wrong write is blamed on the line that made it', async () => {
    // Before 3.11, a frame cannot take itself out of a traceback.
    const { stderr } = await python('sys.stdout.buffer.write("text") if sys.version_info >= (3, 11) else b"" + "text"');
    assert.match(stderr, /^Traceback.*\n {2}File "\/tmp\/main.py", line 2,[^/]*\nTypeError/);
  });

  test('Node loses nothing at process.exit', async () => {
    const code = 'console.log("x".repeat(700000)); console.error("y".repeat(700000)); process.exit(0)';
    const { stdout, stderr } = await run('node', code);
    assert.deepEqual([stdout.length, stderr.length], [700_001, 700_001]);
    assert.equal((await out('sh', `${process.execPath} -e '${code}' 2>/dev/null`)).length, 700_001);
  });

  test("a Python exception's last line is the error", async () => {
    for (const [code, error] of [
      ['1 / 0', 'ZeroDivisionError: division by zero'],
      ['try: {}["a"]\nexcept KeyError: raise ValueError("no")', 'ValueError: no'],
      ['raise ValueError("a\\nb")', 'ValueError: a b'],
      ['x = = 1', 'SyntaxError: invalid syntax'],
      ['print("warning", file=sys.stderr); sys.exit(1)', 'Exited with code 1'],
      ['sys.exit(3)', 'Exited with code 3'],
    ]) {
      has(await python(code), { status: 'error', error });
    }
  });
});
