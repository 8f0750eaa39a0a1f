import assert from 'node:assert/strict';
import { test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { currentRun } from 'glovebox';
import { descendants, eventually, has, markedSeconds, processesWith } from '../support/jail.js';
import { abortedAtOutput, nameOf, sessionsOf, ticksOfDescendants } from './support.js';

const { open } = sessionsOf();
const GONE = /variables are gone/;

test('a timeout, an abort or the output limit interrupts the cell and keeps the state', async (t) => {
  let signal;
  const hang = () => {
    signal = currentRun().signal;
    return new Promise(() => {});
  };
  const { run, ok, value } = await open(t, { globals: { hang } });
  await ok('import asyncio, time\nkept = 0');
  const timedOut = { status: 'timeout', error: 'Timed out', limit: 'timeout' };
  const cases = [
    ['while True: pass', { timeout: 200, cpuTimeout: 5000 }, timedOut],
    ['while True: pass', { cpuTimeout: 100 }, { ...timedOut, limit: 'cpuTimeout' }],
    ['time.sleep(60)', { timeout: 200 }, timedOut],
    ['await asyncio.sleep(60)', { timeout: 200 }, timedOut],
    ['hang()', { timeout: 200 }, timedOut],
    ['!sleep 60', { timeout: 500 }, timedOut],
    ['try: time.sleep(60)\nexcept KeyboardInterrupt: pass\n1', { timeout: 200 }, { ...timedOut, value: undefined }],
    ['print(1); time.sleep(60)', abortedAtOutput(), { status: 'aborted', stdout: '1\n' }],
    [
      'while True: print("x" * 99)',
      { outputLimit: 1000 },
      { status: 'output', stdout: `${'x'.repeat(99)}\n`.repeat(10) },
    ],
  ];
  for (const [index, [code, options, expected]] of cases.entries()) {
    has(await run(`kept += 1\n${code}`, options), { ...expected, stateLost: false });
    has(await run('kept'), { value: index + 1, stdout: '', stderr: '' });
  }
  assert.equal(signal.aborted, true);
  assert.equal(await value('await asyncio.sleep(0, len(asyncio.all_tasks()))'), 1);
  assert.match((await run('\ntime.sleep(60)', { timeout: 200 })).exception.stack, /line 2.*KeyboardInterrupt$/s);
});

test('an interrupt never tears a message or reaches the next cell', async (t) => {
  const { run, ok, value } = await open(t, { globals: { echo: (each) => each } });
  await ok('kept = 1');
  for (let round = 0; round < 40; round++) {
    const code = round % 2 ? 'while True: echo("x" * 200_000)' : `for _ in range(${round * 3000}): pass`;
    has(await run(code, { timeout: 1 + (round % 7) }), { stateLost: false });
    assert.equal(await value('echo(kept)'), 1);
  }
});

test('an interpreter that will not stop is killed, the result says so, and the files stay', async (t) => {
  const { run, ok, value } = await open(t, { globals: { echo: (each) => each } });
  for (const [code, options, expected] of [
    ['import signal; signal.signal(2, signal.SIG_IGN)\nwhile True: pass', { timeout: 100 }, { status: 'timeout' }],
    ['import os; os.kill(os.getpid(), 19)', { timeout: 100 }, { status: 'timeout' }],
    ['import os; os._exit(0)', {}, { status: 'error', exitCode: 0 }],
    ['import ctypes; ctypes.string_at(0)', {}, { status: 'error', signal: 'SIGSEGV' }],
  ]) {
    await ok('kept = 1; open("kept.txt", "w").write("kept")');
    const result = await run(code, options);
    has(result, { ...expected, stateLost: true });
    assert.match(result.error, GONE);
    has(await run('kept'), { error: "NameError: name 'kept' is not defined", stateLost: false });
    assert.equal(await value('echo(open("kept.txt").read())'), 'kept');
  }
});

test('another run that ends the interpreter says so', async (t) => {
  const { run, value } = await open(t);
  const pid = await value('import os; os.getpid()');
  const result = await run(`kill -9 ${pid}; sleep 0.2`, { lang: 'sh' });
  has(result, { status: 'ok', stateLost: true });
  assert.match(result.stderr, GONE);
  has(await run('1'), { value: 1, stateLost: false });
});

test('memoryLimit is for the whole session', async (t) => {
  const { run, ok, value } = await open(t, { memoryLimit: 128 });
  const hold = (name) => `${name} = bytearray(b"x") * (70 << 20)`;
  assert.ok((await ok(hold('a'))).memoryBytes > 70 << 20);
  const beside = await run(`python3 -c '${hold('b')}; import time; time.sleep(5)'`, { lang: 'sh' });
  has(beside, { status: 'memory', stateLost: false });
  assert.equal(await value('len(a)'), 70 << 20);
  has(await run(hold('b')), { status: 'memory', limit: 'memoryLimit', stateLost: true });
  assert.ok((await ok('1')).memoryBytes < 50 << 20);
});

test("a run's CPU time is its own", async (t) => {
  const { ok } = await open(t);
  const spin = 'import time\nend = time.process_time() + 0.2\nwhile time.process_time() < end: pass';
  for (const options of [{}, {}, { lang: 'sh', stdin: spin }]) {
    const { cpuMs } = await ok(options.lang ? 'python3 -' : spin, { cpuTimeout: 390, ...options });
    assert.ok(cpuMs >= 195, `${cpuMs}`);
  }
  assert.ok((await ok('1')).cpuMs < 50);
});

test('between runs a session uses no CPU, whatever it has started', async (t) => {
  const { ok, value } = await open(t);
  await ok(`
import subprocess, threading, time
turns = 0
def spin():
    global turns
    while True: turns += 1
threading.Thread(target=spin, daemon=True).start()
child = subprocess.Popen(["sh", "-c", "while :; do :; done"], start_new_session=True)`);
  await sleep(200);
  const before = ticksOfDescendants();
  await sleep(700);
  assert.ok(ticksOfDescendants() - before <= 2);
  assert.deepEqual(await value('seen = turns; time.sleep(0.1); turns > seen, child.poll()'), [true, null]);
});

test('a guest that wakes itself between runs loses its interpreter, and the next result says so', async (t) => {
  const waker = `
import ctypes, signal, struct, threading
libc, timer = ctypes.CDLL("librt.so.1"), ctypes.c_void_p()
assert libc.timer_create(1, struct.pack("Qii48x", 0, signal.SIGCONT, 0), ctypes.byref(timer)) == 0
def arm(): libc.timer_settime(timer, 0, struct.pack("4q", 0, 0, 0, 150_000_000), None)
def spin():
    while True: arm()
arm()
threading.Thread(target=spin).start()
print("armed", flush=True)`;
  const inChild = `import subprocess, sys\nsubprocess.Popen([sys.executable, "-c", params], stdout=-1).stdout.readline()`;
  const named = (name) => descendants(process.pid).filter((pid) => nameOf(pid) === name);
  for (const code of [waker, inChild]) {
    const { run, ok } = await open(t);
    await ok('open("/proc/self/comm", "w").write("waker");');
    assert.equal(named('waker').length, 1);
    await ok(code, { params: waker });
    await eventually(() => named('waker').length === 0, 'the interpreter was killed');
    const next = await run('1');
    has(next, { status: 'ok', stateLost: true });
    assert.match(next.stderr, GONE);
  }
});

test('a host that stalls costs a cell neither its time nor its state', async (t) => {
  const { run } = await open(t);
  let stalls = 1;
  const onStdout = () => stalls-- > 0 && Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 2500);
  const result = await run('print(1)\nfor _ in range(40): display("x" * 100_000)', { timeout: 1000, onStdout });
  has(result, { status: 'ok', stateLost: false });
});

test('closing aborts the runs in hand, and leaves no process', async (t) => {
  const mark = markedSeconds();
  const { session, run, ok } = await open(t);
  await ok(`import subprocess; subprocess.Popen(["sleep", "${mark}"]);`);
  const runs = [run('import time; time.sleep(60)'), run('1')];
  await eventually(() => processesWith(mark).length === 1, 'the child started');
  await session.close();
  for (const result of await Promise.all(runs)) has(result, { status: 'aborted' });
  assert.deepEqual(processesWith(mark), []);
});

test('closing the sandbox closes its sessions', async (t) => {
  const own = sessionsOf();
  const { run } = await own.open(t);
  const waiting = run('import time; time.sleep(60)');
  await own.sandbox.close();
  has(await waiting, { status: 'aborted' });
  await assert.rejects(run('1'), { code: 'GLOVEBOX_CLOSED' });
});

test('a run that is aborted while it waits for its turn ends at once, and runs nothing', async (t) => {
  let release;
  const held = new Promise((resolve) => {
    release = resolve;
  });
  const { run, value } = await open(t, { globals: { hold: () => held } });
  const first = run('hold()');
  const controller = new AbortController();
  const second = run('ran = 1', { signal: controller.signal });
  const third = value('"ran" in globals()');
  controller.abort();
  has(await second, { status: 'aborted' });
  release(1);
  has(await first, { value: 1 });
  assert.equal(await third, false);
});

test("a listener's error rejects the run, and the state stays", async (t) => {
  const { run, value } = await open(t);
  const onStdout = () => {
    throw new RangeError('mine');
  };
  await assert.rejects(run('kept = 1; print(1); import time; time.sleep(60)', { onStdout }), RangeError);
  assert.equal(await value('kept'), 1);
});

test('a jail that is killed from outside says that everything is gone', async (t) => {
  const { files, run, ok } = await open(t);
  await ok('open("/proc/self/comm", "w").write("in-lost-jail");');
  const interpreter = descendants(process.pid).find((pid) => nameOf(pid) === 'in-lost-jail');
  const supervisor = descendants(process.pid).find((pid) => descendants(pid, 1).includes(interpreter));
  const onStdout = () => process.kill(supervisor, 'SIGKILL');
  for (const result of [await run('print(end="."); import time; time.sleep(60)', { onStdout }), await run('1')]) {
    has(result, { status: 'crashed', stateLost: true });
    assert.match(result.error, /variables and files are gone/);
  }
  await assert.rejects(files.list(), { code: 'GLOVEBOX_SESSION_LOST' });
});

test('sessions count toward memoryBudget, and none is closed to make room', async (t) => {
  const { sandbox, open: openSmall } = sessionsOf({ memoryBudget: 128 });
  const first = await openSmall(t);
  await first.files.write('held', new Uint8Array(70 << 20));
  const second = await openSmall(t);
  await second.ok('held = bytearray(b"x") * (70 << 20)');
  await assert.rejects(sandbox.session({ lang: 'python3' }), { code: 'GLOVEBOX_BUSY' });
  // There is no room for either run, so they go past the budget one at a time.
  const span = 'import time\nstart = time.time(); time.sleep(0.2); start, time.time()';
  const [earlier, later] = (await Promise.all([first.value(span), second.value(span)])).sort(([a], [b]) => a - b);
  assert.ok(earlier[1] <= later[0]);
  await first.session.close();
  assert.equal(await (await openSmall(t)).value('1'), 1);
  assert.equal(await second.value('len(held)'), 70 << 20);
});
