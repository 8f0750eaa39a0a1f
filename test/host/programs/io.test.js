// Input, output, files and mounts.
import assert from 'node:assert/strict';
import { createHash, randomBytes } from 'node:crypto';
import { chmodSync, mkdirSync, readdirSync, readFileSync, statSync, symlinkSync, writeFileSync } from 'node:fs';
import { test } from 'node:test';
import { eachBackend, has, scratchFolder } from './support/jail.js';

const texts = (files) =>
  Object.fromEntries(Object.entries(files).map(([name, data]) => [name, `${Buffer.from(data)}`]));
const sha1 = (data) => createHash('sha1').update(data).digest('hex');

eachBackend('input and output', ({ backend, open, run, out }) => {
  test('a result has every field', async () => {
    const { durationMs, cpuMs, memoryBytes, ...rest } = await run('sh', 'echo out; echo err >&2; exit 3');
    assert.ok(durationMs > 0 && cpuMs >= 0 && memoryBytes > 0);
    assert.deepEqual(rest, {
      ...{ success: false, status: 'error', output: 'out\n', error: 'Exited with code 3', exitCode: 3, signal: null },
      ...{
        stdout: 'out\n',
        stderr: 'err\n',
        files: {},
        compile: undefined,
        backend,
        limit: undefined,
        hostCalls: 0,
        torEnabled: false,
        connections: [],
      },
    });
  });

  test('arguments and variables stay text', async () => {
    const args = ['', 'a b', '$(id); "é\n', '--help', '{file}'];
    const options = { args, env: { V: "'$HOME' é" } };
    const expected = [...args, options.env.V];
    const python = 'import json, os, sys; print(json.dumps([*sys.argv[1:], os.environ["V"]]))';
    assert.deepEqual(JSON.parse(await out('python3', python, options)), expected);
    const node = 'console.log(JSON.stringify([...process.argv.slice(2), process.env.V]))';
    assert.deepEqual(JSON.parse(await out('node', node, options)), expected);
    assert.equal(await out('bash', 'printf "%s|" "$@" "$V"', options), `${expected.join('|')}|`);
  });

  test('stdin is exact, whether bytes or long text', async () => {
    for (const stdin of [randomBytes(300_000), `a${'😀'.repeat(1_200_000)}`]) {
      assert.equal(await out('sh', 'sha1sum', { stdin }), `${sha1(stdin)}  -\n`);
    }
  });

  test('stdin may be empty, unread, or read while output is written', async () => {
    const stdin = 'line\n'.repeat(1_000_000);
    assert.equal(await out('sh', 'cat'), '');
    assert.equal(await out('sh', 'head -1', { stdin }), 'line\n');
    assert.ok((await out('sh', 'cat', { stdin })) === stdin);
  });

  test('output is live, and whole characters', async () => {
    const heard = [];
    const controller = new AbortController();
    const code =
      'import os, time\nfor byte in "€😀".encode():\n    os.write(1, bytes([byte]))\n    time.sleep(0.02)\nos.write(2, b"e")\ntime.sleep(60)';
    const onStderr = () => controller.abort();
    const result = await run('python3', code, {
      onStdout: (text) => heard.push(text),
      onStderr,
      signal: controller.signal,
    });
    has(result, { status: 'aborted', stdout: '€😀', stderr: 'e' });
    assert.ok(heard.join('') === '€😀' && heard.every((text) => text.isWellFormed()));
  });

  test('a listener that throws stops the run, which rejects with its error', async () => {
    const error = new Error('mine');
    const onStdout = () => {
      throw error;
    };
    await assert.rejects(run('sh', 'echo; sleep 300', { onStdout }), error);
    await assert.rejects(run('sh', 'echo >&2; sleep 300', { onStderr: async () => onStdout() }), error);
  });

  test('files go in, and globs bring them out', async () => {
    const data = randomBytes(200_000);
    const files = { 'in/é b.bin': data, empty: '', ['__proto__']: 'p' };
    const code =
      'mkdir -p a/b .git; echo 1 >x.txt; echo 2 >a/b/y.txt; echo 3 >.git/z.txt; echo 4 >.env; mkfifo f.txt; chmod 0 x.txt';
    const result = await run('sh', code, {
      files,
      collect: ['./in/é b.bin', '**/*.txt', '.env', 'empty', '__proto__', 'none/*'],
    });
    const { 'in/é b.bin': back, ...rest } = result.files;
    assert.ok(data.equals(back));
    assert.deepEqual(texts(rest), { 'x.txt': '1\n', 'a/b/y.txt': '2\n', '.env': '4\n', empty: '', ['__proto__']: 'p' });
  });

  test('files are collected after a failure or a timeout', async () => {
    const result = await run('sh', 'echo so far >log; sleep 60', { collect: ['**'], timeout: 300 });
    assert.deepEqual([result.status, texts(result.files)], ['timeout', { log: 'so far\n' }]);
  });

  test('collected files count as output, holes and all', async () => {
    const result = await run('sh', 'echo 1 >a; truncate -s 100G b', { collect: ['*'] });
    assert.deepEqual([result.status, texts(result.files)], ['output', { a: '1\n' }]);
  });

  test('cwd is made where it does not exist', async () => {
    for (const cwd of ['/tmp/a/b', '/home/sandbox', '/srv/job 1']) {
      const result = await run('python3', 'import os, helper; print(os.getcwd()); open("o", "w").write(helper.x)', {
        cwd,
        files: { 'helper.py': 'x = "y"' },
        collect: ['o'],
      });
      assert.deepEqual([result.stdout, texts(result.files)], [`${cwd}\n`, { o: 'y' }]);
    }
    assert.equal(await out('sh', 'pwd', { cwd: '/' }), '/\n');
  });

  test('roBind and rwBind show those folders and not their neighbours', async (t) => {
    const host = scratchFolder(t);
    for (const name of ['ro', 'rw', 'neighbour']) mkdirSync(`${host}/${name}`, 0o700);
    writeFileSync(`${host}/ro/data`, 'given\n', { mode: 0o600 });
    const roBind = [
      { host: `${host}/ro`, guest: '/data' },
      { host: `${host}/ro/data`, guest: '/tmp/in/one' },
    ];
    const bound = open({ fs: { roBind, rwBind: [{ host: `${host}/rw`, guest: '/out' }] }, cwd: '/out' });
    const code = 'cat /data/data /tmp/in/one put >copy; touch /data/x /tmp/in/one; ls -d /data/../neighbour';
    const result = await bound.run('sh', code, { files: { put: 'put\n' }, collect: ['copy'] });
    has(result, { stdout: '' });
    assert.equal(result.stderr.match(/Read-only file system/g).length, 2);
    assert.deepEqual(texts(result.files), { copy: 'given\ngiven\nput\n' });
    assert.deepEqual(readdirSync(`${host}/rw`), ['copy', 'put']);
    assert.equal(statSync(`${host}/rw/copy`).uid, process.getuid());
    assert.equal(await bound.out('python3', 'print(open("put").read(), end="")'), 'put\n');

    await assert.rejects(bound.run('sh', '', { cwd: '/data', files: { x: '' } }), { field: 'files' });
    await assert.rejects(bound.run('sh', '', { cwd: '/data/none' }), { field: 'cwd' });
  });

  test('in a writable mount, a file is bounded and a link left behind is not followed', async (t) => {
    const host = scratchFolder(t);
    chmodSync(host, 0o777);
    symlinkSync('target', `${host}/link`);
    const bound = open({ fs: { rwBind: [{ host, guest: '/tmp' }] } });
    has(await bound.run('sh', '', { files: { link: 'x' } }), { status: 'crashed', exitCode: null });
    await bound.run('sh', 'head -c 3000000 /dev/zero >big', { diskLimit: 1 });
    assert.deepEqual(readdirSync(host), ['big', 'link']);
    assert.equal(readFileSync(`${host}/big`).length, 2 ** 20);
    assert.notEqual(statSync(`${host}/big`).uid, 0);
  });
});
