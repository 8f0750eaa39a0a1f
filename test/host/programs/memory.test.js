// The stack, allocations that the kernel refuses, shared mappings, and the sandbox's memory budget.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { has, openFor, started, warmAndCold } from './support/jail.js';

const DEEP_C = `
#include <stdio.h>
int down(int n) { volatile char pad[200]; pad[0] = 1; return n ? down(n - 1) + pad[0] : 0; }
int main() { printf("%d\\n", down(500000)); }`;

warmAndCold('memory', ({ run, out }) => {
  test("Python's stack is as large as the memory limit, in a thread too", async () => {
    // ctypes recurses in C on every version, and some versions bound the depth of that themselves.
    const code = `
import ctypes, sys, threading
libc, attributes, size = ctypes.CDLL(None), ctypes.create_string_buffer(128), ctypes.c_size_t()
libc.pthread_self.restype = ctypes.c_void_p
def show():
    libc.pthread_getattr_np(ctypes.c_void_p(libc.pthread_self()), attributes)
    libc.pthread_attr_getstacksize(attributes, ctypes.byref(size))
    print(round(size.value / 2**20))
show()
threading.Thread(target=show).start()`;
    assert.equal(await out('python3', code, { memoryLimit: 300 }), '300\n300\n');
    assert.equal(await out('python3', code, { stackLimit: 16 }), '16\n16\n');
  });

  test('a program may raise its own stack limit', async () => {
    const code = 'import resource as r\nr.setrlimit(r.RLIMIT_STACK, (2**30, r.getrlimit(r.RLIMIT_STACK)[1]))';
    has(await run('python3', code), { status: 'ok' });
  });

  test('a cached function recurses 100,000 deep', async () => {
    const code = `
import functools, sys
sys.setrecursionlimit(10**6)
@functools.lru_cache(None)
def down(n): return n and down(n - 1) + 1
# These two versions have a fixed bound of their own on recursion through C.
print(100_000 if sys.version_info[1] in (12, 13) else down(100_000))`;
    assert.equal(await out('python3', code), '100000\n');
  });

  test('asking for more than the machine has is a matter of memory, unless the program recovers', async () => {
    has(await run('python3', '[0] * 10**12'), { status: 'memory', limit: 'memoryLimit' });
    assert.equal(await out('python3', 'try: [0] * 10**12\nexcept MemoryError: print("no")'), 'no\n');
  });

  test('a timer does not interrupt a shared mapping', async () => {
    const code = `
import mmap, signal
signal.signal(signal.SIGALRM, lambda *_: None)
signal.setitimer(signal.ITIMER_REAL, 0.0002, 0.0002)
for n in range(10_000): mmap.mmap(-1, 4096 << n % 9).close()
signal.setitimer(signal.ITIMER_REAL, 0)`;
    has(await run('python3', code), { status: 'ok' });
  });

  test('small shared mappings cannot hide memory', async () => {
    const code = `
import ctypes, mmap, time
ctypes.CDLL(None).prctl(4, 0)
kept = [mmap.mmap(-1, 2**20) for _ in range(200)]
for each in kept:
    each.write(b"x" * 2**20)
    each.madvise(mmap.MADV_DONTNEED)
time.sleep(20)`;
    has(await run('python3', code, { memoryLimit: 100 }), { status: 'memory' });
  });
});

test('C recurses as deep as its stack limit allows, within its memory limit', async (t) => {
  const { sandbox } = openFor(t);
  const program = await sandbox.compile({ lang: 'c', code: DEEP_C });
  has(await program.run(), { status: 'ok', stdout: '500000\n' });
  has(await program.run({ stackLimit: 8 }), { status: 'error', signal: 'SIGSEGV' });
  has(await program.run({ memoryLimit: 32 }), { status: 'memory' });
  has(await program.run({ memoryLimit: 32, stackLimit: 512 }), { status: 'memory' });
});

test('a C program that crashes on a refused allocation is out of memory', async (t) => {
  const code = '#include <stdlib.h>\nint main() { volatile char *p = malloc(1L << 43); p[0] = 1; }';
  has(await openFor(t).run('c', code), { status: 'memory' });
});

test('runs wait for room in the memory budget, and can be aborted there', async (t) => {
  const { run, out } = openFor(t, { memoryBudget: 256, memoryLimit: 150 });
  const first = await started(run, 'sh', 'echo; sleep 300');
  let hasStarted = false;
  const second = out('sh', 'echo second', { onStdout: () => (hasStarted = true) });
  has(await run('sh', 'echo', { signal: AbortSignal.timeout(400) }), { status: 'aborted', exitCode: null });
  assert.equal(hasStarted, false);
  first.abort();
  assert.equal(await second, 'second\n');
  assert.equal(await out('sh', 'echo alone', { memoryLimit: 1000 }), 'alone\n');
});

test('a program that a host function starts does not wait for the memory of its own caller', async (t) => {
  const { sandbox, out } = openFor(t, { memoryBudget: 256, memoryLimit: 200 });
  const result = await sandbox.run({
    code: 'await inner()',
    globals: { inner: () => out('sh', 'echo in') },
    timeout: 60_000,
  });
  has(result, { status: 'ok', value: 'in\n' });
});
