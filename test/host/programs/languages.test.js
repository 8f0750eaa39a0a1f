// The language table, compiling, and interpreters from outside the system's folders.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { mkdirSync, readdirSync, writeFileSync } from 'node:fs';
import { test } from 'node:test';
import { languageOfFile } from '../../../dist/jail/languages.js';
import { eachBackend, has, scratchFolder } from './support/jail.js';

const HELLO = [
  ['python3', '#!/usr/bin/env python3\nprint("é", 6 * 7)\n'],
  ['node', '#!/usr/bin/env node\nimport os from "node:os";\nconsole.log("é", await 42);\n'],
  ['bash', '#!/bin/bash\nif [[ 1 ]]; then\n  echo é $((6 * 7))\nfi\n'],
  ['sh', 'echo é 42 | awk "{ print }"\n'],
  ['c', '#include <math.h>\n#include <stdio.h>\nint main(int n) { printf("é %.0f\\n", sqrt(1764.0 * n)); }\n'],
  ['cpp', '#include <iostream>\nint main() { std::cout << "é " << 42 << std::endl; }\n'],
];

test("a file's language is found by its extension, in any case", () => {
  const names = ['a.py', 'My Script.PY', 'a.sh', 'a.c', 'a.CPP', 'a.js', 'py', 'a.pl'];
  const rows = { perl: { file: 'main.pl', run: ['perl', '{file}'] } };
  const found = names.map((name) => languageOfFile(name, rows));
  assert.deepEqual(found, ['python3', 'python3', 'bash', 'c', 'cpp', undefined, undefined, 'perl']);
});

eachBackend('languages', ({ sandbox, open, run, out }) => {
  for (const [lang, code] of HELLO) {
    test(`${lang} runs, saved with a byte order mark and CRLF`, async () => {
      assert.equal(await out(lang, `\ufeff${code.replaceAll('\n', '\r\n')}`), 'é 42\n');
    });
  }

  test('a shell script runs with only CR for line ends', async () => {
    assert.equal(await out('sh', '#!/bin/sh\recho 1\r'), '1\n');
  });

  test('compiling is reported apart from the run', async () => {
    const result = await run('c', '#warning careful\n#include "n.h"\nint main() { return N; }', {
      files: { 'n.h': '#define N 3' },
    });
    has(result, { status: 'error', exitCode: 3, stderr: '' });
    has(result.compile, { status: 'ok', exitCode: 0 });
    assert.match(result.compile.stderr, /careful/);

    const broken = await run('c', 'int main() {\n  return nothing;\n}');
    has(broken.compile, { status: 'error', exitCode: 1 });
    assert.equal(broken.status, 'error');
    assert.match(broken.error, /main\.c:2:10: error: .nothing. undeclared/);
  });

  test('the compiler is in the jail, under limits', async (t) => {
    const secret = `${scratchFolder(t)}/secret.h`;
    writeFileSync(secret, 'int main() {}');
    assert.match((await run('c', `#include "${secret}"`)).error, /No such file/);
    const tight = open({ languages: { c: { compileLimits: { memoryLimit: 64 } } }, memoryLimit: 64 });
    const bomb = await tight.run('c', '#include "/dev/zero"');
    assert.deepEqual([bomb.status, bomb.compile.status], ['memory', 'memory']);
  });

  test('a program is built once and run on many inputs, each afresh', async () => {
    const code = `#include <stdio.h>
int main() { int n; scanf("%d", &n); printf("%d %s", 100 / n, __TIME__); return !fopen("once", "wx"); }`;
    const script = await sandbox.compile({ lang: 'c', code, memoryLimit: 16, timeout: 2000 });
    const results = await Promise.all(['1', '4', '50'].map((stdin) => script.run({ stdin })));
    assert.deepEqual(
      results.map(({ status, stdout }) => [status, stdout.split(' ')[0]]),
      [
        ['ok', '100'],
        ['ok', '25'],
        ['ok', '2'],
      ],
    );
    assert.ok(results.every((result) => result.compile === script.result.compile));
  });

  test('compile finds the syntax errors of interpreted languages, and runs nothing', async () => {
    for (const [lang, good, bad] of [
      ['python3', 'print(1)', 'print(1'],
      ['node', 'console.log(1)', 'console.log(1'],
      ['sh', 'echo 1', 'if echo 1'],
    ]) {
      const script = await sandbox.compile({ lang, code: good });
      assert.deepEqual([script.result.stdout, (await script.run()).stdout], ['', '1\n']);
      await assert.rejects(sandbox.compile({ lang, code: bad }), {
        code: 'GLOVEBOX_COMPILE_FAILED',
        message: /syntax ?error/i,
      });
    }
  });

  test('a row adds a language or changes one', async () => {
    const languages = {
      awk: { file: 'main.awk', run: ['awk', '-f', '{file}'] },
      bash: { run: ['{binary}', '-e', '{file}'], env: { WHO: 'row' } },
      absent: { file: 'main.x', run: ['no-such-interpreter', '{file}'] },
    };
    const own = open({ languages });
    assert.equal(await own.out('awk', '{ print $2 }', { stdin: 'a b\n' }), 'b\n');
    has(await own.run('bash', 'echo $WHO; false; echo on'), { stdout: 'row\n', exitCode: 1 });
    await assert.rejects(own.run('absent', ''), { code: 'GLOVEBOX_NO_LANGUAGE', message: /no-such-interpreter/ });
    await assert.rejects(own.run('cobol', ''), { code: 'GLOVEBOX_NO_LANGUAGE', message: /python3.*awk/ });
  });

  test('a virtualenv in a private folder works, and its neighbours are not there', async (t) => {
    const project = scratchFolder(t);
    execFileSync('/usr/bin/python3', ['-m', 'venv', '--without-pip', project]);
    writeFileSync(`${project}/lib/${readdirSync(`${project}/lib`)[0]}/site-packages/mine.py`, 'x = 7');
    writeFileSync(`${project}/secrets.env`, '');
    const own = open({ languages: { python3: { binary: `${project}/bin/python`, preload: ['mine'] } } });
    const code = 'import mine, os, sys; print(mine.x, sys.prefix, os.path.exists(sys.prefix + "/secrets.env"))';
    assert.equal(await own.out('python3', code), `7 ${project} False\n`);
  });

  test('a lone program outside the system folders is mounted alone', async (t) => {
    const bin = `${scratchFolder(t)}/bin`;
    mkdirSync(bin);
    writeFileSync(`${bin}/tool`, '#!/bin/sh\nls "$(dirname "$0")"', { mode: 0o755 });
    writeFileSync(`${bin}/neighbour`, '');
    const own = open({ languages: { tool: { file: 'input', run: [`${bin}/tool`] } } });
    assert.equal(await own.out('tool', ''), 'tool\n');
  });

  test('the time zone is the option, never the host', async () => {
    const code = 'import time; print(time.localtime(0).tm_hour)';
    assert.equal(await out('python3', code), '0\n');
    assert.equal(await open({ timezone: 'Asia/Tokyo' }).out('python3', code), '9\n');
  });
});
