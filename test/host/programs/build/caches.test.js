// What is built once: each tenant's programs, and what all submissions share.
import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import { chmodSync, mkdirSync, readdirSync, statSync, utimesSync, writeFileSync } from 'node:fs';
import { describe, test } from 'node:test';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { Sandbox } from 'glovebox';
import { has, runnersOf, scratchFolder } from '../support/jail.js';

function open(t, options) {
  const sandbox = new Sandbox({ workers: 2, ...options });
  t.after(() => sandbox.close());
  return runnersOf(sandbox);
}

describe('built programs', () => {
  /** Its compiler runs the source as a script and adds a random line, so equal output means that it ran once. */
  const stamp = {
    file: 'main.txt',
    compile: ['sh', '-c', '{ sh {file} && cat /proc/sys/kernel/random/uuid; } >{out}'],
    run: ['tail', '-c', '50', '{out}'],
  };
  const languages = { stamp };

  test('the same source is compiled once for a tenant, and never shared with another', async (t) => {
    const { out } = open(t, { languages });
    const first = await Promise.all([1, 2, 3].map(() => out('stamp', '', { tenant: 'a' })));
    first.push(await out('stamp', '', { tenant: 'a', stdin: 'other input', timeout: 5000 }));
    assert.equal(new Set(first).size, 1);
    const changes = [{ tenant: 'b' }, { tenant: undefined }, { files: { a: '' } }, { files: { a: '1' } }];
    changes.push({ compileArgs: ['x'] }, { filename: 'b.txt' }, { code: ':' });
    const others = await Promise.all(changes.map((change) => out('stamp', '', { tenant: 'a', ...change })));
    assert.equal(new Set([...first, ...others]).size, 1 + changes.length);
  });

  test('an aborted build does not take with it a call that waits for the same source', async (t) => {
    const { run } = open(t, { languages });
    const results = await Promise.all([
      run('stamp', 'sleep 0.5', { signal: AbortSignal.timeout(100) }),
      run('stamp', 'sleep 0.5'),
    ]);
    assert.deepEqual(
      results.map(({ status }) => status),
      ['aborted', 'ok'],
    );
  });

  test('the cache is bounded, and drops what was used longest ago', async (t) => {
    const { out } = open(t, { languages });
    const large = (n) => out('stamp', `head -c 15000000 /dev/zero # ${n}`);
    const [oldest, inUse] = [await large(0), await large(1)];
    for (let n = 2; n < 11; n++) {
      await large(n);
      assert.equal(await large(1), inUse);
    }
    assert.notEqual(await large(0), oldest);
  });

  test('a source that reads a mount is built again', async (t) => {
    const host = scratchFolder(t);
    chmodSync(host, 0o755);
    const { run } = open(t, { fs: { roBind: [{ host, guest: '/data' }] } });
    for (const exitCode of [1, 2]) {
      writeFileSync(`${host}/n.h`, `${exitCode}`);
      has(await run('c', 'int main() { return\n#include "../data/n.h"\n; }'), { exitCode });
    }
  });
});

describe('shared builds', () => {
  // With -H, GCC marks a precompiled header that it uses with "!".
  const traced = { file: 'a.cpp', compile: ['g++', '-std=c++11', '-H', '-o', '{out}', '{file}'], run: ['{out}'] };

  test('the precompiled header is used where it is valid, and changes no answer', async (t) => {
    const { run } = open(t, { languages: { traced } });
    const include = '#include <bits/stdc++.h>\n';
    const main = 'int main() { std::vector<int> v(1); assert(v.empty()); }';
    for (const [code, compileArgs, isUsed, status] of [
      [include + main, ['-DONLINE_JUDGE', '-Wall'], true, 'error'],
      [include + include + main, [], true, 'error'],
      [`#pragma GCC optimize("O3")\n${include}${main}`, [], false, 'error'],
      [`#define NDEBUG\n${include}${main}`, [], false, 'ok'],
      [`${include}int main() { return std::clamp(0, 0, 1); }`, ['-std=c++17'], false, 'ok'],
    ]) {
      const result = await run('traced', code, { compileArgs });
      assert.equal(result.compile.status, 'ok', result.error);
      assert.deepEqual([/^! .*\.gch$/m.test(result.compile.stderr), result.status], [isUsed, status], code);
    }
    assert.match((await run('sh', 'touch /.glovebox/shared/new')).stderr, /Read-only file system/);
  });

  /** Runs a Java program in a new host whose cache is in `home`, and gives what that host's jails see of the cache. */
  async function javaWith(home, options = {}) {
    const code = `
      import { Sandbox } from '${import.meta.resolve('glovebox')}';
      const sandbox = new Sandbox(${JSON.stringify(options)});
      const code = 'class A { public static void main(String[] a) { System.out.print(42); } }';
      const { status, stdout, stderr, compile } = await sandbox.run({ lang: 'java', code });
      const seen = await sandbox.run({ lang: 'sh', code: 'ls /.glovebox/shared' });
      console.log(JSON.stringify([[status, stdout, stderr + compile.stdout + compile.stderr], seen.stdout.match(/.+/g) ?? []]));
      await sandbox.close();`;
    const env = { ...process.env, XDG_CACHE_HOME: home, TMPDIR: `${home}/tmp` };
    mkdirSync(env.TMPDIR, { recursive: true });
    const { stdout } = await promisify(execFile)(process.execPath, ['--input-type=module', '-e', code], { env });
    const [result, seen] = JSON.parse(stdout);
    assert.deepEqual(result, ['ok', '42', '']);
    return seen;
  }

  test('two hosts that race leave one build, which a later host uses, and old ones go', async (t) => {
    const home = scratchFolder(t);
    const folder = `${home}/glovebox/toolchains`;
    mkdirSync(`${folder}/of-an-old-compiler`, { recursive: true, mode: 0o755 });
    utimesSync(`${folder}/of-an-old-compiler`, 0, 0);
    await Promise.all([javaWith(home), javaWith(home)]);
    const [name, ...more] = readdirSync(folder);
    assert.match(name, /^java-classes-/);
    assert.deepEqual(more, []);

    const archive = `${folder}/${name}/javac.jsa`;
    const { ino } = statSync(archive);
    assert.deepEqual(await javaWith(home), [name]);
    assert.equal(statSync(archive).ino, ino);
    // A damaged build fails no run.
    for (const each of readdirSync(`${folder}/${name}`)) writeFileSync(`${folder}/${name}/${each}`, 'damaged');
    await javaWith(home);
  });

  test('a first Go run builds only the common packages, and a terminal is told why it waits', async (t) => {
    const home = scratchFolder(t);
    writeFileSync(
      `${home}/a.go`,
      'package main\nimport ("fmt"; "sort")\nfunc main() { fmt.Print(sort.IntsAreSorted(nil)) }',
    );
    const command = [
      process.execPath,
      fileURLToPath(new URL('../../../../dist/cli/main.js', import.meta.url)),
      'run',
      `${home}/a.go`,
    ];
    const inTerminal = async () => {
      const args = ['-c', 'import pty, sys; pty.spawn(sys.argv[1:])', ...command];
      return (await promisify(execFile)('python3', args, { env: { ...process.env, XDG_CACHE_HOME: home } })).stdout;
    };
    assert.match(await inTerminal(), /^glovebox: building go's libraries.*\r\ntrue/);
    assert.match(readdirSync(`${home}/glovebox/toolchains`).join(), /^go-common-\w+$/);
    assert.match(await inTerminal(), /^true/);
  });

  test('a Java program starts from the class data', async (t) => {
    const code = 'class A { public static void main(String[] a) { new java.util.Scanner("1").nextInt(); } }';
    const { out } = open(t, {
      languages: { java: { run: ['java', '-Xlog:class+load', '-cp', '{out}', '{mainClass}'] } },
    });
    assert.match(await out('java', code), /java\.util\.Scanner source: shared objects file/);
  });

  test('a cache folder that cannot be made is passed over', async (t) => {
    const home = scratchFolder(t);
    writeFileSync(`${home}/glovebox`, '');
    assert.match((await javaWith(home)).join(), /^java-classes-\w+$/);
  });

  test('a cache that others can write to is passed over', async (t) => {
    const home = scratchFolder(t);
    mkdirSync(`${home}/glovebox/toolchains/planted`, { recursive: true });
    chmodSync(`${home}/glovebox`, 0o777);
    assert.match((await javaWith(home)).join(), /^java-classes-\w+$/);
    assert.deepEqual(readdirSync(`${home}/glovebox/toolchains`), ['planted']);
  });

  test('nothing is shared through a folder that a writable mount exposes', async (t) => {
    const home = scratchFolder(t);
    assert.deepEqual(await javaWith(home, { fs: { rwBind: [{ host: home, guest: '/out' }] } }), []);
  });
});
