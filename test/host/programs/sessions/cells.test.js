import assert from 'node:assert/strict';
import { test } from 'node:test';
import { gunzipSync } from 'node:zlib';
import { has } from '../support/jail.js';
import { sessionsOf } from './support.js';

const { sandbox, open } = sessionsOf();

test('names persist, and the last expression is the value', async (t) => {
  const { run, value } = await open(t);
  has(await run('x = 7 // 2'), { status: 'ok', value: undefined, displays: [], exitCode: 0, stateLost: false });
  has(await run('print("hi")\nx * 2'), { value: 6, stdout: 'hi\n', displays: [{ 'text/plain': '6' }] });
  assert.equal(await value('_ + 1'), 7);
  has(await run('None'), { value: null, displays: [] });
  has(await run('x;  # silenced'), { value: undefined, displays: [] });
  has(await run('object'), { status: 'ok', value: undefined, displays: [{ 'text/plain': "<class 'object'>" }] });
  has(await run(''), { status: 'ok' });
  assert.equal(await value('\ufeffif x:\r\n    y = "é"\r\ny\r\n'), 'é');
  assert.equal(await value('\n    # indented\n    if x:\n        y = 2\n    y\n  '), 2);
  await run('from __future__ import annotations');
  assert.deepEqual(await value('def f(a: Later): pass\nf.__annotations__'), { a: 'Later' });
  assert.equal(await value('__name__', { lang: 'Python' }), '__main__');
});

test('sessions share no name and no file', async (t) => {
  const [one, other] = await Promise.all([open(t), open(t)]);
  await one.ok('secret = 1; open("secret.txt", "w").close()');
  has(await other.run('secret'), { error: "NameError: name 'secret' is not defined" });
  assert.deepEqual(await other.files.list(), []);
  const [a, b] = await Promise.all([one, other].map(({ value }) => value('import random; random.random()')));
  assert.notEqual(a, b);
});

test('runs take turns, in the order of the calls', async (t) => {
  const { run } = await open(t);
  const codes = ['import time; time.sleep(0.05); seen = []', ...[1, 2, 3].map((n) => `seen.append(${n}); seen`)];
  const results = await Promise.all(codes.map((code) => run(code)));
  assert.deepEqual(results.at(-1).value, [1, 2, 3]);
});

test("a traceback has the cells' own lines, and none of ours", async (t) => {
  const { run, ok, value } = await open(t);
  await ok('def half(n):\n    return n / 0');
  const result = await run('a = 1\nhalf(a)');
  has(result, { status: 'error', exitCode: 1, stateLost: false, stderr: `${result.exception.stack}\n` });
  assert.match(result.error, /^ZeroDivisionError: /);
  assert.equal(result.exception.name, 'ZeroDivisionError');
  assert.deepEqual(result.exception.stack.match(/File .*\n.*/g), [
    'File "<cell 2>", line 2, in <module>\n    half(a)',
    'File "<cell 1>", line 2, in half\n    return n / 0',
  ]);
  assert.equal(await value('a'), 1);

  for (const code of [
    'import asyncio\nawait asyncio.sleep(0)\nraise KeyError(1)',
    'try:\n    1 / 0\nexcept Exception as error:\n    raise ValueError("v") from error',
    '%nonsense',
    'import no_such_module',
  ]) {
    const files = (await run(code, { filename: 'step.py' })).exception.stack.match(/File "[^"]*"/g);
    assert.deepEqual([...new Set(files)], ['File "step.py"'], code);
  }
});

test('a cell with a syntax error does nothing', async (t) => {
  const { run, value } = await open(t);
  const { exception } = await run('done = 1\nprint("a" "b"');
  assert.equal(exception.name, 'SyntaxError');
  assert.match(exception.stack, /^ {2}File "<cell 1>", line 2\n {4}print\("a" "b"/);
  assert.equal((await run('done = 1\n(yield)')).exception.name, 'SyntaxError');
  assert.equal(await value('"done" in globals()'), false);
});

test('top-level await works, on one loop for the session', async (t) => {
  const { ok, value } = await open(t);
  await ok('import asyncio\nasync def later(n):\n    await asyncio.sleep(0.01)\n    return n');
  await ok('task = asyncio.ensure_future(later(1))\nawait asyncio.sleep(0)');
  assert.deepEqual(await value('await asyncio.gather(task, later(2))'), [1, 2]);
  assert.equal(await value('asyncio.run(later(3))'), 3);
  assert.equal(await value('await later(4)'), 4);
});

test('a line that starts with ! runs in the shell, and only where it starts a statement', async (t) => {
  const { ok, value } = await open(t);
  const out = async (code) => (await ok(code)).stdout;
  assert.equal(await out('print("a", end="")\n!echo b\nprint("c")\n!echo "it\'s" \\\n  d'), "ab\nc\nit's d\n");
  assert.equal(await out('for n in (1, 2):\n    !echo {n * 2} $n'), '2 1\n4 2\n');
  assert.equal(await out("!echo a b | awk '{print $2}'; echo $HOME"), 'b\n/home/sandbox\n');
  assert.deepEqual(await value('lines = !printf "a\\nb\\n"; exit 3\nlines, _exit_code'), [['a', 'b'], 3]);
  assert.deepEqual(await value('text = """\n!echo no\n%no"""\n!true\n(text, 7\n% 4, 1\n!= 2)'), [
    '\n!echo no\n%no',
    3,
    true,
  ]);
});

test('the common magics work, and another is named', async (t) => {
  const { run, ok, value } = await open(t);
  assert.equal(await value('%matplotlib inline\n%config InlineBackend.figure_format = "retina"\n1'), 1);
  await ok('%%writefile helper.py\nANSWER = 42\n');
  assert.equal(await value('import helper\nhelper.ANSWER'), 42);
  assert.equal((await ok('%%bash\nmkdir sub\necho made')).stdout, 'made\n');
  assert.equal(await value('%cd sub\n%env COLOUR=red\n%pwd'), '/tmp/sub');
  assert.equal((await ok('!echo $COLOUR')).stdout, 'red\n');
  for (const code of ['# note\n%%time\n6 * 7', '%time 6 * 7']) {
    const result = await ok(code);
    assert.equal(result.value, 42);
    assert.match(result.stdout, /Wall time/);
  }
  assert.match((await ok('%timeit helper.ANSWER')).stdout, /per loop/);
  assert.deepEqual(await value('t = %timeit -oq -n 10 -r2 {1: 2}\nt.loops, len(t.timings)'), [10, 2]);
  assert.match((await ok('%%timeit -n3 x = [1]\nx[0]')).stdout, /mean of 3 loops/);
  assert.equal((await ok('%%html\n<b>x</b>')).displays[0]['text/html'], '<b>x</b>');
  assert.match((await run('%debug')).error, /^UsageError: There is no magic %debug here. .* %run, .*%%capture/);
  assert.match((await run('%load_ext sql')).error, /^UsageError: sql is an extension of IPython/);
});

test('%run runs a script as __main__, and %who and %reset go by the names that cells made', async (t) => {
  const { ok, run, value } = await open(t, { params: 5, globals: { one: () => 1 } });
  const script = '%%writefile job.py\nimport sys\nanswer = 42\nprint(__name__, sys.argv[1:])';
  has(await ok(script), { stdout: 'Writing job.py\n' });
  has(await ok('%run job a "b c"\nanswer, sys.argv'), { stdout: "__main__ ['a', 'b c']\n", value: [42, ['']] });
  has(await ok('%who'), { stdout: 'answer\tsys\n' });
  assert.match((await ok('%whos int')).stdout, /^Variable .*\nanswer +int +42\n$/);
  await ok('%%writefile -a job.py\nsys.exit(3)');
  has(await run('%run job.py'), { exitCode: 3 });
  assert.deepEqual(await value('%reset -f\n"answer" in dir(), params, one()'), [false, 5, 1]);
});

test('%autoreload runs a changed module again, whoever changed it', async (t) => {
  const { files, ok, value } = await open(t);
  const module = (n) => `def f(): return ${n}\nclass C:\n    def m(self): return ${n}\n`;
  await files.write('lib.py', module(1));
  await ok('%load_ext autoreload\n%autoreload 2\nimport lib\nfrom lib import f\nc = lib.C()');
  await files.write('lib.py', module(2));
  assert.deepEqual(await value('lib.f(), f(), c.m()'), [2, 2, 2]);
  await ok('%%writefile lib.py\ndef f(:');
  assert.match((await ok(`%%writefile lib.py\n${module(3)}`)).stderr, /autoreload of lib failed.*SyntaxError/s);
  assert.equal(await value('%autoreload 0\nlib.f()'), 3);
  await files.write('lib.py', module(4));
  assert.equal(await value('lib.f()'), 3);
});

test("%%capture takes a cell's output, its commands' and its displays, and not its error", async (t) => {
  const { ok, run, value } = await open(t);
  const noisy = 'import sys\nprint("a")\n!echo b\nprint("c", file=sys.stderr)\ndisplay(7)';
  has(await ok(`%%capture out\n${noisy}`), { stdout: '', stderr: '', displays: [] });
  assert.deepEqual(await value('out.stdout, out.stderr'), ['a\nb\n', 'c\n']);
  has(await ok('out.show()'), { stdout: 'a\nb\n', stderr: 'c\n', displays: [{ 'text/plain': '7' }] });
  has(await ok(`%%capture --no-stderr\n${noisy}`), { stdout: '', stderr: 'c\n' });
  assert.match((await run('%%capture\n1 / 0')).stderr, /line 2.*ZeroDivisionError/s);
  has(await ok('print("heard")'), { stdout: 'heard\n' });
});

test('a question mark describes a name, and two show its source', async (t) => {
  const { ok, value } = await open(t);
  await ok('def area(r, pi=3):\n    "Of a circle."\n    return pi * r * r\nrows = [1, 2]');
  assert.match((await ok('area?')).stdout, /^Signature: area\(r, pi=3\)\nDocstring: Of a circle.\n/);
  assert.match((await ok('??area')).stdout, /Source:\ndef area.*return pi/s);
  assert.match((await ok('rows?\nrows.sort?')).stdout, /Length: +2\n.*Signature: rows.sort/s);
  has(await ok('missing?'), { stdout: 'Object `missing` not found.\n' });
  assert.equal(await value('"""\nwhy?\n"""'), '\nwhy?\n');
});

test('sys.exit ends the cell with its code, and keeps the state', async (t) => {
  const { run, value } = await open(t);
  has(await run('import sys; kept = 1; sys.exit()'), { status: 'ok', exitCode: 0 });
  has(await run('sys.exit(3)'), { status: 'error', exitCode: 3, stderr: '', stateLost: false });
  has(await run('sys.exit("no good")'), { status: 'error', exitCode: 1, stderr: 'no good\n' });
  has(await run('exit()'), { status: 'ok', stateLost: false });
  assert.equal(await value('kept'), 1);
  assert.equal(await value('input()', { stdin: 'still read\n' }), 'still read');
});

test("stdin, args and env are one run's", async (t) => {
  const { run, value } = await open(t, { env: { LASTING: 'yes' } });
  const look = 'import os, sys\nsys.argv[1:], os.environ.get("ONCE"), os.environ["LASTING"], sys.stdin.readline()';
  const given = { args: ['a b'], env: { ONCE: '1', LASTING: 'no' }, stdin: 'one\ntwo\n' };
  assert.deepEqual(await value(look, given), [['a b'], '1', 'no', 'one\n']);
  assert.deepEqual(await value(look), [[], null, 'yes', '']);
  assert.equal((await run('input()')).exception.name, 'EOFError');
  assert.equal(await value('len(sys.stdin.buffer.read())', { stdin: new Uint8Array(3e6) }), 3e6);
  assert.equal(await value('import os; os.fstat(0).st_size', { stdin: 'whole' }), 5);
});

test('output is live, and belongs to the cell that printed it', async (t) => {
  let seen;
  const printed = new Promise((resolve) => {
    seen = resolve;
  });
  const { run, ok } = await open(t, { globals: { wait: () => printed } });
  has(await run('print("first", end="")\nwait()', { onStdout: seen }), { value: 'first' });
  const many = await ok('for i in range(200000): print(i)\nprint("end", end="")');
  assert.ok(many.stdout.endsWith('\n199999\nend'));
  has(await run('import ctypes\nctypes.CDLL(None).printf(b"from C");'), { stdout: 'from C' });
  has(await run('1'), { stdout: '', stderr: '' });
  await ok('import sys\nwith sys.stdout, sys.stderr: pass');
  has(await run('print(1); print(2, file=sys.stderr)'), { stdout: '1\n', stderr: '2\n' });
});

test("a cell's functions and classes work in pickle, multiprocessing and a fork", async (t) => {
  const { ok, value } = await open(t);
  await ok('import multiprocessing, os, pickle\nclass Point: pass\ndef square(n): return n * n');
  assert.equal(await value('type(pickle.loads(pickle.dumps(Point()))) is Point'), true);
  await ok('pool = multiprocessing.get_context("fork").Pool(2)');
  assert.deepEqual(await value('pool.map(square, [1, 2, 3])'), [1, 4, 9]);
  assert.equal(await value('child = os.fork()\nif child: os.waitpid(child, 0)\nchild > 0'), true);
  assert.equal(await value('import inspect; inspect.getsource(square)'), 'def square(n): return n * n\n');
});

test('notebook: true runs one cell with no session', async () => {
  const result = await sandbox.run({
    lang: 'python',
    notebook: true,
    code: 'open("out.txt", "w").write(open("in.txt").read() + input())\ndisplay("shown")\n{"sum": add(params["a"], 2)}',
    params: { a: 40 },
    globals: { add: async (a, b) => a + b },
    files: { 'in.txt': 'in ' },
    stdin: 'put',
    collect: ['out.*'],
  });
  has(result, { status: 'ok', value: { sum: 42 }, hostCalls: 1 });
  assert.deepEqual(result.displays, [{ 'text/plain': "'shown'" }, { 'text/plain': "{'sum': 42}" }]);
  assert.equal(Buffer.from(result.files['out.txt']).toString(), 'in put');
  const once = (code, options) => sandbox.run({ lang: 'python3', notebook: true, code, ...options });
  has(await once('import os; os.listdir()'), { value: [] });
  has(await once('while True: pass', { timeout: 100 }), { status: 'timeout', error: 'Timed out' });
  has(await once('import os; os._exit(4)'), { status: 'error', exitCode: 4, error: 'Exited with code 4' });
  has(await once('1', { signal: AbortSignal.abort() }), { status: 'aborted' });
});

test('a cell with no session ends as a script does', async () => {
  const code = `import atexit, gzip, os, threading, time
from concurrent.futures import ThreadPoolExecutor
atexit.register(print, "exit")
pool = ThreadPoolExecutor()
pool.submit(int).result()
threading.Thread(target=lambda: (time.sleep(0.1), print("thread", add(1, 2)))).start()
text = open("out.txt", "w"); text.write("kept")
packed = gzip.open("out.gz", "wb"); packed.write(b"packed")
os.path.dirname(__file__) == os.getcwd()`;
  const once = (code, options) => sandbox.run({ lang: 'python3', notebook: true, code, ...options });
  const options = { globals: { add: (a, b) => a + b }, collect: ['out.*'] };
  const result = await once(code, options);
  has(result, { status: 'ok', value: true, stdout: 'thread 3\nexit\n', stderr: '' });
  assert.equal(Buffer.from(result.files['out.txt']).toString(), 'kept');
  assert.equal(gunzipSync(result.files['out.gz']).toString(), 'packed');
  has(await once(`${code}\nraise SystemExit(3)`, options), { exitCode: 3, stdout: 'thread 3\nexit\n' });
  const endless = 'import threading, time; threading.Thread(target=time.sleep, args=[60], daemon=DAEMON).start()';
  has(await once(endless.replace('DAEMON', 'True')), { status: 'ok' });
  has(await once(endless.replace('DAEMON', 'False'), { timeout: 300 }), { status: 'timeout' });
});

test('a mistake in the call is refused', async (t) => {
  const { session, run } = await open(t, { tenant: 'acme' });
  const refused = (promise, field, code = 'GLOVEBOX_INVALID_OPTION') => assert.rejects(promise, { code, field });
  const fixed = { tenant: 'other', memoryLimit: 64, diskLimit: 1, processLimit: 9, cwd: '/home', network: {} };
  for (const [name, value] of Object.entries(fixed)) await refused(run('1', { [name]: value }), name);
  await refused(run('1', { lang: 'javascript' }), 'lang');
  await refused(run('1', { lang: 'cobol' }), 'lang', 'GLOVEBOX_NO_LANGUAGE');
  await refused(run('true', { lang: 'sh', params: {} }), 'params');
  await refused(run('1', { params: { bad: Symbol('no') } }), 'params');
  await refused(sandbox.session({ lang: 'cobol' }), 'lang', 'GLOVEBOX_NO_LANGUAGE');
  await refused(sandbox.session({ lang: 'python3', code: '1' }), 'code');
  await refused(sandbox.run({ lang: 'sh', code: 'true', notebook: true }), 'notebook');
  await refused(sandbox.run({ lang: 'python3', code: '1', params: {} }), 'params');
  await session.close();
  await assert.rejects(run('1'), { code: 'GLOVEBOX_CLOSED' });
  await assert.rejects(session.files.list(), { code: 'GLOVEBOX_CLOSED' });
});
