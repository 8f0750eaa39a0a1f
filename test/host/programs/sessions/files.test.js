import assert from 'node:assert/strict';
import { createHash, randomBytes } from 'node:crypto';
import { Readable } from 'node:stream';
import { test } from 'node:test';
import { sessionsOf } from './support.js';

const { open } = sessionsOf();

const BAD_PATH = { code: 'GLOVEBOX_BAD_PATH' };
const NO_FILE = { code: 'GLOVEBOX_NO_FILE' };
const TOO_LARGE = { code: 'GLOVEBOX_TOO_LARGE' };
const text = async (files, path) => Buffer.from(await files.read(path)).toString();
const names = async (files, path) => (await files.list(path)).map(({ name }) => name);

test('files are written, listed, read and removed', async (t) => {
  const { files, value } = await open(t, { cwd: '/project', files: { 'given.txt': 'given' } });
  await files.write('data/é 1.csv', 'a,b\r\n');
  await files.write('/project/empty', new Uint8Array());
  assert.equal(await value('open("data/é 1.csv", newline="").read() + open("given.txt").read()'), 'a,b\r\ngiven');
  assert.deepEqual(await names(files), ['data', 'empty', 'given.txt']);
  const [{ modifiedMs, ...entry }] = await files.list('./data/');
  assert.deepEqual(entry, { name: 'é 1.csv', path: 'data/é 1.csv', type: 'file', size: 5 });
  assert.ok(Math.abs(modifiedMs - Date.now()) < 60_000);
  assert.equal(await text(files, 'empty'), '');
  await value('import os; os.chdir("data")');
  assert.equal(await text(files, 'given.txt'), 'given');
  await files.remove('data');
  await assert.rejects(files.read('data/é 1.csv'), NO_FILE);
  await assert.rejects(files.remove('data'), NO_FILE);
  await assert.rejects(files.list('data'), NO_FILE);
});

test('large files, streams and many files at once arrive unchanged', async (t) => {
  const { files, value } = await open(t, { memoryLimit: 32 });
  const bytes = randomBytes(40 * 2 ** 20 + 1);
  const digest = createHash('sha256').update(bytes).digest('hex');
  await files.write('large', Readable.from([bytes.subarray(0, 7), bytes.subarray(7)]));
  assert.equal(await value('sums = !sha256sum large\nsums[0][:64]'), digest);
  assert.ok(bytes.equals(await files.read('large')));
  const hash = createHash('sha256');
  for await (const piece of files.stream('large')) hash.update(piece);
  assert.equal(hash.digest('hex'), digest);

  await files.write('split', Readable.from(['a\ud83d', '\ude00', Uint8Array.of(98)]));
  assert.equal(await text(files, 'split'), 'a😀b');
  const reused = Buffer.alloc(1);
  async function* refilled() {
    for (const byte of [97, 98, 99]) yield reused.fill(byte);
  }
  await files.write('reused', refilled());
  assert.equal(await text(files, 'reused'), 'abc');

  const many = Array.from({ length: 1500 }, (_, n) => `many/${n}`);
  await Promise.all(many.map((path) => files.write(path, path)));
  assert.deepEqual(await Promise.all(many.map((path) => text(files, path))), many);
  for (let round = 0; round < 40; round++) for await (const _ of files.stream('large')) break;
  assert.equal((await files.list('many')).length, 1500);
});

test('files keep to diskLimit, and a failed write leaves the old file whole', async (t) => {
  const { files, run, ok } = await open(t, { diskLimit: 4 });
  await files.write('a', 'old');
  async function* endless() {
    for (let n = 0; n < 1000; n++) yield new Uint8Array(65_536);
    assert.fail('The whole stream was read');
  }
  async function* broken() {
    yield 'half';
    throw new RangeError('mine');
  }
  await assert.rejects(files.write('a', new Uint8Array(5 << 20)), TOO_LARGE);
  await assert.rejects(files.write('a', endless()), TOO_LARGE);
  await assert.rejects(files.write('a', broken()), RangeError);
  await assert.rejects(files.write('a', 7), { code: 'GLOVEBOX_INVALID_OPTION' });
  assert.deepEqual([await names(files), await text(files, 'a')], [['a'], 'old']);
  await files.write('b', new Uint8Array(3 << 20));
  assert.match((await run('open("c", "wb").write(bytes(2 << 20))')).error, /No space left/);
  await ok('open("c", "wb").truncate(1 << 40)');
  await assert.rejects(files.read('c'), TOO_LARGE);
});

test('no path or link leads out of the working folder', async (t) => {
  const { files, ok } = await open(t);
  await ok('!ln -s /etc/passwd file; ln -s /proc/1 folder; ln -s /home/sandbox home; mkfifo fifo; touch ~/kept');
  for (const path of ['../etc/passwd', '/etc/passwd', 'a/../../x', '/tmpx', 'a\0b', '', '.', 7, 'x'.repeat(300)]) {
    for (const use of ['read', 'write', 'remove']) await assert.rejects(files[use](path, 'x'), BAD_PATH);
  }
  for (const path of ['file', 'folder/environ', 'fifo']) await assert.rejects(files.read(path), BAD_PATH);
  await assert.rejects(files.list('folder'), BAD_PATH);
  await assert.rejects(files.write('home/new', 'x'), BAD_PATH);
  await assert.rejects(files.remove('home/kept'), BAD_PATH);
  assert.deepEqual(
    (await files.list()).map(({ type }) => type),
    ['other', 'link', 'link', 'link'],
  );
  await files.write('file', 'replaced the link');
  await files.remove('home');
  assert.equal((await ok('!ls ~; cat file')).stdout, 'kept\nreplaced the link');
});

test('nor does a link that a guest swaps in meanwhile', async (t) => {
  const { files, ok, run, value } = await open(t);
  await ok('!mkdir real; echo inside > real/x; echo outside > ~/x; ln -s ~ link');
  const controller = new AbortController();
  const swap =
    'import os\nfor _ in range(10**7):\n  for name in ("real", "link"):\n    try: os.rename(name, "d"); os.rename("d", name)\n    except OSError: os.system("rm -rf d")';
  const swapping = run(swap, { signal: controller.signal });
  const seen = new Set();
  for (let tries = 0; tries < 3000 && (tries < 300 || !seen.has('inside\n')); tries++) {
    seen.add(await text(files, 'd/x').catch(({ code }) => code));
  }
  for (let tries = 0; tries < 200; tries++) await files.write('d/written', 'x').catch(() => {});
  controller.abort();
  await swapping;
  assert.ok(seen.has('inside\n'));
  assert.ok(!seen.has('outside\n'));
  assert.deepEqual(await value('os.listdir("/home/sandbox")'), ['x']);
});

test('a run whose input does not fit fails, and never runs later', async (t) => {
  const { run, ok, value } = await open(t, { diskLimit: 1 });
  await ok('ran = []; open("full", "wb").write(bytes(1 << 20))');
  for (const options of [{ stdin: 'x' }, { files: { a: 'x'.repeat(500_000) } }, { lang: 'sh' }]) {
    const { status, error } = await run('ran.append(1)', options);
    assert.equal(status, 'error');
    assert.match(error, /No space left/);
    assert.deepEqual(await value('ran'), []);
  }
});
