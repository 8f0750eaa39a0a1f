// No guest costs another its session, and a session outlasts the failures that leave its state whole.
import { deepStrictEqual, equal, match, ok } from 'node:assert/strict';
import { test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { gate, host, makeSandbox, valueFrom } from '../../../support/sandbox.js';
import { workerPids } from '../../../support/workers.js';
import { computing, lostSessions, OFFENCES, openSessions, tally, times } from './support.js';

test("no one-shot run's overrun reaches a session", async (t) => {
  const sandbox = makeSandbox({ timeout: 20_000, memoryLimit: 64 }, t);
  const sessions = await openSessions(sandbox, 6, (index) => (index % 2 ? { tenant: `keeper-${index}` } : {}));
  for (const [index, offence] of OFFENCES.entries()) {
    const options = index % 2 ? { tenant: 'keeper-1' } : {};
    equal((await sandbox.run({ code: offence, ...options })).status, 'memory', offence);
  }
  deepStrictEqual(await lostSessions(sessions), []);
});

test("the death of one session's process reaches no other tenant's, nor one with no tenant", async (t) => {
  const sandbox = makeSandbox({}, t);
  const sessions = await openSessions(sandbox, 4, (index) => (index < 2 ? { tenant: `keeper-${index}` } : {}));
  let lostBefore = 0;
  for (const pid of workerPids()) {
    process.kill(pid, 'SIGKILL');
    await sleep(50);
    const lost = (await lostSessions(sessions)).length;
    ok(lost - lostBefore <= 1, `one process held ${lost - lostBefore} sessions`);
    lostBefore = lost;
  }
  equal(lostBefore, 4);
});

test('sessions that share a process for want of memory outlast a neighbour that overruns or is slow to stop', async (t) => {
  const sandbox = makeSandbox({ memoryBudget: 600, memoryLimit: 32, timeout: 20_000 }, t);
  const sessions = await openSessions(sandbox, 24);
  ok(workerPids().length < 24, 'the sessions share processes');
  for (const [index, code] of [...OFFENCES, 'for (;;);'].entries()) {
    const offender = await sandbox.session({ tenant: `bad-${index}` });
    match((await offender.run({ code, timeout: 2000 })).status, /memory|timeout/, code);
    await offender.close();
    deepStrictEqual(await lostSessions(sessions), [], code);
  }
});

test("a session that allocates nothing is not blamed for others' memory", async (t) => {
  const sandbox = makeSandbox({ workers: 1, globals: { host } }, t);
  const work = await computing(sandbox, 60);
  const hold = 'const held = new Uint8Array(100e6).fill(1); await host.sleep(100); held.length';
  const [session] = await openSessions(sandbox, 1);
  for (let round = 0; round < 12; round++) {
    const runs = [session.run({ code: work }), ...['a', 'b'].map((tenant) => sandbox.run({ code: hold, tenant }))];
    deepStrictEqual(tally(await Promise.all(runs)), { ok: 3 });
  }
});

test('closing many sessions at once costs the others nothing', async (t) => {
  const sandbox = makeSandbox({ timeout: 1000, globals: { host } }, t);
  const sessions = await openSessions(sandbox, 150, () => ({ tenant: 'many' }));
  const staying = sessions.slice(0, 10);
  const closing = Promise.all(sessions.slice(10).map((session) => session.close()));
  const runs = await times(10, (index) => staying[index].run({ code: 'await host.sleep(20); mine' }));
  await closing;
  deepStrictEqual([tally(runs), await lostSessions(staying)], [{ ok: 10 }, []]);
});

test('a session outlasts its output limit, and a timeout or an abort while it waits', async (t) => {
  const sandbox = makeSandbox({ globals: { host } }, t);
  const sessions = await openSessions(sandbox, 1);
  const [session] = sessions;
  const late = 'mine = "changed by a run that was over"';
  const abortOnCall = () => {
    const controller = new AbortController();
    const abort = async () => {
      await sleep(50);
      controller.abort();
      await sleep(50);
    };
    return { code: `await abort(); ${late}`, globals: { abort }, signal: controller.signal };
  };
  for (const [status, options] of [
    ['output', { code: '"x".repeat(2000)', outputLimit: 1000 }],
    ['output', { code: 'for (let i = 0; i < 50; i++) console.log("x".repeat(100))', outputLimit: 1000 }],
    ['timeout', { code: `await host.sleep(400); ${late}`, timeout: 200 }],
    ['timeout', { code: `await new Promise((r) => setTimeout(r, 400)); ${late}`, timeout: 200 }],
    ['aborted', abortOnCall()],
  ]) {
    equal((await session.run(options)).status, status, options.code);
    await valueFrom(session, 'await host.sleep(300)');
    deepStrictEqual(await lostSessions(sessions), [], options.code);
  }
});

test('a host function that runs code on its own session is refused, and the state is kept', async (t) => {
  const sandbox = makeSandbox({ timeout: 20_000 }, t);
  const again = async () => sessions[0].run({ code: '1' });
  const sessions = await openSessions(sandbox, 1, () => ({ globals: { again } }));
  const { status, error } = await sessions[0].run({ code: 'await again()' });
  equal(status, 'error');
  match(error, /session/i);
  deepStrictEqual(await lostSessions(sessions), []);
});

test("the host functions of one of a session's runs cannot be called by the next", async (t) => {
  const [session] = await openSessions(makeSandbox({}, t), 1);
  let calls = 0;
  const globals = { secret: async () => ++calls };
  equal(await valueFrom(session, 'var saved = secret; await secret()', { globals }), 1);
  equal(await valueFrom(session, 'typeof secret'), 'undefined');
  equal((await session.run({ code: 'await saved()' })).status, 'error');
  equal(calls, 1);
});

test("a session's queued run is aborted by either close", async (t) => {
  for (const closed of ['session', 'sandbox']) {
    const sandbox = makeSandbox({ timeout: 60_000 }, t);
    const session = await sandbox.session();
    const { pass, reached } = gate();
    const runs = [session.run({ code: 'await pass()', globals: { pass } }), session.run({ code: '1' })];
    await reached;
    await { session, sandbox }[closed].close();
    deepStrictEqual(tally(await Promise.all(runs)), { aborted: 2 }, closed);
  }
});

test('a run whose network is still opening when its session closes never starts', async (t) => {
  const session = await makeSandbox({}, t).session();
  let calls = 0;
  const run = session.run({ code: 'await mark()', globals: { mark: async () => ++calls }, network: { allow: [] } });
  for (let i = 0; i < 4; i++) await null;
  await session.close();
  deepStrictEqual([(await run).status, calls], ['aborted', 0]);
});
