// Both clients are always given the local server: their default is a public host.
import assert from 'node:assert/strict';
import { after, before, test } from 'node:test';
import { NodePistonClient, PistonClient } from 'piston-api-client';
import piston from 'piston-client';
import { killAll, serve } from '../helpers.js';

let server;
let client;
before(async () => {
  server = await serve({ programs: { timeout: 20_000, memoryLimit: 256, outputLimit: 100_000 } });
  assert.match(server.url, /^http:\/\/127\.0\.0\.1:\d+$/);
  client = piston({ server: server.url });
});
after(killAll);

const PATIENT = { runTimeout: 20_000 };

test('piston-client lists the runtimes under their Piston names', async () => {
  const runtimes = await client.runtimes();
  const names = runtimes.map(({ language }) => language);
  for (const name of ['bash', 'c', 'c++', 'dash', 'java', 'javascript', 'python'])
    assert.ok(names.includes(name), name);
  for (const { version } of runtimes) assert.match(version, /^\d+\.\d+\.\d+$/);
  assert.equal(runtimes.find(({ language }) => language === 'javascript').version, process.versions.node);
});

test('piston-client runs a program, though it sends no JSON content type and -1 for no limit', async () => {
  const code = 'import sys; print(input(), sys.argv[1:])';
  const { language, run, compile } = await client.execute('python', code, { stdin: 'hé', ...PATIENT });
  const { cpu_time, wall_time, memory, ...rest } = run;
  const stdout = "hé ['1', '2', '3']\n";
  assert.deepEqual([language, compile], ['python', undefined]);
  assert.deepEqual(rest, { stdout, stderr: '', output: stdout, code: 0, signal: null, message: null, status: null });
  assert.ok(cpu_time >= 0 && wall_time >= 0 && memory > 0);
});

test('piston-api-client works over fetch and over node:http', async () => {
  for (const Client of [PistonClient, NodePistonClient]) {
    const local = new Client({ server: server.url });
    // Its cache of runtimes sets a timer of a day, which would keep this process alive.
    local.cacheTime = 1;
    assert.ok((await local.runtimes()).data.some(({ aliases }) => aliases.includes('node-js')));
    const files = [{ content: 'console.log(process.argv.slice(2).join())' }];
    const { data } = await local.execute({ language: 'node-js', version: '*', files, args: ['a', 'b'] });
    assert.deepEqual([data.language, data.run.stdout], ['javascript', 'a,b\n']);
  }
});

test('stdin ends with one line end, as in Piston', async () => {
  for (const stdin of ['a', 'a\n']) {
    assert.equal((await client.execute('bash', 'cat', { stdin, ...PATIENT })).run.stdout, 'a\n');
  }
});

test('further files lie beside the program, in any of the encodings', async () => {
  const files = [
    { name: 'data.bin', content: '00ff', encoding: 'hex' },
    { name: 'app.py', content: 'import helper; print(helper.N, open("data.bin", "rb").read(), open("b.txt").read())' },
    { name: 'helper.py', content: 'N = 7' },
    { name: 'b.txt', content: 'aGk=', encoding: 'base64' },
  ];
  const { run } = await client.execute({ language: 'python', files, ...PATIENT });
  assert.equal(run.output, "7 b'\\x00\\xff' hi\n");
});

test('files keep their names and are put together as in Piston', async () => {
  const file = (name, content, encoding) => ({ name, content, encoding });
  const calling = '#include <stdio.h>\nint f(); int main() { printf("%d\\n", f()); }';
  for (const [language, files, route = '/api/v2/execute'] of [
    ['c', [file('main.c', calling), file('f.c', 'int f() { return 7; }')]],
    ['c', [file(undefined, calling), file(undefined, 'int f() { return 7; }')]],
    ['python', [file('test_main.py', 'import main; print(main.N)'), file('main.py', 'N = 7')]],
    ['python', [file(undefined, 'import main; print(main.N)'), file('main.py', 'N = 7')]],
    [
      'python',
      [
        file('app.py', 'N = 7\nif __name__ == "__main__": import helper'),
        file('helper.py', 'import app; print(app.N)'),
      ],
    ],
    ['python', [file('./src/app.py', 'import n; print(n.N)'), file('src/n.py', 'N = 7')]],
    ['sh', [file('a.sh', 'a=(6 7); echo ${a[1]}')]],
    ['bash', [file('run', 'cat a.txt', 'utf-8'), file('./a.txt', '7\n', 'utf-8')], '/api/v2/execute/'],
  ]) {
    const { body } = await server.send(route, { language, version: '*', files });
    assert.equal(body.run?.output, '7\n', JSON.stringify(body));
  }
});

test('a compiled language has a compile stage, which stands for the run when it fails', async () => {
  const built = await client.execute('c', '#include <stdio.h>\nint main() { puts("hi"); return 4; }', PATIENT);
  assert.deepEqual([built.compile.code, built.run.stdout, built.run.code, built.run.status], [0, 'hi\n', 4, 'RE']);
  const broken = await client.execute('c++', 'int main() { oops }', PATIENT);
  assert.equal(broken.compile.code, 1);
  assert.match(broken.compile.output, /oops/);
  assert.deepEqual(broken.run, broken.compile);
});

test("signals and limits are reported in Piston's terms", async () => {
  for (const [code, options, expected] of [
    ['kill -SEGV $$', PATIENT, ['SG', 'SIGSEGV']],
    ['sleep 30', { runTimeout: 100 }, ['TO', 'SIGKILL']],
    ['yes', PATIENT, ['OL', 'SIGKILL']],
    ['yes >&2', PATIENT, ['EL', 'SIGKILL']],
  ]) {
    const { run } = await client.execute('bash', code, options);
    assert.deepEqual([run.status, run.signal, run.code], [...expected, null]);
  }
});

test("a Piston client can lower the memory limit, and cannot raise the operator's", async () => {
  const hold = (mib, runMemoryLimit) =>
    client.execute('python', `import time; a = b"x" * (${mib} << 20); time.sleep(0.3)`, { runMemoryLimit, ...PATIENT });
  assert.equal((await hold(100, -1)).run.code, 0);
  assert.match((await hold(100, 64 * 2 ** 20)).run.message, /64 MiB/);
  assert.match((await hold(400, 2 ** 40)).run.message, /256 MiB/);
});

test('a bad request has a message, as in Piston', async () => {
  assert.equal((await client.execute('cobol', 'STOP RUN.', { version: '1' })).message, 'cobol-1 runtime is unknown');
  assert.match((await client.execute({ language: 'bash', files: [] })).message, /at least one/);
  assert.match((await client.execute({ language: 'bash', files: [{}] })).message, /files\[0\]\.content/);
  const files = [{ content: ':' }, { name: '../escape', content: '' }];
  assert.equal((await server.send('/api/v2/execute', { language: 'bash', files })).code, 400);
});
