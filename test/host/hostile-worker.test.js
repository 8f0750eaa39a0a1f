// The worker is replaced by one that lies. Whatever it sends, each run gets one result and the host lives.
import { deepStrictEqual, equal, match, ok } from 'node:assert/strict';
import { cpSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { chmod } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { after, test } from 'node:test';
import { pathToFileURL } from 'node:url';
import * as fc from 'fast-check';
import { ToHost } from '../../dist/protocol/messages.js';
import { frames } from '../support/frames.js';

const folder = mkdtempSync(join(tmpdir(), 'glovebox-'));
after(() => rmSync(folder, { recursive: true }));
await chmod(folder, 0o755);
cpSync(new URL('../../dist', import.meta.url), join(folder, 'dist'), { recursive: true });
writeFileSync(join(folder, 'package.json'), '{ "type": "module" }');
const { Sandbox } = await import(pathToFileURL(join(folder, 'dist/index.js')));

/** One run on a worker that greets, and answers with these bytes and then this code. */
async function runAgainst(bytes, options = {}, then = '') {
  const send = (buffer) => `process.stdout.write(Buffer.from('${buffer.toString('hex')}', 'hex'))`;
  const greeting = frames([[[ToHost.Ready, 'v8', '']]]);
  writeFileSync(
    join(folder, 'dist/worker/main.cjs'),
    `${send(greeting)}; process.stdin.once('data', () => { ${send(bytes)}; ${then} })`,
  );
  const sandbox = new Sandbox({ workers: 1, memoryBudget: 256 });
  try {
    return await sandbox.run({ code: '1', timeout: 100, ...options });
  } finally {
    await sandbox.close();
  }
}

const started = [[ToHost.Started, 1, 0, true]];
const done = (status, ...bodies) => [[ToHost.Done, 1, status, null, 1, 1, 1, false], ...bodies];

test('garbage ends the run as crashed', async () => {
  equal((await runAgainst(Buffer.from('this is not a frame'))).status, 'crashed');
});

test('the host keeps the time limit', async () => {
  equal((await runAgainst(frames([started]))).status, 'timeout');
  equal((await runAgainst(frames([]))).status, 'timeout');
  const chatter = `setInterval(() => process.stdout.write(Buffer.from('${frames([started]).toString('hex')}', 'hex')), 5)`;
  equal((await runAgainst(frames([started]), { timeout: 10 }, chatter)).status, 'timeout');
});

test('the host keeps the output limit', async () => {
  equal((await runAgainst(frames([done('ok', 'S', 'x'.repeat(200))]), { outputLimit: 100 })).status, 'output');
  const repeats = done('ok', '["~",10,"Uint8Array",0,50]', new ArrayBuffer(50), '\x000,50\x00'.repeat(20));
  equal((await runAgainst(frames([repeats]), { outputLimit: 100 })).status, 'output');
  const logs = Array(50).fill([[ToHost.Log, 1, 'log'], '0123456789']);
  const { status, logs: kept } = await runAgainst(frames([...logs, done('ok')]), { outputLimit: 100 });
  deepStrictEqual([status, kept.length], ['output', 10]);
});

test('the host watches resident memory from outside', async () => {
  const hog = 'globalThis.kept = []; for (let i = 0; i < 30; i++) kept.push(Buffer.alloc(5e7, 1))';
  equal(
    (await runAgainst(frames([started]), { memoryLimit: 16, timeout: 30_000 }, `setTimeout(() => { ${hog} }, 30)`))
      .status,
    'memory',
  );
});

test('a worker cannot hand a run back for ever', async () => {
  const returns = Array.from({ length: 2000 }, (_, id) => frames([[[ToHost.Returned, id + 1]]]).toString('hex'));
  const again = `const left = ${JSON.stringify(returns)}; const next = () => process.stdout.write(Buffer.from(left.shift() ?? '', 'hex')); process.stdin.on('data', next); next()`;
  const result = await runAgainst(frames([]), {}, again);
  equal(result.status, 'crashed');
});

test('any sequence of well-formed lies ends in one sound result', async () => {
  const id = fc.constantFrom(1, 1, 1, 2);
  const wire = fc.constantFrom(
    [],
    ['J', '[1]'],
    ['J', '{"length":1}'],
    ['J', 'null'],
    ['J', '{'],
    ['J', new ArrayBuffer(1)],
    ['["~",3]', ''],
    ['["~",13,1,""]', ''],
    ['["~",10,"Uint8Array",0,2]', new ArrayBuffer(2), '\0-1,x\0\0'],
    [new ArrayBuffer(1), '', new ArrayBuffer(1)],
    ['S', '\u001b[2J'],
    ['J', '{"message":{"a":1},"stack":5}'],
  );
  const message = fc.oneof(
    fc.tuple(fc.tuple(fc.constant(ToHost.Log), id, fc.constantFrom('log', 'warn')), wire),
    fc.tuple(fc.tuple(fc.constant(ToHost.Call), id, fc.nat(3), fc.nat(3)), wire),
    fc.tuple(fc.tuple(fc.constant(ToHost.Started), id, fc.nat(), fc.boolean())),
    fc.tuple(fc.tuple(fc.constantFrom(ToHost.Stuck, ToHost.Overdue, ToHost.Provisional), id), wire),
    fc.tuple(fc.tuple(fc.constant(ToHost.Request), fc.nat(), fc.nat(), fc.nat(), fc.boolean(), fc.boolean())),
    fc.tuple(fc.tuple(fc.constant(ToHost.Resize), fc.nat(), fc.nat(), fc.nat())),
    fc.tuple(fc.constant([ToHost.Ready, 'quickjs', ''])),
  );
  const ending = fc.tuple(fc.constantFrom('ok', 'error', 'timeout'), wire).map((parts) => done(...parts.flat()));
  await fc.assert(
    fc.asyncProperty(fc.array(message, { maxLength: 5 }), ending, async (lies, last) => {
      const result = await runAgainst(frames([...lies.map(([head, bodies = []]) => [head, ...bodies]), last, last]), {
        globals: { echo: (value) => value },
      });
      match(result.status, /^(ok|error|timeout|memory|crashed)$/);
      match(result.error, /^[^\p{Cc}]*$/u);
      ok(typeof result.output === 'string' && result.success === (result.error === ''));
      if (result.exception)
        deepStrictEqual(
          ['name', 'message', 'stack'].map((key) => typeof result.exception[key]),
          Array(3).fill('string'),
        );
    }),
    { seed: 20270102, numRuns: 30 },
  );
});
