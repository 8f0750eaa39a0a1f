import { deepStrictEqual, equal, match, rejects } from 'node:assert/strict';
import { test } from 'node:test';
import { createContext, runInContext } from 'node:vm';
import { host, makeSandbox, valueFrom } from '../../support/sandbox.js';
import { workerPids } from '../../support/workers.js';

const sandbox = makeSandbox({ globals: { host } });

const STEPS = [
  'var a = 1; let b = 2; const { c, d: [e] } = { c: 3, d: [4] }; class K { static n = 5 } implicit = 6',
  'function outer() { return inner() + b } function inner() { return 10 }',
  'b += 1; a++; [a, b, c, e, K.n, implicit, outer()].join()',
  'function inner() { return 20 } outer()',
  'var a; a',
  'let q = 1; if (q) { function inBlock() { return 7 } } 0',
  'inBlock()',
  'try { c = 0 } catch (error) { error.name }',
  'Array.prototype.sum = function () { return this[0] + this[1] }; 0',
  '[a, b].sum() + outer.name + typeof globalThis.outer',
  'const seen = globalThis.seen ?? "unset"; seen',
  'const escape = globalThis.escape; escape(" ")',
  'function readFirst() { return first } 0',
  'const first = 8, [second] = [readFirst()], {} = {}, third = () => {}\n[second, third.name].join()',
  'let bare, other\n(bare = second)',
  'class Tight {}Tight.name + bare',
];

for (const prefix of ['', 'await host.sleep(0); void 0; ']) {
  test(`a session reads back what a node:vm context does${prefix && ', across top-level await'}`, async () => {
    const session = await sandbox.session();
    const context = createContext();
    for (const code of STEPS) equal(await valueFrom(session, prefix + code), runInContext(code, context), code);
    await session.close();
  });
}

test('runs take turns, and sessions do not see each other or plain runs', async () => {
  const [one, two] = await Promise.all([sandbox.session({ tenant: 't' }), sandbox.session({ tenant: 't' })]);
  const runs = ['let n = await host.echo(1)', 'await host.sleep(10); n *= 5', 'n + 1'].map((code) =>
    valueFrom(one, code),
  );
  equal((await Promise.all(runs))[2], 6);
  equal(await valueFrom(two, 'typeof n'), 'undefined');
  equal(await valueFrom(sandbox, 'typeof n', { tenant: 't' }), 'undefined');
});

test('globals, host functions, imports and modules persist; params and timers do not', async () => {
  const session = await sandbox.session({
    globals: { state: { n: 1 } },
    modules: { counter: 'let n = 0; exports.next = () => ++n' },
  });
  await valueFrom(
    session,
    'import { next } from "counter"; const { echo } = host; state.n += next(); setTimeout(() => state.n = 0, 5); return',
    { params: 1 },
  );
  deepStrictEqual(await valueFrom(session, 'await host.sleep(20); [state.n, next(), await echo(3), params]'), [
    2,
    2,
    3,
    {},
  ]);
  equal(await valueFrom(session, 'enum E { A = 7 }; const typed: number = E.A; typed', { lang: 'typescript' }), 7);
});

test('an error leaves the state as it was, with the right frames for older code', async () => {
  const session = await sandbox.session();
  await valueFrom(session, 'let n = 1;\nconst fail = () => { throw new Error("old") }', { filename: 'first.js' });
  match(
    (await session.run({ code: 'fail()', filename: 'second.js' })).exception.stack,
    /first\.js:2:.*\n.*second\.js:1:/,
  );
  for (const code of [
    'let x = ;',
    'Promise.reject(new Error("r")); 1',
    'Promise.reject(new Error("r")); await host.sleep(2000)',
    'await new Promise(() => {})',
  ]) {
    equal((await session.run({ code })).status, 'error', code);
  }
  equal((await session.run({ code: 'n++', signal: AbortSignal.abort() })).status, 'aborted');
  equal(await valueFrom(session, 'n'), 1);
});

test('a declaration that fails, or is not reached, leaves its name as it was', async () => {
  const session = await sandbox.session({ modules: { broken: 'throw new Error("no")' } });
  await valueFrom(session, 'const kept = 1');
  for (const code of [
    'const made = 2, kept = null.x, fresh = 3',
    'null.x; class kept {} let fresh',
    'import kept, { fresh } from "broken"',
  ]) {
    equal((await session.run({ code })).status, 'error', code);
    deepStrictEqual(await valueFrom(session, '[kept, made, typeof fresh]'), [1, 2, 'undefined'], code);
  }
  match((await session.run({ code: 'fresh' })).error, /not defined/);
});

test('exported declarations are kept, and a failure beside a declaration has its own column', async () => {
  const session = await sandbox.session();
  await valueFrom(session, 'export const a = 1, b = 2;export class C {}export default class D {}');
  deepStrictEqual(await valueFrom(session, '[a, b, C.name, D.name]'), [1, 2, 'C', 'D']);
  for (const code of ['const p = 1, q = 2, r = missing()', 'const p = 1;class Q {}missing()']) {
    const [kept, fresh] = await Promise.all([session.run({ code }), sandbox.run({ code })]);
    equal(/:1:\d+/.exec(kept.exception.stack)[0], /:1:\d+/.exec(fresh.exception.stack)[0], code);
  }
});

test('a declaration that ends in an import, or in a call of the main function, is kept', async () => {
  const session = await sandbox.session({ modules: { m: 'export let n = 3' } });
  await valueFrom(session, 'import { n } from "m"; const a = n, b = n\nconst {} = {}');
  await valueFrom(session, 'const c = main(), d = main()\nexport default function main() { return 4 }');
  deepStrictEqual(await valueFrom(session, '[a, b, c, d]'), [3, 3, 4, 4]);
});

const lost = async (session) => {
  for (let i = 0; i < 2; i++) {
    const { status, error, exception } = await session.run({ code: 'typeof n' });
    deepStrictEqual([status, exception?.code], ['error', 'GLOVEBOX_SESSION_LOST']);
    match(error, /lost its state/);
  }
};

test('each run has its own time, and a session that a limit cost its state says so', async () => {
  const session = await sandbox.session({ timeout: 500 });
  for (let i = 0; i < 4; i++) await valueFrom(session, 'var n = 1; await host.sleep(150)');
  equal((await session.run({ code: 'for(;;);', timeout: 50 })).status, 'timeout');
  await lost(session);
});

test('memory is limited for the session as a whole', async () => {
  for (const piece of ['new Uint8Array(8e6)', 'new Uint8Array(new ArrayBuffer(8e6, { maxByteLength: 9e6 }))']) {
    const session = await sandbox.session({ memoryLimit: 32 });
    let status = 'ok';
    for (let i = 0; i < 30 && status === 'ok'; i++)
      ({ status } = await session.run({ code: `(globalThis.n ??= []).push(${piece}.fill(1))` }));
    equal(status, 'memory', piece);
    await lost(session);
  }
});

test('a session whose worker has died says so', async () => {
  const session = await sandbox.session();
  await valueFrom(session, 'let n = 1');
  for (const pid of workerPids()) process.kill(pid, 'SIGKILL');
  const next = sandbox.session();
  match((await session.run({ code: 'n' })).status, /crashed|error/);
  equal(await valueFrom(await next, '1'), 1);
  await lost(session);
});

test('mistakes in using a session are refused', async () => {
  const session = await sandbox.session({ tenant: 'a' });
  await rejects(session.run({ code: '1', tenant: 'b' }), { field: 'tenant' });
  await rejects(session.run({ code: '1', lang: 'python3' }), { field: 'lang' });
  await valueFrom(session, 'import { v } from "m"', { lang: 'typescript', modules: { m: 'exports.v = 1' } });
  equal(await valueFrom(session, 'v'), 1);
  await rejects(session.run({ code: '1', modules: { m: 'exports.v = 2' } }), { field: 'modules.m' });
  await rejects(sandbox.session({ timeuot: 1 }), { code: 'GLOVEBOX_UNKNOWN_OPTION' });
  const runs = [session.run({ code: 'for(;;);', timeout: 60_000 }), session.run({ code: '1' })];
  await session[Symbol.asyncDispose]();
  deepStrictEqual(
    (await Promise.all(runs)).map(({ status }) => status),
    ['aborted', 'aborted'],
  );
  await rejects(session.run({ code: '1' }), { code: 'GLOVEBOX_CLOSED' });
});
