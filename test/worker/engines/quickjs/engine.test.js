// What is particular to the portable engine. test/snippets and test/stdlib run on it too.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { blocking } from 'glovebox';
import { eventually, gate, makeSandbox, valueFrom } from '../../../support/sandbox.js';
import { childrenMib } from '../../../support/workers.js';

const sandbox = makeSandbox({ engine: 'quickjs', workers: 1, timeout: 20_000 });
const value = (code, options) => valueFrom(sandbox, code, options);

test('the result and the probe name the engine', async () => {
  assert.equal((await sandbox.run({ code: '1' })).engine, 'quickjs');
  assert.equal((await sandbox.probe()).engine, 'quickjs');
});

test('every run of a batch starts from the image, with a seed of its own', async () => {
  const code = `
    const seen = [typeof mark, [].mark, Symbol.keyFor(Symbol.iterator), RegExp.lastMatch, Object.isFrozen(JSON)];
    globalThis.mark = Array.prototype.mark = 1; Object.freeze(JSON); /x/.test('x');
    // Now and then a run outgrows the memory that it started in.
    if (params % 50 === 49) new Uint8Array(2e7).fill(1);
    [seen.join(), Math.random(), params]`;
  const results = await Promise.all(Array.from({ length: 400 }, (_, params) => value(code, { params, tenant: 'a' })));
  assert.deepEqual(new Set(results.map(([seen]) => seen)), new Set(['undefined,,,,false']));
  assert.equal(new Set(results.map(([, random]) => random)).size, 400);
  assert.deepEqual(
    results.map(([, , params]) => params),
    [...results.keys()],
  );
});

test("a snippet's top-level names are its own, and do not reach the libraries", async () => {
  const code =
    'const Map = 1, Uint8Array = 2; class Set {}; var shown = 3; [Buffer.from("a").length, globalThis.shown]';
  assert.deepEqual(await value(code), [1, 3]);
});

test('call sites give out no function, so the private eval stays private', async () => {
  const code = `
    Error.prepareStackTrace = (_, sites) => sites.map((site) => site.getFunction());
    const found = new Error().stack;
    Error.prepareStackTrace = undefined;
    [found.length > 1, found.filter(Boolean).length]`;
  assert.deepEqual(await value(code), [true, 0]);
});

test('RegExp.$1 and its kind work, in a snippet and in a module', async () => {
  const code = `const seen = [RegExp.$1];
    /(\\d)(x)?-(\\d)/.test('a1-2b');
    seen.push(RegExp.$1, RegExp.$2, RegExp.lastParen, RegExp['$&'], RegExp.leftContext, RegExp.rightContext);
    'no'.match(/(y)es/);
    seen.push(RegExp.$1, 'yyyy-MM'.replace(/(y+)/, '') && RegExp.$1)
    seen`;
  assert.deepEqual(await value(code), ['', '1', '', '2', '1-2', 'a', 'b', '1', 'yyyy']);
  const modules = { old: 'module.exports = (text) => /(\\d+)/.test(text) && RegExp.$1' };
  assert.equal(await value('require("old")("a42")', { modules }), '42');
});

test("an error's first frame is where it was made, not its class", async () => {
  const { exception } = await sandbox.run({ code: 'class A extends Error {}\nclass B extends A {}\nthrow new B("m")' });
  assert.match(exception.stack, /^Error: m\n {4}at snippet\.js:3:\d+$/);
});

test("a host function's failure names the line that called it", async () => {
  const globals = { boom: () => Promise.reject(new Error('boom')) };
  const { exception } = await sandbox.run({ code: 'await 0;\nawait boom()', globals, tenant: 'acme' });
  assert.match(exception.stack, /^Error: boom\n {4}at acme\/snippet\.js:2:\d+$/);
});

test('text crosses whole: NUL, lone surrogates and U+FFFD, short and long', async () => {
  const sample = 'a\0é한\ufffd\ud800x\udc01😀\udbff';
  for (const text of [sample, sample.repeat(20_000)]) {
    const { value, logs } = await sandbox.run({ code: 'console.log(params); [params, params.length]', params: text });
    assert.deepEqual([value, logs[0].text], [[text, text.length], text]);
  }
  assert.equal(await value('"\ud800".charCodeAt(0)'), 0xd800);
});

for (const [name, code] of Object.entries({
  'one large string': '"x".repeat(4e7).length',
  'many large strings': 'const k = []; for (let i = 0; i < 40; i++) k.push(String(i).repeat(1e6)); 1',
  'a string that doubles': 'let s = "ab"; for (let i = 0; i < 25; i++) s += s; s.indexOf("c")',
  'one typed array': 'new Float64Array(5e6).length',
  'many typed arrays': 'const k = []; for (let i = 0; i < 40; i++) k.push(new Uint8Array(1e6)); 1',
  'a buffer that is resized': 'new ArrayBuffer(1, { maxByteLength: 1e9 }).resize(4e7)',
  'shared buffers': 'const k = []; for (let i = 0; i < 40; i++) k.push(new SharedArrayBuffer(1e6)); 1',
  'a hog that catches': 'const k = []; for (;;) try { k.push([k.length]); } catch {}',
  'a hog in a promise': 'new Promise(() => { const k = []; for (;;) k.push([k.length]); }).catch(() => 1)',
  'a hog in an async function': '(async () => { await 0; const k = []; for (;;) k.push({}); })().catch(() => 1)',
  'a chain of promise jobs': 'const k = []; (function more() { k.push(Promise.resolve().then(more)); })()',
})) {
  test(`the memory limit holds for ${name}`, async () => {
    assert.equal((await sandbox.run({ code, memoryLimit: 16 })).status, 'memory');
    assert.equal(await value('1 + 1'), 2);
  });
}

test('cyclic garbage is collected before it counts against the limit', async () => {
  const code =
    'const kept = new Uint8Array(12e6); for (let i = 0; i < 3e5; i++) { const a = {}; a.self = a; } kept.length';
  const result = await sandbox.run({ code, memoryLimit: 16 });
  assert.equal(result.value, 12e6);
  assert.ok(result.memoryBytes > 12e6 && result.memoryBytes < 17e6, `${result.memoryBytes}`);
});

for (const [name, code] of Object.entries({
  'a regular expression': '/^(\\d+,?)+;$/.test("7".repeat(60))',
  'a string search': '"a".repeat(1e7).indexOf("a".repeat(1e5) + "b")',
  'a search of a huge array-like': 'Array.prototype.lastIndexOf.call({ length: 2 ** 50 }, 1)',
  'copying within a huge array-like': 'Array.prototype.copyWithin.call({ length: 2 ** 50 }, 1, 2)',
  'big integers': 'for (const n = 7n ** 300000n; ; ) n.toString()',
})) {
  test(`the time limit holds inside ${name}, and a waiting run in the same worker goes on`, async () => {
    const { pass, open, reached } = gate();
    const globals = { wait: pass };
    const bystander = value('const kept = [1, 2]; console.log("seen"); await wait(); return kept', { globals });
    await reached;
    const { status, durationMs } = await sandbox.run({ code, timeout: 200 });
    assert.equal(status, 'timeout');
    assert.ok(durationMs < 2000, `${durationMs} ms`);
    open();
    assert.deepEqual(await bystander, [1, 2]);
  });
}

test('a session goes on, on another thread, while a spinner holds the one that it had', async () => {
  const session = await sandbox.session({ tenant: 'a' });
  await session.run({ code: 'let kept = new Uint8Array(2e7).fill(7)' });
  const abort = new AbortController();
  const spinner = sandbox.run({ code: 'for (;;);', tenant: 'b', signal: abort.signal });
  await sleep(100);
  const grown = await session.run({ code: 'const more = new Uint8Array(2e7).fill(8); kept.at(-1)' });
  abort.abort();
  assert.deepEqual([grown.value, (await spinner).status], [7, 'aborted']);
  // Its first thread is free again, and must see the memory as it has grown since.
  for (let i = 0; i < 5; i++) assert.equal((await session.run({ code: '"x".repeat(1e6) && more.at(-1)' })).value, 8);
  await session.close();
});

test("a closed session's memory serves another tenant as new", async () => {
  for (let i = 0; i < 20; i++) {
    const session = await sandbox.session({ tenant: `tenant ${i}` });
    const code =
      'const seen = [typeof secret, new Uint8Array(2e6).some(Boolean)]; var secret = new Uint8Array(2e6).fill(9); seen';
    assert.deepEqual((await session.run({ code })).value, ['undefined', false]);
    await session.close();
  }
});

test('modules of the same text keep their own names, and one that QuickJS cannot load is an error', async () => {
  const padding = `// ${'-'.repeat(2000)}\n`;
  const text = `${padding}exports.stack = new Error().stack; exports.text = String(function kept() {})`;
  for (const name of ['a.js', 'b.js', 'a.js']) {
    const { stack, text: source } = await value(`require('${name}')`, { modules: { [name]: text } });
    assert.deepEqual([/\w\.js:\d+/.exec(stack)[0], source], [`${name}:2`, 'function kept() {}']);
  }
  const modules = { big: `${padding}exports.n = 0x${'f'.repeat(300_000)}n` };
  assert.equal((await sandbox.run({ code: 'require("big")', modules })).status, 'error');
});

test('500 runs wait on a host function at once on one worker', async () => {
  const { pass, open } = gate();
  let waiting = 0;
  const globals = { wait: () => ++waiting && pass() };
  const runs = Array.from({ length: 500 }, (_, params) => value('await wait(); return params', { params, globals }));
  for (const count of [100, 200, 300, 400, 500]) await eventually(() => waiting >= count, `${count} runs wait`);
  open();
  assert.deepEqual(await Promise.all(runs), [...runs.keys()]);
});

test('deep recursion, in code and in built-ins, is an error that a snippet can catch', async () => {
  for (const code of [
    '(function f() { f(); })()',
    '(function f() { [1].map(f); })()',
    'JSON.parse("[".repeat(1e6))',
    'let a = []; for (let i = 0; i < 1e5; i++) a = [a]; JSON.stringify(a)',
    'let a = []; for (let i = 0; i < 1e5; i++) a = [a]; a.flat(Infinity)',
    'let p = {}; for (let i = 0; i < 1e5; i++) p = new Proxy(p, {}); p.x',
    'new RegExp("(".repeat(1e5))',
    '(function f() { (1).toLocaleString(); f(); })()',
  ]) {
    assert.equal(await value(`try { ${code}; } catch { return "caught"; }`), 'caught', code);
  }
});

test('an unhandled rejection fails the run whatever the collector does, and caught ones are linear', async () => {
  const rows = 'Array.from({ length: 100_000 }, (_, id) => ({ id })).length';
  assert.equal((await sandbox.run({ code: `async function f() { throw Error('lost') } f(); ${rows}` })).error, 'lost');
  const caught = 'let n = 0; for (let i = 0; i < 100_000; i++) try { await Promise.reject(i) } catch { n++ } n';
  assert.equal(await value(caught), 100_000);
});

test('a setter or a read-only item on Array.prototype changes no value, error or host call', async () => {
  const expected = { list: [1, undefined, ['"\n']], map: new Map([[1n, new Date(0)]]) };
  const source = `({ list: [1, undefined, ['"\\n']], map: new Map([[1n, new Date(0)]]) })`;
  for (const item of ['0, { set() { throw Error("set") } }', '0, { value: 1 }']) {
    const patch = `Object.defineProperty(Array.prototype, ${item});`;
    assert.deepEqual(await value(`${patch} echo(${source})`, { globals: { echo: (given) => given } }), expected);
    const { status, error } = await sandbox.run({ code: `${patch} throw Error('mine')` });
    assert.deepEqual([status, error], ['error', 'mine']);
  }
  assert.equal(await value('JSON.stringify({ a: 1, b: 2 }, ["a"], 1)'), '{\n "a": 1\n}');
});

test("a thread that sleeps in one guest's call does not keep the memory of another that has ended", async (t) => {
  const own = makeSandbox({ engine: 'quickjs', workers: 1, timeout: 60_000, memoryLimit: 512 }, t);
  const [holding, sleeping] = [gate(), gate()];
  const holder = valueFrom(own, 'const held = new Uint8Array(400e6).fill(1); await wait(); held.length', {
    globals: { wait: async () => holding.pass() },
  });
  await holding.reached;
  // The thread that was used last is used next, so give the holder time to leave it.
  await sleep(200);
  const sleeper = valueFrom(own, 'wait() + 1', { globals: { wait: blocking(sleeping.pass) } });
  await sleeping.reached;
  const beforeMib = childrenMib();
  holding.open();
  assert.equal(await holder, 400e6);
  await eventually(() => childrenMib() < beforeMib - 300, 'the memory is given back');
  sleeping.open(1);
  assert.equal(await sleeper, 2);
});
