import assert from 'node:assert/strict';
import { mkdtempSync, readdirSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { test } from 'node:test';
import { makeSandbox } from '../../support/sandbox.js';

const sandbox = makeSandbox();
const verdicts = ({ cases }) => cases.map(({ verdict }) => verdict);
const echoes = (count) => Array.from({ length: count }, (_, n) => ({ stdin: `${n}\n`, expected: `${n}\n` }));
const python = (code) => ({ lang: 'python3', code });

test('each case gets its own verdict, and the report that of the first to fail', async () => {
  const code = `#include <stdio.h>
    #include <stdlib.h>
    #include <string.h>
    int main() {
    #ifndef ONLINE_JUDGE
      freopen("input.txt", "r", stdin);
    #endif
      switch (getchar()) {
        case 'e': return 3;
        case 's': return *(volatile int *)0;
        case 't': for (;;);
        case 'm': for (int n = 0; n < 300; n++) { char *volatile p = malloc(1 << 20); memset(p, 1, 1 << 20); } break;
        case 'o': for (;;) puts("more");
        case 'd': for (int n = 0; n < 1e5; n++) fputs("debugging output\\n", stderr);
      }
      puts("yes ");
    }`;
  const cases = [...'awestmod'].map((stdin) => ({ name: stdin, stdin, expected: stdin === 'w' ? 'no' : 'yes' }));
  const seen = [];
  const onCase = ({ name }, index) => seen.push([index, name]);
  const report = await sandbox.judge({
    lang: 'c',
    code,
    cases,
    cpuTimeout: 1000,
    memoryLimit: 64,
    outputLimit: 1e5,
    onCase,
  });
  assert.deepEqual(verdicts(report), [
    'accepted',
    'wrong-answer',
    'runtime-error',
    'runtime-error',
    'time-limit',
    'memory-limit',
    'output-limit',
    'accepted',
  ]);
  assert.deepEqual([report.verdict, report.message], ['wrong-answer', 'At line 1, column 1: expected "no", got "yes"']);
  assert.deepEqual(seen, [...[...'awestmod'].entries()]);
  assert.equal(report.compile.status, 'ok');
  const [first, , exited, crashed, slow, , , debugging] = report.cases;
  assert.deepEqual(
    [first.stdout, first.truncated, exited.exitCode, crashed.signal, slow.limit],
    ['yes \n', false, 3, 'SIGSEGV', 'cpuTimeout'],
  );
  assert.equal(slow.message, 'Out of CPU time');
  assert.deepEqual([debugging.stderr.length, debugging.truncated], [65_536, true]);
});

test('a source that does not compile, or has a syntax error, runs no case', async () => {
  for (const [lang, code, message] of [
    ['c++', 'int main() { return 0 }', /expected/],
    ['python', 'print(1', /SyntaxError/],
    ['node', 'console.log(1', /SyntaxError/],
  ]) {
    const report = await sandbox.judge({ lang, code, cases: echoes(3), onCase: assert.fail });
    assert.deepEqual([report.verdict, report.cases, report.compile.success], ['compile-error', [], false]);
    assert.match(report.message, message);
  }
  assert.equal((await sandbox.judge({ ...python('eval("(")'), cases: echoes(1) })).verdict, 'runtime-error');
});

test('stopOnFailure ends the report with the first case that fails, not the first to finish', async () => {
  const code = 'read n; case $n in 1) sleep 0.5; echo x;; 2) echo x;; 0) echo 0;; *) sleep 100;; esac';
  const report = await sandbox.judge({ lang: 'sh', code, cases: echoes(50), stopOnFailure: true, timeout: 200_000 });
  assert.deepEqual(verdicts(report), ['accepted', 'wrong-answer']);
});

test('a solution finds no answer, no checker and nothing of another case, even where its cwd is a shared mount', async (t) => {
  const host = mkdtempSync(join(tmpdir(), 'glovebox-judge-'));
  t.after(() => rmSync(host, { recursive: true }));
  const mounted = makeSandbox({ fs: { rwBind: [{ host, guest: '/out' }] }, cwd: '/out' }, t);
  const code = `echo "LEFT""OVER" > /tmp/mark-$(cat); sleep 0.1
    grep -rlsE 'SEC''RET|LEFT''OVER' /tmp /home /dev/shm /out /proc/*/cmdline /proc/*/environ | grep -v ^/proc/.*/cmdline; exit 0`;
  const checker = { lang: 'sh', code: 'test "$(cat $2)" = /tmp/mark-$(cat $1) && grep -q SECRET $3 || exit 1' };
  const cases = echoes(6).map(({ stdin }) => ({ stdin, expected: 'SECRET' }));
  const report = await mounted.judge({ lang: 'sh', code, cases, checker, concurrency: 3 });
  assert.equal(report.verdict, 'accepted', JSON.stringify(report.cases[0]));
  assert.deepEqual(readdirSync(host), []);
});

test("a checker's exit code decides, and a checker that fails is not the author's fault", async () => {
  const checker = {
    lang: 'c',
    files: { 'codes.h': '#define CRASH 99' },
    cpuTimeout: 300,
    code: `#include <stdio.h>
      #include <stdlib.h>
      #include "codes.h"
      int number(char *path) { int n = -1; fscanf(fopen(path, "r"), "%d", &n); return n; }
      int main(int count, char **paths) {
        int n = number(paths[1]);
        fprintf(stderr, "saw %d %d %d\\n", n, number(paths[2]), number(paths[3]));
        if (n == CRASH) abort();
        while (n == 98);
        return n;
      }`,
  };
  const cases = [0, 1, 2, 3, 98, 99].map((n) => ({ stdin: `${n}`, expected: '7' }));
  const report = await sandbox.judge({ lang: 'sh', code: 'echo 5', cases, checker });
  assert.deepEqual(verdicts(report), [
    'accepted',
    'wrong-answer',
    'wrong-answer',
    'judge-error',
    'judge-error',
    'judge-error',
  ]);
  assert.equal(report.message, 'saw 1 5 7');

  for (const broken of [{ lang: 'c', code: 'int main(' }, python('def')]) {
    const { verdict, message } = await sandbox.judge({ lang: 'sh', code: 'cat', cases: echoes(1), checker: broken });
    assert.equal(verdict, 'judge-error');
    assert.match(message, /^The checker was not built/);
  }
});

test("a checker's own mistake is told from its failure to read a bad output", async () => {
  for (const [checker, verdict] of [
    [python('import nope'), 'judge-error'],
    [python('nope()'), 'judge-error'],
    [{ lang: 'node', code: 'require("nope")' }, 'judge-error'],
    [{ lang: 'node', code: 'nope()' }, 'judge-error'],
    [python('import sys; int(open(sys.argv[2]).read())'), 'wrong-answer'],
    [python('import sys; sys.exit(open(sys.argv[2]).read())'), 'wrong-answer'],
  ]) {
    assert.equal(
      (await sandbox.judge({ lang: 'sh', code: 'echo NameError', cases: [{}], checker })).verdict,
      verdict,
      checker.code,
    );
  }
});

test('the default outputLimit fits the longest answer, and one that does not is no fault of the author', async () => {
  const options = { lang: 'sh', code: 'yes | head -n 5000000', cases: [{ expected: 'y\n'.repeat(5e6) }] };
  assert.equal((await sandbox.judge(options)).verdict, 'accepted');
  assert.equal((await sandbox.judge({ ...options, outputLimit: 1000 })).verdict, 'judge-error');
});

test("a checker has limits of its own, and gets the output's very bytes", async (t) => {
  const strict = makeSandbox({ memoryLimit: 32, env: { ONLY: 'solutions' } }, t);
  const checker = python(`import os, sys
table = b'x' * (64 << 20)
sys.exit(open(sys.argv[2], 'rb').read() != b'\\xff\\xfe' or 'ONLY' in os.environ)`);
  assert.equal(
    (await strict.judge({ lang: 'bash', code: "printf '\\xff\\xfe'", cases: [{}], checker })).verdict,
    'accepted',
  );
});

const INTERACTOR = python(`import sys
secret = int(open(sys.argv[1]).read())
for count in range(1, 11):
    guess = int(input())
    print('=' if guess == secret else '<' if secret < guess else '>', flush=True)
    if guess == secret:
        open(sys.argv[2], 'w').write(str(count))
        sys.exit(0)
sys.exit('too many guesses')`);
const BISECT = `low, high = 1, 1000
while True:
    middle = (low + high) // 2
    print(middle, flush=True)
    reply = input()
    if reply == '=': break
    low, high = (low, middle - 1) if reply == '<' else (middle + 1, high)`;

test('a solution talks to an interactor, whose output file goes on to the checker or the comparison', async () => {
  const play = (more) => sandbox.judge({ ...python(BISECT), interactor: INTERACTOR, ...more });
  const many = Array.from({ length: 12 }, (_, n) => ({ stdin: String(1 + 83 * n) }));
  assert.deepEqual(verdicts(await play({ cases: many })), Array(12).fill('accepted'));
  const cases = [
    { stdin: '500', expected: '1' },
    { stdin: '250', expected: '1' },
  ];
  for (const more of [{}, { checker: { lang: 'sh', code: 'cmp $2 $3' } }]) {
    assert.deepEqual(verdicts(await play({ cases, ...more })), ['accepted', 'wrong-answer']);
  }
});

test('when a solution and an interactor both fail, the verdict is that of the cause', async () => {
  const c = (body) => ({ lang: 'c', code: `#include <stdio.h>\nint main() { ${body} }` });
  const talker = c('int n; if (scanf("%d", &n) != 1) return 2; return n != 7;');
  for (const [what, solution, interactor, verdict, limits] of [
    ['it crashes, and the interactor reads the end', c('return *(volatile int *)0;'), talker, 'runtime-error'],
    [
      'it is rejected, and fails on reading the end',
      c('puts("1"); fflush(stdout); return getchar() == EOF;'),
      talker,
      'wrong-answer',
    ],
    ['it is rejected, and goes on writing', c('for (;;) puts("1");'), talker, 'wrong-answer'],
    [
      'it is rejected, and spins',
      c('puts("1"); fflush(stdout); for (;;);'),
      talker,
      'wrong-answer',
      { timeout: 200_000 },
    ],
    [
      'it ends without a word, and without reading',
      c(''),
      c('for (int n = 0; n < 1e5; n++) puts("1"); return getchar() == EOF;'),
      'wrong-answer',
    ],
    [
      'it does not wait for the last word',
      c('puts("7");'),
      python('import sys; sys.stdin.read(); print("right")'),
      'accepted',
    ],
    ['it says more after the end', c('puts("7"); fflush(stdout); getchar(); puts("bye");'), talker, 'accepted'],
    [
      'it reads to the end, which the interactor makes',
      c('while (getchar() != EOF); puts("7");'),
      c('fclose(stdout); return getchar() != 55;'),
      'accepted',
    ],
    ['it is accepted, and then fails', c('puts("7"); fflush(stdout); getchar(); return 1;'), talker, 'runtime-error'],
    ['it forgets to flush', c('puts("7"); getchar();'), talker, 'time-limit', { timeout: 300 }],
    ['each waits for the other', python('input()'), { ...INTERACTOR, timeout: 100 }, 'time-limit', { timeout: 300 }],
    ['the interactor crashes', python('input()'), c('return *(volatile int *)0;'), 'judge-error'],
    [
      'the interactor spins',
      python('input()'),
      { ...c('for (;;);'), cpuTimeout: 400 },
      'judge-error',
      { timeout: 200 },
    ],
    ['the interactor has a syntax error', python('input()'), python('def'), 'judge-error'],
  ]) {
    const report = await sandbox.judge({ ...solution, interactor, cases: [{ stdin: '1' }, { stdin: '1' }], ...limits });
    assert.deepEqual(verdicts(report), [verdict, verdict], `${what}: ${report.message}`);
  }
});

test("the time that an interactor computes is not the solution's", async () => {
  const interactor = python('import time\nwhile time.process_time() < 0.5: pass\nprint(1, flush=True); input()');
  const report = await sandbox.judge({ lang: 'sh', code: 'read a; echo $a', timeout: 200, interactor, cases: [{}] });
  assert.equal(report.verdict, 'accepted');
});

test('verdicts hold when more cases compute than there are cores, and when the queue is full', async (t) => {
  const crowded = makeSandbox({ workers: 8, maxQueue: 2 }, t);
  const code =
    'import time\nstart = time.process_time()\nwhile time.process_time() < start + 0.1: pass\nprint(input())';
  const report = await crowded.judge({ ...python(code), cpuTimeout: 250, timeout: 250, cases: echoes(16) });
  assert.deepEqual(verdicts(report), Array(16).fill('accepted'));
});

test('a report keeps a bounded share of each output, and judges all of it', async () => {
  const lines = 'y\n'.repeat(1e6);
  const cases = Array.from({ length: 16 }, (_, n) => ({ expected: n === 15 ? `${lines}n` : lines }));
  const report = await sandbox.judge({ lang: 'sh', code: 'yes | head -n 1000000', cases });
  assert.deepEqual(verdicts(report), [...Array(15).fill('accepted'), 'wrong-answer']);
  assert.match(report.message, /line 1000001/);
  assert.ok(report.cases.every(({ stdout, truncated }) => truncated && stdout.length === 2 ** 20));
});

test('an abort or a close is a judge-error, and a listener that throws rejects the call', async (t) => {
  const slow = { lang: 'sh', code: 'read n; echo $n; test $n = 0 || sleep 100', cases: echoes(30), timeout: 200_000 };
  const controller = new AbortController();
  const aborted = await sandbox.judge({ ...slow, signal: controller.signal, onCase: () => controller.abort() });
  assert.deepEqual([aborted.verdict, aborted.cases[0].verdict], ['judge-error', 'accepted']);
  assert.equal((await sandbox.judge({ ...slow, signal: AbortSignal.abort() })).verdict, 'judge-error');
  const closing = makeSandbox({}, t);
  assert.equal((await closing.judge({ ...slow, onCase: () => void closing.close() })).verdict, 'judge-error');
  await assert.rejects(sandbox.judge({ ...slow, onCase: async () => assert.fail('mine') }), /mine/);
});

test('the cases are copied at the call, and a mistake names its field', async () => {
  const cases = [{ stdin: Buffer.from('1'), expected: '1' }];
  const pending = sandbox.judge({ lang: 'sh', code: 'cat', cases });
  cases[0].stdin.fill('2');
  assert.equal((await pending).verdict, 'accepted');

  const checker = { lang: 'sh', code: '' };
  for (const [more, field] of [
    [{ cases: undefined }, 'cases'],
    [{ cases: [] }, 'cases'],
    [{ cases: [{ stdin: '1' }] }, 'cases[0].expected'],
    [{ cases: [{ input: '1' }] }, 'cases[0].input'],
    [{ stdin: '1' }, 'stdin'],
    [{ lang: 'js' }, 'lang'],
    [{ compare: 'words' }, 'compare'],
    [{ compare: { tolerance: -1 } }, 'compare.tolerance'],
    [{ checker, compare: 'exact' }, 'compare'],
    [{ checker: { ...checker, timeout: 0 } }, 'checker.timeout'],
    [{ checker: { ...checker, files: { 'answer.txt': '' } } }, 'checker.files.answer.txt'],
    [{ interactor: { code: '' } }, 'interactor.lang'],
    [{ lang: 'cobol' }, 'lang'],
  ]) {
    await assert.rejects(sandbox.judge({ lang: 'sh', code: 'cat', cases, ...more }), { name: 'GloveboxError', field });
  }
});
