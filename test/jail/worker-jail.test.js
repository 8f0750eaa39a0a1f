// What a snippet's worker could reach if a snippet broke out of its isolate.
import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, openSync, readFileSync, readlinkSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { test } from 'node:test';
import { isJailFailure, jailWorker } from '../../dist/jail/worker-jail.js';
import { descendants, eventually, hostUserOf, isAlive, scratchFolder } from '../host/programs/support/jail.js';

const start = (code, readable = []) =>
  jailWorker({ command: [process.execPath, '-e', code], env: {}, readable, backend: 'auto' });

const textOf = async (stream) => (await stream.toArray()).join('');

test('a worker reads what it was given, and has no other file, no network and no privilege', async (t) => {
  const folder = scratchFolder(t);
  for (const name of ['given', 'secret']) writeFileSync(`${folder}/${name}`, name);
  const server = createServer().listen(0, '127.0.0.1');
  t.after(() => server.close());
  await once(server, 'listening');
  const code = `
    const attempt = (work) => { try { return work() } catch (error) { return error.code } };
    net.connect(${server.address().port}, '127.0.0.1').on('error', (error) => console.log(JSON.stringify([
      attempt(() => fs.readFileSync('${folder}/given', 'utf8')),
      attempt(() => fs.readFileSync('${folder}/secret', 'utf8')),
      attempt(() => fs.writeFileSync('/new', '')),
      error.code,
      child_process.spawnSync('/usr/bin/unshare', ['-U', 'true']).status,
      fs.readFileSync('/proc/self/status', 'utf8').match(/^(Cap...:.0{16}|NoNewPrivs:.1|Seccomp:.2)$/gm).length,
    ]))).unref(); setTimeout(() => {}, 200)`;
  const { child } = start(code, [`${folder}/given`]);
  assert.deepEqual(JSON.parse(await textOf(child.stdout)), ['given', 'ENOENT', 'EROFS', 'ECONNREFUSED', 1, 7]);
});

test("a worker's pid is known, is not root's, and dies with the child", async () => {
  const worker = start('console.log(); setTimeout(() => {}, 60_000)');
  await once(worker.child.stdout, 'data');
  const pid = worker.pid();
  assert.ok(readFileSync(`/proc/${pid}/cmdline`, 'utf8').startsWith(`${process.execPath}\0-e`));
  assert.equal(hostUserOf(pid), process.getuid() || 65534);
  worker.child.kill('SIGKILL');
  await eventually(() => !isAlive(pid), 'the worker ends');
});

test("a worker gets none of its host's inherited descriptors, and dies with it", async () => {
  const code = `
    import { jailWorker } from '${import.meta.resolve('../../dist/jail/worker-jail.js')}';
    const command = [process.execPath, '-e', 'console.log(fs.readlinkSync("/proc/self/fd/40")); setTimeout(() => {}, 60_000)'];
    jailWorker({ command, env: {}, readable: [], backend: 'auto' }).child.stdout.pipe(process.stdout);`;
  const file = openSync(import.meta.filename);
  const stdio = Object.assign(Array(41).fill('ignore'), { 1: 'pipe', 40: file });
  const host = spawn(process.execPath, ['--input-type=module', '-e', code], { stdio });
  closeSync(file);
  const [said] = await once(host.stdout, 'data');
  const all = descendants(host.pid);
  host.kill('SIGKILL');
  assert.equal(`${said}`, '/dev/null\n');
  await eventually(() => !all.some(isAlive), 'the worker ends');
});

test('a worker outside the jail gets none of them either', async () => {
  const code = `
    import { Sandbox } from '${import.meta.resolve('glovebox')}';
    console.log((await new Sandbox({ backend: 'firejail' }).run({ code: '1' })).status);
    setTimeout(() => {}, 60_000);`;
  const file = openSync(import.meta.filename);
  const stdio = Object.assign(Array(41).fill('ignore'), { 1: 'pipe', 40: file });
  const host = spawn(process.execPath, ['--input-type=module', '-e', code], { stdio });
  closeSync(file);
  const [said] = await once(host.stdout, 'data');
  const held = descendants(host.pid)
    .filter((pid) => pid !== host.pid)
    .map((pid) => readlinkSync(`/proc/${pid}/fd/40`));
  host.kill('SIGKILL');
  assert.deepEqual([`${said}`, held], ['ok\n', ['/dev/null']]);
});

test("the jail's failure is told from the worker's", async () => {
  const missing = jailWorker({ command: ['/no/such/node'], env: {}, readable: [], backend: 'auto' });
  assert.equal(isJailFailure(await textOf(missing.child.stderr)), true);
  assert.equal(isJailFailure(await textOf(start('throw new Error("boom")').child.stderr)), false);
});
