// Names, linking, compiler arguments, and what a run sees of the files that were compiled.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { after, test } from 'node:test';
import { languageNamed, Sandbox } from 'glovebox';
import { has, runnersOf } from '../support/jail.js';

const opened = [];
function open(options) {
  const sandbox = new Sandbox({ workers: 2, ...options });
  opened.push(sandbox);
  return { sandbox, ...runnersOf(sandbox) };
}
after(() => Promise.all(opened.map((each) => each.close())));
const { sandbox, run, out } = open();

const javaMain = (body) => `public static void main(String[] args) throws Exception { ${body} }`;

test('a language is known by its aliases, in any letter case', async () => {
  const names = ['JS', 'ts', 'TypeScript', 'Python', 'py', 'C++', 'shell', 'GoLang', 'Java', 'SH', 'Cobol'];
  assert.deepEqual(
    names.map((name) => languageNamed(name)),
    ['javascript', 'typescript', 'typescript', 'python3', 'python3', 'cpp', 'bash', 'go', 'java', 'sh', 'Cobol'],
  );
  assert.equal((await run('TS', 'const n: number = 7; return n')).value, 7);
  assert.equal(await out('Py', 'print(7 // 2)'), '3\n');
  assert.equal((await (await sandbox.compile({ lang: 'Shell', code: '[[ 1 ]] && echo y' })).run()).stdout, 'y\n');
});

test("a caller's row keeps a name that is also an alias", async () => {
  const cat = { file: 'main.txt', run: ['cat', '{file}'] };
  const own = open({ languages: { js: cat, Python: cat } });
  assert.deepEqual([await own.out('js', 'a'), await own.out('Python', 'b')], ['a', 'b']);
  assert.equal(await own.out('python', 'print(1)'), '1\n');
});

test('Java starts the class that has main, whatever the classes are called', async () => {
  const print = javaMain('System.out.print("ran");');
  const sources = [
    `class Helper { void main(int n) {} } class Solution { ${print} }`,
    `package main; import java.util.*; public final class Λύση<T extends List<T>> { ${print} }`,
    `/* public class No { */ // public class Nor {
     @SuppressWarnings({"a", "public class Neither {"}) public class A { char c = '{'; Object o = A.class;
       static class Inner { ${print} } }`,
    `public class Child extends Base {} class Base { ${print} }`,
  ];
  assert.deepEqual(await Promise.all(sources.map((code) => out('java', code))), ['ran', 'ran', 'ran', 'ran']);
});

const LINKED = [
  [
    'c',
    '#include "lib/add.h"\n#include <stdio.h>\nint main() { printf("%d", add(2, 3)); }',
    { 'lib/add.h': 'int add(int, int);', 'lib/ADD.C': 'int add(int a, int b) { return a + b; }' },
  ],
  [
    'cpp',
    '#include <cstdio>\n#include "two.cpp"\nint add(int, int);\nint main() { printf("%d", add(two(), 3)); }',
    { 'add.cc': Buffer.from('int add(int a, int b) { return a + b; }'), 'two.cpp': 'int two() { return 2; }' },
  ],
  [
    'java',
    'public class Solution { public static int two() { return 2; } }',
    {
      'Grader.java': `\ufeffclass Grader { ${javaMain('System.out.print(main.Add.add(Solution.two(), 3));')} }`,
      'main/Add.java': 'package main; public class Add { public static int add(int a, int b) { return a + b; } }',
    },
  ],
  [
    'go',
    'package main\nimport ("fmt"; "example.test/app/add")\nfunc main() { fmt.Print(add.Add(two, 3)) }',
    {
      'go.mod': 'module example.test/app\ngo 1.18\n',
      'two.go': 'package main\nconst two = 2',
      'two_test.go': 'package main_test',
      'add/add.go': 'package add\nfunc Add(a, b int) int { return a + b }',
    },
  ],
  [
    'rust',
    'mod add;\nfn main() { print!("{}", add::add(2, 3)) }',
    { 'add.rs': 'pub fn add(a: u8, b: u8) -> u8 { a + b }' },
  ],
];

for (const [lang, code, files] of LINKED) {
  test(`${lang} links the sources in files`, async () => assert.equal(await out(lang, code, { files }), '5'));
}

test("a run sees compile's data and its own, and none of the sources", async () => {
  const script = await sandbox.compile({
    lang: 'c',
    code: '#include <stdlib.h>\nint solve() { return system("grep -r . --exclude=main | sort"); }',
    files: {
      'grader.c': '#include "key.h"\nint solve();\nint main() { return solve(); }',
      'key.h': '// 42',
      a: '1',
      b: '2',
    },
  });
  assert.equal((await script.run()).stdout, 'a:1\nb:2\n');
  assert.equal((await script.run({ files: { b: '3', 'given.c': '4' } })).stdout, 'a:1\nb:3\ngiven.c:4\n');

  const python = await sandbox.compile({
    lang: 'python3',
    code: 'import a; print(a.n, open("b").read())',
    files: { 'a.py': 'n = 1' },
  });
  assert.equal((await python.run({ files: { b: '2' } })).stdout, '1 2\n');
});

test('filename names the source, and frees the default name', async () => {
  const files = { 'main.py': 'n = 4' };
  assert.equal(
    await out('python3', 'import main; print(__file__, main.n)', { filename: 'test it.py', files }),
    '/tmp/test it.py 4\n',
  );
  assert.match((await run('c', 'int main() { x; }', { filename: 'src/A.C' })).error, /^\/tmp\/src\/A\.c:1:14: error/);
  assert.equal(await out('go', 'package main\nfunc main() {}', { filename: 'solution' }), '');
  await assert.rejects(run('c', '', { filename: 'a.c', files: { 'a.c': '' } }), { field: 'files.a.c' });
  await assert.rejects(run('sh', '', { filename: '../a' }), { field: 'filename' });
  assert.equal(await open({ filename: 'rule.js' }).out('sh', 'echo $0'), '/tmp/main.sh\n');
});

test('compileArgs reach the compiler, and override the row', async () => {
  const c = '#include <stdio.h>\nint main() { printf("%s %ld", WORD, __STDC_VERSION__); }';
  assert.equal(await out('c', c, { compileArgs: ['-DWORD="a; b"', '-std=c99'] }), 'a; b 199901');
  const rust = 'fn main() { let async = 1; print!("{}", async) }';
  assert.equal(await out('rust', rust, { compileArgs: ['--edition', '2015'] }), '1');
});

test('ONLINE_JUDGE is defined when a solution is judged, and only then', async () => {
  for (const [lang, code] of [
    ['c', '#include <stdio.h>\nint main() {\n#ifdef ONLINE_JUDGE\nputs("true");\n#else\nputs("false");\n#endif\n}'],
    ['java', `class A { ${javaMain('System.out.println(Boolean.getBoolean("ONLINE_JUDGE"));')} }`],
    ['rust', 'fn main() { println!("{}", cfg!(ONLINE_JUDGE)) }'],
  ]) {
    assert.equal(await out(lang, code), 'false\n');
    assert.equal((await sandbox.judge({ lang, code, cases: [{ stdin: '', expected: 'true' }] })).verdict, 'accepted');
  }
});

test('a failed build names its first error, and has no exit code of the program', async () => {
  for (const [lang, code, pattern] of [
    ['cpp', 'int f();\nint main() { return f(); }', /undefined reference to `f\(\)'/],
    ['java', 'public class A {\n int n = "";\n}', /A\.java:2: error: incompatible types/],
    ['go', 'package main\nfunc main() { x() }', /main\.go:2:15: undefined: x/],
    ['go', 'package solution', /main package/],
    ['rust', 'fn main() { x() }', /^error\[E0425\]/],
  ]) {
    const result = await run(lang, code);
    has(result, { status: 'error', exitCode: null, signal: null, cpuMs: 0 });
    assert.match(result.error, pattern);
    assert.ok(result.compile.exitCode > 0);
  }
});

test('a source with only CR for line ends runs, and one that builds nothing says so', async () => {
  assert.equal(await out('perl', '#!/usr/bin/perl\rprint 1;\r'), '1');
  assert.equal(await out('lua', '#!/usr/bin/lua\rio.write(1)\r'), '1');
  has(await run('java', ''), { status: 'error', stderr: 'The compiler made no program\n' });
});

test('compile checks the syntax of the scripting languages', async () => {
  for (const [lang, good, bad] of [
    ['ruby', 'print 1', 'print(1'],
    ['php', '<?php echo 1;', '<?php echo (1;'],
    ['perl', 'print 1', 'print(1'],
    ['lua', 'io.write(1)', 'io.write(1'],
  ]) {
    assert.equal((await (await sandbox.compile({ lang, code: good })).run()).stdout, '1');
    await assert.rejects(sandbox.compile({ lang, code: bad }), {
      code: 'GLOVEBOX_COMPILE_FAILED',
      message: /main\.\w+(:| line | on line )1/,
    });
  }
});

test("a compiler's limit is on CPU time", async () => {
  const row = (script) => ({
    file: 'a',
    compile: ['sh', '-c', script],
    run: ['cat', '{out}'],
    compileLimits: { cpuTimeout: 500 },
  });
  const own = open({
    timeout: 400,
    languages: { waits: row('sleep 0.6; echo 1 >{out}'), spins: row('while :; do :; done') },
  });
  has(await own.run('waits', ''), { status: 'ok', stdout: '1\n' });
  const spun = await own.run('spins', '');
  has(spun, { status: 'timeout', error: 'Timed out while compiling' });
  assert.ok(spun.compile.cpuMs < 1500, `${spun.compile.cpuMs}`);
});

test('a program with 80 MB of initialised data is built and run', async () => {
  has(await run('c', 'int a[20000000] = {1};\nint main(int n) { return a[n - 1] - 1; }'), { status: 'ok' });
});

test('the address sanitizer passes a right program, and finds a wrong one', async () => {
  const code =
    '#include <stdio.h>\n#include <stdlib.h>\nint main(int n) { volatile char *p = malloc(2); p[n] = 1; puts("fine"); }';
  const script = await sandbox.compile({ lang: 'c', code, compileArgs: ['-fsanitize=address'] });
  has(await script.run(), { status: 'ok', stdout: 'fine\n', stderr: '' });
  assert.match((await script.run({ args: ['x'] })).stderr, /heap-buffer-overflow/);
});

test("a row's commands are looked up, and may use the limits", async () => {
  const own = open({
    languages: {
      copied: { file: 'a.txt', compile: ['cp', '{file}', '{out}'], run: ['sh', '{out}', '{memoryLimit}'] },
      broken: { file: 'a.txt', compile: ['cp', '{file}', '{out}'], run: ['no-such-runtime', '{out}'] },
      // Rows as one writes them with no thought of the built-in ones.
      java: { file: 'Main.java', run: ['java', '{file}'] },
      perl: { file: 'main.pl', run: ['perl', '-l', '{file}'] },
    },
  });
  assert.equal(await own.out('copied', 'echo $1', { memoryLimit: 77 }), '77\n');
  await assert.rejects(own.run('broken', ''), { code: 'GLOVEBOX_NO_LANGUAGE', message: /no-such-runtime/ });
  has(await own.run('java', `class A { ${javaMain('System.out.print(1);')} }`), { stdout: '1', compile: undefined });
  assert.equal(await own.out('perl', 'print 1'), '1\n');
});

test('a language that is not installed says how to get it', async () => {
  const own = open({ languages: { go: { binary: '/nowhere/go' } } });
  await assert.rejects(own.run('go', ''), { code: 'GLOVEBOX_NO_LANGUAGE', message: /apt-get install golang-go/ });
  const { languages, lacks } = await own.sandbox.probe();
  assert.match(lacks.find(({ what }) => what.includes('"go"')).fix, /golang-go/);
  for (const { name, available, version } of languages) {
    assert.equal(available, name !== 'go', name);
    if (!['go', 'sh'].includes(name)) assert.match(version, /^\d+/, name);
  }
});

test('a shell finds each language by its usual name', async () => {
  const code = 'python -c "print(7 // 2)"; node -p process.version';
  assert.equal(await out('bash', code), `3\n${process.version}\n`);
});

test('Java reaches an allowed host through the gateway', async (t) => {
  const server = createServer((_request, response) => response.end('served')).listen(0, '127.0.0.1');
  t.after(() => server.close());
  await once(server, 'listening');
  const address = `127.0.0.1:${server.address().port}`;
  const read = `System.out.print(new String(new java.net.URL("http://${address}/").openStream().readAllBytes()));`;
  assert.equal(await out('java', `class A { ${javaMain(read)} }`, { network: { allow: [address] } }), 'served');
});
