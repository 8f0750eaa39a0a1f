import assert from 'node:assert/strict';
import { randomBytes } from 'node:crypto';
import { test } from 'node:test';
import { brotliCompressSync, constants, gunzipSync, gzipSync } from 'node:zlib';
import { AS_NODE_24, agree, patientSandbox, run } from './support/compare.js';

const sandbox = patientSandbox();

const PAIRS = [
  ['gzip', 'gunzip'],
  ['gzip', 'unzip'],
  ['deflate', 'inflate'],
  ['deflateRaw', 'inflateRaw'],
  ['brotliCompress', 'brotliDecompress'],
  ['zstdCompress', 'zstdDecompress'],
];

/** 512 MiB of zeros, as members of one gzip file. */
const BOMB = Buffer.concat(Array(32).fill(gzipSync(Buffer.alloc(16 * 2 ** 20))));

test('each codec gives back its input, through functions, callbacks and streams', AS_NODE_24, async () => {
  const inputs = PAIRS.flatMap((pair) => [0, 1, 60_000].map((count) => [...pair, count]));
  await agree(sandbox, inputs, async ([pack, unpack, count], require) => {
    const zlib = require('node:zlib');
    const { Readable } = require('node:stream');
    const text = 'é, again '.repeat(count);
    const packed = zlib[`${pack}Sync`](text);
    const stream = (name) => zlib[`create${name[0].toUpperCase()}${name.slice(1)}`]();
    const piped = Readable.from([text, text]).pipe(stream(pack)).pipe(stream(unpack));
    return [
      Buffer.isBuffer(packed),
      zlib[`${unpack}Sync`](packed).toString() === text,
      (await require('node:util').promisify(zlib[unpack])(packed)).toString() === text,
      (await require('node:stream/consumers').text(piped)) === text + text,
    ];
  });
});

test('the bytes, options and errors are those of Node', AS_NODE_24, async () => {
  await agree(sandbox, [0], async (_input, require) => {
    const zlib = require('node:zlib');
    const text = 'hello, hello, hello world';
    const packed = zlib.gzipSync(text);
    const dictionary = Buffer.from('hello');
    const attempts = [
      () => packed,
      () => zlib.zstdCompressSync(text),
      () => zlib.deflateSync(text, { level: 1, dictionary }),
      () => zlib.inflateSync(zlib.deflateSync(text, { dictionary }), { dictionary }),
      () => zlib.brotliCompressSync(text, { params: { [zlib.constants.BROTLI_PARAM_QUALITY]: 4 } }),
      () => zlib.gunzipSync(Buffer.concat([packed, packed])),
      () => zlib.inflateSync(Buffer.concat([zlib.deflateSync(text), Buffer.alloc(300_000, 1)])),
      () => zlib.gunzipSync(packed.subarray(0, -9), { finishFlush: zlib.constants.Z_SYNC_FLUSH }),
      () => zlib.gunzipSync(packed.subarray(0, -9)),
      () => zlib.gunzipSync('not gzip'),
      () => zlib.gunzipSync(''),
      () => zlib.brotliDecompressSync('not brotli'),
      () => zlib.gunzipSync(packed, { maxOutputLength: 5 }),
      () => zlib.gzipSync(text, { level: 10 }),
      () => zlib.gzipSync(5),
      () => [zlib.crc32(text), zlib.crc32(Buffer.alloc(300_000), 7)],
      async () => {
        const stream = zlib.createDeflateRaw();
        stream.write(text);
        await new Promise((resolve) => stream.flush(resolve));
        return stream.read();
      },
      () => zlib.createGunzip().end('not gzip').toArray(),
    ];
    const outcomes = await Promise.allSettled(attempts.map(async (attempt) => attempt()));
    return outcomes.map(({ value, reason }) => value ?? [reason.name, reason.code, reason.errno, reason.message]);
  });
});

test('data that does not shrink crosses in slices, both ways', async () => {
  const data = new Uint8Array(randomBytes(1_500_000));
  const code = `const zlib = require('zlib'); zlib.gzipSync(zlib.gunzipSync(params))`;
  assert.ok(gunzipSync(await run(sandbox, code, { params: gzipSync(data) })).equals(data));
});

test('output past the memory limit ends the run, and a stream that is read goes past it freely', async () => {
  const options = { params: BOMB, memoryLimit: 32 };
  const kept = [
    `require('zlib').gunzipSync(params).length`,
    `new Response(new Blob([params]).stream().pipeThrough(new DecompressionStream('gzip'))).bytes()`,
  ];
  for (const code of kept) assert.equal((await sandbox.run({ code, ...options })).status, 'memory', code);

  const count = (source) => `let size = 0; for await (const chunk of ${source}) size += chunk.length; return size`;
  const params = BOMB.subarray(0, BOMB.length / 8);
  for (const source of [
    `require('zlib').createGunzip().end(params)`,
    `new Blob([params]).stream().pipeThrough(new DecompressionStream('gzip'))`,
  ]) {
    assert.equal(await run(sandbox, count(source), { ...options, params }), 64 * 2 ** 20);
  }
});

test("codecs that are never finished count against the run's memory", async () => {
  const code = `for (let i = 0; i < 10000; i++) require('zlib').createGzip()`;
  assert.equal((await sandbox.run({ code, memoryLimit: 32 })).status, 'memory');
  const window = { params: { [constants.BROTLI_PARAM_LGWIN]: 24, [constants.BROTLI_PARAM_QUALITY]: 1 } };
  const params = brotliCompressSync(Buffer.alloc(2 ** 20), window);
  const unread = `for (let i = 0; i < 100; i++) require('zlib').createBrotliDecompress().write(params)`;
  assert.equal((await sandbox.run({ code: unread, params, memoryLimit: 32 })).status, 'memory');
  const { exception } = await sandbox.run({ code: `require('zlib').brotliCompressSync('', { params: { 3: 24 } })` });
  assert.equal(exception.code, 'GLOVEBOX_LIBRARY_LIMIT');
  const wrapped = `require('zlib').createZstdCompress({ params: { 100: 22 - 2 ** 32 } })`;
  assert.equal((await sandbox.run({ code: wrapped })).status, 'error');
});

test('slow compression ends with its run, and another tenant is served meanwhile', async () => {
  const controller = new AbortController();
  const started = Promise.withResolvers();
  const code = `const data = crypto.randomBytes(1e6).toString('hex'); console.log('begun');
    for (;;) require('zlib').brotliCompressSync(data)`;
  const slow = sandbox.run({ code, tenant: 'slow', signal: controller.signal, onLog: started.resolve });
  await started.promise;
  assert.equal(await run(sandbox, `require('zlib').gzipSync('').length`, { tenant: 'quick' }), 20);
  controller.abort();
  assert.equal((await slow).status, 'aborted');
});

test("a session's stream goes on from one run to the next", async (t) => {
  const session = await sandbox.session();
  t.after(() => session.close());
  await run(session, `const zlib = require('zlib'); const stream = zlib.createGzip(); stream.write('a')`);
  assert.equal(await run(session, `zlib.gunzipSync(Buffer.concat(await stream.end('b').toArray())).toString()`), 'ab');
});
