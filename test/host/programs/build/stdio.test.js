// What a C or C++ program has printed is not lost with it, and reaches a listener as it is printed.
import assert from 'node:assert/strict';
import { after, test } from 'node:test';
import { Sandbox } from 'glovebox';
import { has } from '../support/jail.js';

const sandbox = new Sandbox({
  workers: 2,
  languages: { asm: { file: 'a.s', compile: ['gcc', '-nostdlib', '-o', '{out}', '{file}'], run: ['{out}'] } },
});
after(() => sandbox.close());

const CODE = `#include <stdio.h>
#include <unistd.h>
int deep(int n) { volatile char frame[100]; frame[0] = 1; return n < 0 ? 0 : deep(n + 1) + frame[0]; }
int main(int count, char **args) {
  printf("before\\n");
  if (args[1][0] == 'c') *(volatile int *)(long)count = 1;
  if (args[1][0] == 'o') return deep(0);
  if (args[1][0] == 'f') { for (int i = 0; i < 500000; i++) printf("%d\\n", i); sleep(60); }
  for (volatile int spin = 0;; spin = 1);
}`;

for (const lang of ['c', 'cpp']) {
  const run = (what, options) => sandbox.run({ lang, code: CODE, args: [what], ...options });

  test(`${lang}: output before a crash or a timeout is kept`, async () => {
    const stdout = 'before\n';
    has(await run('crash'), { stdout, signal: 'SIGSEGV' });
    has(await run('overflow', { stackLimit: 1 }), { stdout, signal: 'SIGSEGV' });
    has(await run('spin', { timeout: 300 }), { stdout, status: 'timeout' });
    let heard = '';
    has(await run('crash', { onStdout: (text) => (heard += text) }), { stdout, signal: 'SIGSEGV' });
    assert.equal(heard, stdout);
  });

  test(`${lang}: a listener hears a line, and the end of a flood, while the program runs`, async () => {
    for (const [what, last] of [
      ['spin', 'before\n'],
      ['flood', '\n499999\n'],
    ]) {
      const stop = new AbortController();
      let heard = '';
      const onStdout = (text) => {
        heard = (heard + text).slice(-100);
        if (heard.endsWith(last)) stop.abort();
      };
      has(await run(what, { onStdout, signal: stop.signal, timeout: 20_000 }), { status: 'aborted' });
    }
  });
}

test("a program's globals may have the names of the C library's functions", async () => {
  const names =
    'signal[10], raise, kill, getenv, unsetenv, sigaction, sigaltstack, time, read, write, memmove, environ';
  const code = `int printf(const char *, ...);\nint ${names}, sleep = 3;\nint main() { printf("%d", sleep); *(volatile int *)(long)kill = 1; }`;
  for (const options of [{}, { onStdout() {} }]) {
    has(await sandbox.run({ lang: 'c', code, ...options }), { stdout: '3', signal: 'SIGSEGV' });
  }
  const env = await sandbox.run({
    lang: 'c',
    code: '#include <stdlib.h>\nint main() { return system("env"); }',
    env: { Z: '1' },
    onStdout() {},
  });
  assert.match(env.stdout, /^Z=1$/m);
  assert.doesNotMatch(env.stdout, /GLOVEBOX/);
});

test('a program may use the names that the linked object has, or no C library at all', async () => {
  has(await sandbox.run({ lang: 'c', code: 'int sleep = 3, signal, install;\nint main() { return sleep; }' }), {
    exitCode: 3,
  });
  has(
    await sandbox.run({ lang: 'c', code: 'int main() { return 4; }', compileArgs: ['-static', '-std=c89', '-Werror'] }),
    { exitCode: 4 },
  );
  has((await sandbox.run({ lang: 'asm', code: '.globl _start\n_start:\n' })).compile, { status: 'ok' });
});
