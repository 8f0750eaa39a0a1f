import { deepStrictEqual, equal, match, ok } from 'node:assert/strict';
import { afterEach, test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { engine, gate, host, makeSandbox, valueFrom } from '../../support/sandbox.js';
import { residentMib, workerPids } from '../../support/workers.js';

const sandbox = makeSandbox({ globals: { host }, memoryLimit: 64 });
const statusOf = async (code, options) => (await sandbox.run({ code, ...options })).status;

afterEach(async () => equal(await valueFrom(sandbox, '1 + 1'), 2));

for (const code of [
  'for(;;);',
  'await host.sleep(1); for(;;);',
  "(async()=>{await 0; for(;;);})(); return 'x'",
  'for (;;) await 0',
  "/^(\\d+,?)+;$/.test('7'.repeat(60))",
  'throw {get message(){for(;;);}}',
  'Promise.reject({get message(){for(;;);}}); 1',
  'return { get a() { Promise.resolve().then(() => { for(;;); }) } }',
  'setInterval(() => {}, 1)',
  'await host.sleep(2000)',
  'for (;;) try { for(;;); } catch {} finally { continue }',
]) {
  test(`timeout: ${code}`, async () => {
    const result = await sandbox.run({ code, timeout: 200 });
    deepStrictEqual([result.status, result.error, result.output], ['timeout', 'Timed out', '']);
    // How soon after the deadline is the benchmark's to show.
    ok(result.durationMs >= 199 && result.durationMs < 1500, `${result.durationMs} ms`);
  });
}

test('host calls stop at the timeout', async () => {
  let calls = 0;
  equal(
    await statusOf('do await count(); while(true)', { timeout: 200, globals: { count: () => sleep(5, calls++) } }),
    'timeout',
  );
  const atEnd = calls;
  await sleep(50);
  ok(atEnd > 0 && calls === atEnd);
});

test('CPU time adds up across awaits, and waiting is free', async () => {
  const result = await sandbox.run({
    code: 'for (;;) { for (const end = Date.now() + 3; Date.now() < end; ); await host.sleep(1) }',
    cpuTimeout: 60,
    timeout: 20_000,
  });
  equal(result.status, 'timeout');
  ok(result.cpuMs >= 60 && result.durationMs < 10_000);
  const waited = await sandbox.run({ code: 'await host.sleep(300)', cpuTimeout: 100 });
  ok(waited.success && waited.cpuMs < 100 && waited.durationMs >= 150);
});

test('logs written before a kill are kept', async () => {
  for (const end of ['for(;;);', 'new Array(6e8).fill(1.5)']) {
    const result = await sandbox.run({ code: `console.log('before'); ${end}`, timeout: 200 });
    match(result.status, /timeout|memory/);
    deepStrictEqual(result.logs, [{ level: 'log', text: 'before' }]);
  }
});

const HOGS = [
  "const d={}; for(let n=0;;n++) d['row'+n]=n",
  'const k=[]; for(let i=0;i<200;i++) k.push(new Float64Array(5e5).fill(i))',
  'await new Promise(()=>setTimeout(()=>{const k=[];for(;;)k.push([k.length])},1))',
  'const k=[]; for(let i=0;i<40;i++) k.push("x".repeat(2e7).toUpperCase()); k.length',
  'const k=[]; for(let i=0;i<8;i++) { k.push(new ArrayBuffer(1e8, { maxByteLength: 2e8 })); new Uint8Array(k[i]).fill(1) }',
  'const k=[]; for(let i=0;i<200;i++) { k.push(new ArrayBuffer(4e6, { maxByteLength: 5e6 })); new Uint8Array(k[i]).fill(1); await host.echo() }',
  'const b = new ArrayBuffer(2e8, { maxByteLength: 3e8 }); new Uint8Array(b).fill(1); 1',
];
const V8_HOGS = [
  'const k=[]; for(let i=0;i<6;i++) { k.push(new WebAssembly.Memory({initial:1600})); new Uint8Array(k[i].buffer).fill(1) }',
  'const k=[], s="x".repeat(1e6), g=new Intl.Segmenter(); for(let i=0;i<400;i++) k.push(g.segment(s))',
];

for (const code of engine === 'v8' ? [...HOGS, ...V8_HOGS] : HOGS) {
  test(`memory: ${code}`, async () => {
    const result = await sandbox.run({ code, timeout: 30_000, allowEval: code.includes('WebAssembly') });
    deepStrictEqual([result.status, result.error], ['memory', 'Exceeded the memory limit of 64 MiB']);
    for (const pid of workerPids()) ok(residentMib(pid, 'VmHWM') < 500, `${residentMib(pid, 'VmHWM')} MiB were held`);
  });
}

test('garbage, and memory within the limit, are no offence', async () => {
  const options = { timeout: 30_000 };
  equal(
    await valueFrom(sandbox, 'let n = 0; for (let i = 0; i < 60; i++) n += new Uint8Array(1e7).fill(1)[5]; n', options),
    60,
  );
  equal(
    await valueFrom(
      sandbox,
      'let n = 0; for (let i = 0; i < 40; i++) n += Array.from({ length: 1e5 }, () => ({})).length; n',
      options,
    ),
    4e6,
  );
  const large = await sandbox.run({
    code: 'const k = new Uint8Array(45e6).fill(1); await host.sleep(1); k.length',
    tenant: 'large',
  });
  ok(large.success && large.memoryBytes >= 40e6, `${large.status}, ${large.memoryBytes}`);
  ok((await sandbox.run({ code: '1', tenant: 'large' })).memoryBytes < 8e6);
});

test('what crosses into a guest counts as its memory', async () => {
  const huge = 'x'.repeat(8e7);
  const reply = await sandbox.run({ code: 'await big()', globals: { big: () => huge }, memoryLimit: 16 });
  equal(reply.error, 'Exceeded the memory limit of 16 MiB');
  equal(await statusOf('1', { params: huge, memoryLimit: 16 }), 'memory');
});

for (const first of ['', 'console.log("visible");']) {
  test(`a hog beside a spinner is the one that is blamed ${first}`, async (t) => {
    const one = makeSandbox({ workers: 1, memoryLimit: 32, timeout: 30_000 }, t);
    const spinner = one.run({
      code: `${first} for (const end = Date.now() + 1200; Date.now() < end; ); 1`,
      tenant: 'a',
    });
    const hog = one.run({ code: first + HOGS[4], tenant: 'b' });
    deepStrictEqual([(await spinner).status, (await hog).status], ['ok', 'memory']);
  });
}

test('resident memory levels off', async (t) => {
  const before = new Set(workerPids());
  const one = makeSandbox({ workers: 1 }, t);
  for (let i = 0; i < 1500; i++)
    await one.run({
      code: i % 2 ? 'Promise.reject(new Uint8Array(1e6).fill(1)); 1' : `Symbol.for("k".repeat(1e6) + ${i}); 1`,
    });
  for (const pid of workerPids()) if (!before.has(pid)) ok(residentMib(pid) < 400, `${residentMib(pid)} MiB`);
});

test('tenants that come only once do not fill a worker with their isolates', async (t) => {
  const before = new Set(workerPids());
  const one = makeSandbox({ workers: 1 }, t);
  for (let i = 0; i < 600; i++) await valueFrom(one, '1', { tenant: `passer-by ${i}` });
  for (const pid of workerPids()) if (!before.has(pid)) ok(residentMib(pid) < 400, `${residentMib(pid)} MiB`);
});

test('bytes that have crossed are not held against a guest, and collecting them gives it nothing', async () => {
  const options = { memoryLimit: 16, timeout: 60_000, globals: { put() {} } };
  for (const step of ['await put(bytes)', 'await crypto.subtle.digest("SHA-1", bytes)']) {
    const code = `const bytes = new Uint8Array(2 ** 20).fill(1); for (let i = 0; i < 200; i++) ${step}; 1`;
    equal(await statusOf(code, options), 'ok');
  }
  equal(await valueFrom(sandbox, 'typeof gc', { tenant: 'new' }), 'undefined');
});

test("an isolate that is disposed of keeps nothing of its run's", async (t) => {
  const before = new Set(workerPids());
  const one = makeSandbox({ workers: 1, outputLimit: 1 }, t);
  const params = new Uint8Array(4e6).fill(1);
  for (let i = 0; i < 150; i++) equal((await one.run({ code: '"too long"', params })).status, 'output');
  for (const pid of workerPids()) if (!before.has(pid)) ok(residentMib(pid) < 400, `${residentMib(pid)} MiB`);
});

test('bytes past the output limit are refused before they are copied', async () => {
  const bytes = 'new Uint8Array(40 * 2 ** 20)';
  equal(await statusOf(bytes), 'output');
  equal(await statusOf(`throw Object.assign(new Error(), { bytes: ${bytes} })`), 'output');
  equal(await valueFrom(sandbox, `try { host.echo(${bytes}) } catch ({ name }) { name }`), 'RangeError');
});

test('output counts the value and the logs together, in bytes', async () => {
  equal(await statusOf("for(;;) console.log('x'.repeat(999))", { timeout: 30_000 }), 'output');
  equal(await statusOf('"€€€"', { outputLimit: 9 }), 'ok');
  equal(await statusOf('"€€€"', { outputLimit: 8 }), 'output');
  const both = await sandbox.run({ code: 'console.log("12345"); "67890"', outputLimit: 9 });
  deepStrictEqual([both.status, both.logs.length, both.value], ['output', 1, undefined]);
  equal(await statusOf('throw new Error("x".repeat(1e6))', { outputLimit: 1000 }), 'output');
  equal(await statusOf('null.x', { outputLimit: 0 }), 'error');
  equal(await statusOf('let a = [1]; for (let i = 0; i < 60; i++) a = [a, a]; a', { outputLimit: 10_000 }), 'output');
  equal(await statusOf('new Uint8Array(5000)', { outputLimit: 5100 }), 'ok');
});

test('an abort ends a run wherever it is', async () => {
  equal(await statusOf('1', { signal: AbortSignal.abort() }), 'aborted');
  for (const rest of ['for(;;);', 'await host.sleep(3000)']) {
    const controller = new AbortController();
    const { pass, reached } = gate();
    const running = statusOf(`pass(); ${rest}`, { signal: controller.signal, timeout: 60_000, globals: { pass } });
    await reached;
    controller.abort();
    equal(await running, 'aborted');
  }
  const controller = new AbortController();
  const queued = Array.from({ length: 30 }, () => statusOf('for(;;);', { signal: controller.signal, timeout: 60_000 }));
  await sleep(30);
  controller.abort();
  deepStrictEqual(new Set(await Promise.all(queued)), new Set(['aborted']));
});
