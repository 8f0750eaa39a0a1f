// An interpreter that was started ahead of its run must pass for a new one.
import assert from 'node:assert/strict';
import { mkdirSync, writeFileSync } from 'node:fs';
import { after, before, test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { Sandbox } from 'glovebox';
import { has, openFor, python, runnersOf, scratchFolder } from './support/jail.js';

const sandboxes = [
  { python3: python },
  { python3: { ...python, warm: false }, node: { warm: false } },
  { python3: { preload: ['numpy'] } },
  { python3: { preload: ['no_such_module'] } },
].map((languages) => new Sandbox({ backend: 'bwrap', languages }));
after(() => Promise.all(sandboxes.map((sandbox) => sandbox.close())));
const [warm, cold, numpy, broken] = sandboxes.map(runnersOf);

// The first Node of a sandbox is always started cold.
before(() => warm.run('node', ''));

const PYTHON = [
  [
    'names',
    'import sys\nprint(sorted(globals()), __name__, __file__, __spec__, type(__loader__), sys.argv, sys.path, sys.flags)',
  ],
  [
    'streams',
    'import sys\nfor s in sys.stdin, sys.stdout, sys.stderr: print(s, s.errors, s.seekable(), s.write_through)\nprint(input())',
  ],
  ['the command line', 'import sys; print(getattr(sys, "orig_argv", None))'],
  ['a traceback', 'def f():\n    raise ValueError("no")\nf()'],
  ['a syntax error', 'print(1)\nx = = 2'],
  ['the stack', 'import traceback, warnings\ntraceback.print_stack()\nwarnings.warn("w", stacklevel=2)'],
  ['recursion', 'def f(n):\n    try: return f(n + 1)\n    except RecursionError: return n\nprint(f(0))'],
  ['sys.exit with a number', 'import sys; sys.exit(3)'],
  ['sys.exit in a function', 'import sys\ndef main(): sys.exit(7)\nmain()'],
  ['sys.exit with no error', 'import sys; print(1); sys.exit()'],
  ['sys.exit with no file name', 'del __file__; raise SystemExit(5)'],
  ['sys.exit in a hook', 'import sys\nsys.excepthook = lambda *_: sys.exit(6)\n1 / 0'],
  ['a stdout that cannot be flushed', 'import sys\nsys.stdout = open("/dev/full", "w")\nprint(1)'],
  [
    'a failing unittest',
    'import unittest\nclass T(unittest.TestCase):\n    def test(self): self.fail()\nunittest.main(argv=["t"], testRunner=unittest.TextTestRunner(open("/dev/null", "w")))',
  ],
  ['sys.exit with a message', 'raise SystemExit("why")'],
  ['sys.exit with no globals', 'globals().clear(); raise SystemExit(4)'],
  ['atexit', 'import atexit\natexit.register(print, "last")\natexit.register(print, "first")'],
  [
    'threads',
    'import threading, time\nthreading.Timer(0.05, print, ["late"]).start()\nthreading.Thread(target=time.sleep, args=[60], daemon=True).start()',
  ],
  ['finalizers', 'word = "bye"\nclass A:\n    def __del__(self): print(word)\na = A()'],
  ['a file left open', 'def f(): pass\nout = open("out", "w")\nout.write("kept")'],
  [
    'a file left open behind a cache',
    'import typing\nclass A:\n    def f(self): pass\ntyping.List[A]\nout = open("out", "w")\nout.write("kept")',
  ],
  ['a file left open in a library', 'import json\njson.out = open("out", "w")\njson.out.write("kept")'],
  ['a replaced stdout', 'import sys\nsys.stdout = open(1, "w", closefd=False)\nprint("buffered")'],
  ["C's own buffers", 'import ctypes; ctypes.CDLL(None).puts(b"from C")'],
  [
    'signals',
    'import os, signal\nprint([signal.getsignal(n) for n in range(1, 32)], signal.pthread_sigmask(0, []))\nos.kill(os.getpid(), 2)',
  ],
  ['pickle', 'import pickle\nclass A: pass\nprint(type(pickle.loads(pickle.dumps(A()))))'],
  [
    'unittest',
    'import unittest\nclass T(unittest.TestCase):\n    def test(self): print("ran")\nunittest.main(argv=["t"], testRunner=unittest.TextTestRunner(open("/dev/null", "w")))',
  ],
  ['an interrupt that is raised', 'print(1); raise KeyboardInterrupt'],
  ['the environment', 'import os, sys; print(sorted(os.environ.items()), sys.path_hooks[0])'],
  [
    'a subinterpreter',
    'import sys\nif sys.version_info >= (3, 14):\n    from concurrent import interpreters\n    interpreters.create().exec("import sys; print(sys.path, flush=True)")\nprint("done")',
  ],
  ['the stack limit', 'import resource; print(resource.getrlimit(resource.RLIMIT_STACK))', { stackLimit: 20 }],
  ...['fork', 'spawn', 'forkserver'].map((method) => [
    `multiprocessing by ${method}`,
    `import multiprocessing\ndef f(n): return n * n\nif __name__ == "__main__":\n    with multiprocessing.get_context("${method}").Pool(2) as pool: print(pool.map(f, range(4)))`,
  ]),
  ['a file that hides a module', 'import random; print(random.mine)', { files: { 'random.py': 'mine = 1' } }],
  ['a start-up variable', 'print(hash("a"))', { env: { PYTHONHASHSEED: '5' } }],
];

const NODE = [
  [
    'names',
    'console.log(process.argv, process.execArgv, require.main === module, Object.keys(require.cache), process.cwd())',
  ],
  ['stdin', 'process.stdin.on("data", (data) => console.log(`${data}`))'],
  ['an exit code', 'process.on("exit", (code) => console.log(code)); process.exitCode = 5'],
  [
    'a forked child',
    'if (process.send) process.send("hi", () => process.disconnect()); else require("child_process").fork(__filename).on("message", console.log)',
  ],
  [
    'a worker thread',
    'const t = require("worker_threads"); t.isMainThread ? new t.Worker(__filename) : console.log(process.execArgv)',
  ],
  [
    'module hooks, which run on a thread',
    'require("module").register("data:text/javascript,"); import("os").then(() => console.log("loaded"))',
  ],
  ['a package.json', 'console.log(typeof require)', { files: { 'package.json': '{ "type": "module" }' } }],
  ['a file beside it', 'console.log(require("./a"))', { files: { 'a.js': 'module.exports = 1' } }],
  [
    'a start-up variable',
    'console.log(globalThis.a)',
    { env: { NODE_OPTIONS: '-r /tmp/a.js' }, files: { 'a.js': 'a = 1' } },
  ],
];

for (const [lang, cases] of [
  ['python3', PYTHON],
  ['node', NODE],
]) {
  for (const [what, code, options] of cases) {
    test(`a warm ${lang} is like a new one: ${what}`, async () => {
      const both = [warm, cold].map(({ run }) =>
        run(lang, code, { stdin: 'in\n', args: ['-a'], collect: ['out'], ...options }),
      );
      const [actual, expected] = (await Promise.all(both)).map(({ durationMs, cpuMs, memoryBytes, ...rest }) => rest);
      assert.deepEqual(actual, expected);
      assert.ok(expected.stdout || expected.stderr || expected.exitCode || expected.files.out.length > 0);
    });
  }
}

test('the interpreters compared above were warm', async () => {
  const loaded = 'import sys; print("fractions" in sys.modules)';
  const node = 'console.log(require("fs").readFileSync("/proc/self/cmdline", "utf8").includes("--require"))';
  assert.deepEqual([await warm.out('python3', loaded), await cold.out('python3', loaded)], ['True\n', 'False\n']);
  assert.deepEqual([await warm.out('node', node), await cold.out('node', node)], ['true\n', 'false\n']);
});

test('each run has its own random numbers, and no state of an earlier one', async () => {
  const code = `
import json, random, sys
print(hasattr(json, "left"), "numpy" in sys.modules, random.random(), sys.modules["numpy"].random.rand())
json.left = 1`;
  const seen = [];
  for (let i = 0; i < 5; i++) seen.push((await numpy.out('python3', code)).trim().split(' '));
  assert.ok(seen.every(([left, preloaded]) => left === 'False' && preloaded === 'True'));
  assert.equal(new Set(seen.flatMap((words) => words.slice(2))).size, 10);
});

test("a preloaded library's threads start again", async () => {
  assert.equal(await numpy.out('python3', 'import numpy; a = numpy.ones((500, 500)); print((a @ a)[0, 0])'), '500.0\n');
});

test('a preload may write its cache, which no run sees', async (t) => {
  const { run } = openFor(t, { languages: { python3: { preload: ['matplotlib.pyplot'] } } });
  const code = `
import os, sys
print("matplotlib.pyplot" in sys.modules, os.listdir(os.environ["HOME"]))
import matplotlib.pyplot as plot
plot.plot([1, 2])
plot.savefig("a.png")`;
  const result = await run('python3', code, { collect: ['a.png'] });
  has(result, { status: 'ok', stdout: 'True []\n', stderr: '' });
  assert.ok(result.files['a.png'].length > 1000);
});

test('an interpreter whose warm start would give a wrong answer is started cold', async (t) => {
  // These stand for new versions, which end in another way only when they have been started ahead.
  const host = scratchFolder(t);
  const [site] = (await cold.out('python3', 'import site; print(site.getusersitepackages())')).split('\n');
  const breaksPython =
    'import atexit, os, sys\nif "glovebox_launcher.server" in sys.modules: atexit.register(os._exit, 0)';
  const breaksNode = 'if (process.execArgv.includes("--require")) process.on("exit", () => process.reallyExit(0))';
  const userSite = site.replace('/home/sandbox/.local', host);
  mkdirSync(userSite, { recursive: true });
  writeFileSync(`${userSite}/usercustomize.py`, breaksPython);
  writeFileSync(`${host}/breaks.cjs`, breaksNode);
  const { run } = openFor(t, {
    fs: { roBind: [{ host, guest: '/new' }] },
    languages: {
      python3: { ...python, env: { PYTHONUSERBASE: '/new' } },
      node: { env: { NODE_OPTIONS: '-r /new/breaks.cjs' } },
    },
  });
  for (let i = 0; i < 3; i++) {
    has(await run('python3', 'import sys; print("usercustomize" in sys.modules); sys.exit(4)'), {
      exitCode: 4,
      stdout: 'True\n',
    });
    has(await run('node', 'process.exitCode = 4'), { exitCode: 4 });
  }
});

test('a preload that cannot be imported is named', async () => {
  await assert.rejects(broken.run('python3', ''), { field: 'languages.python3.preload', message: /no_such_module/ });
});

test("a fork's memory holds nothing of an earlier run", async () => {
  const mark = 'zq7-earlier-run';
  const data = { stdin: mark, args: [mark], env: { MARK: mark }, files: { [mark]: mark }, collect: [mark] };
  for (let i = 0; i < 3; i++) await warm.out('python3', `print("${mark}")`, data);
  // The search is for a pattern, so that it does not find itself. It does find a mark that it is given.
  const search = `
import re
memory, found = open("/proc/self/mem", "rb", 0), False
for line in open("/proc/self/maps").readlines():
    if " rw" in line:
        start, end = (int(address, 16) for address in line.split()[0].split("-"))
        memory.seek(start)
        found |= bool(re.search(rb"zq[7]-earlier-ru[n]", memory.read(end - start)))
print(found)`;
  assert.equal(await warm.out('python3', search), 'False\n');
  assert.equal(await warm.out('python3', search, { args: [mark] }), 'True\n');
});

test("Node's clocks do not count the time before its run", async () => {
  for (const clock of ['process.uptime() * 1000', 'performance.now()']) {
    const code = `console.log(Date.now() - ${clock})`;
    // These would leave Nodes started ahead, waiting for the next run.
    for (let n = 0; n < 3; n++) await warm.run('node', code);
    await sleep(300);
    const asked = Date.now();
    assert.ok(Number((await warm.run('node', code)).stdout) > asked - 50, clock);
  }
});

test("a warm Python's code is not left writable", async () => {
  const { stdout } = await warm.run('python3', 'print(open("/proc/self/maps").read())');
  assert.match(stdout, /r-xp .*libc/);
  assert.doesNotMatch(stdout, /rwxp .*(libc|python)/);
});
