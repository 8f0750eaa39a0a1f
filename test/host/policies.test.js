// Where a run or a session goes, and what becomes of a run whose worker dies.
import { deepStrictEqual, equal } from 'node:assert/strict';
import { test } from 'node:test';
import { placeAlone, placeRun, placeSession } from '../../dist/host/snippets/placement.js';
import { Quarantine } from '../../dist/host/snippets/quarantine.js';
import { recover, roleFor } from '../../dist/host/snippets/recovery.js';
import { admits } from '../../dist/protocol/admission.js';

const runOf = (tenant, source = 'code', isNested = false) => ({ tenant, party: tenant, source, isNested });
const spinners = (count) => Array.from({ length: count }, (_, index) => runOf(`spinner ${index}`));

for (const [rule, busy, run, hasBegun, expected] of [
  ['anything, on a free core', [], runOf('a'), false, true],
  ["another tenant's run", spinners(15), runOf('a'), false, true],
  ['nothing, past the bound on threads', spinners(16), runOf('a'), true, false],
  ['no more of the same script', [runOf('a')], runOf('a'), false, false],
  ['the same script, if it has begun', [runOf('a')], runOf('a'), true, true],
  ['one other script of the same tenant', [runOf('a')], runOf('a', 'other'), false, true],
  ['no third run of a tenant', [runOf('a'), runOf('a', 'other')], runOf('a', 'third'), true, false],
]) {
  test(`beside busy runs, a worker admits ${rule}`, () => equal(admits(busy, run, hasBegun), expected));
}

function worker(name, { tenants = [], ...others } = {}) {
  const idle = { state: 'serving', busy: [], unstarted: 0, maxUnstarted: 32, unreadLength: 0, waitsForMemory: false };
  return { name, ...idle, stays: { size: tenants.length }, holds: (tenant) => tenants.includes(tenant), ...others };
}

const nameOf = (placement) => placement?.name ?? placement ?? 'wait';
const crowd = Array(512).fill('b');
const starved = { tenants: ['b'], unstarted: 1, maxUnstarted: 1, waitsForMemory: true };

// Of two workers, tenant "b" keeps to the first.
for (const [rule, workers, run, startable, expected] of [
  ['starts the first worker', [], runOf(), 1, 'start'],
  ['starts no second for one run', [worker('x', { state: 'booting' })], runOf(), 1, 'wait'],
  ['uses an idle worker before it starts another', [worker('x')], runOf(), 1, 'x'],
  ['starts another beside a spinner', [worker('x', { busy: spinners(1) })], runOf(), 1, 'start'],
  ['takes the shorter queue', [worker('x', { unstarted: 2 }), worker('y', { unstarted: 1 })], runOf(), 0, 'y'],
  ["keeps to its tenant's worker", [worker('x', { unstarted: 5 }), worker('y')], runOf('b'), 0, 'x'],
  ['leaves it for a spinner', [worker('x', { busy: spinners(1) }), worker('y')], runOf('b'), 0, 'y'],
  ['keeps to it behind other tenants', [worker('x', { unstarted: 20 }), worker('y')], runOf('b'), 0, 'x'],
  ['leaves it if its tenant is hot', [worker('x', { unstarted: 20, tenants: ['b'] }), worker('y')], runOf('b'), 0, 'y'],
  ['spreads a burst', [worker('x', { unstarted: 1, lastTenant: 'b' }), worker('y')], runOf('b'), 0, 'y'],
  ['waits for it', [worker('x', { unstarted: 32 }), worker('y', { unstarted: 9 })], runOf('b'), 0, 'wait'],
  ['waits while results are unread', [worker('x', { unreadLength: 2 ** 24 })], runOf(), 0, 'wait'],
  ["waits behind its tenant's 512", [worker('x', { tenants: crowd })], runOf('b'), 0, 'wait'],
  ["passes another tenant's 512", [worker('x', { tenants: crowd })], runOf('a'), 0, 'x'],
  ['passes the 512 that wait for it', [worker('x', { tenants: crowd })], runOf('b', 'code', true), 0, 'x'],
  ["waits behind its tenant's run that lacks memory", [worker('x', starved)], runOf('b'), 0, 'wait'],
  ["passes another tenant's run that lacks memory", [worker('x', starved)], runOf('a'), 0, 'x'],
]) {
  test(`a run ${rule}`, () => equal(nameOf(placeRun(workers, run, startable, 1)), expected));
}

for (const [rule, workers, startable, expected] of [
  ['takes an empty worker', [worker('x', { tenants: ['a'] }), worker('y')], 0, 'y'],
  ['starts one', [worker('x', { tenants: ['a'] })], 1, 'start'],
  ['waits for one that boots', [worker('x', { state: 'booting' })], 1, 'wait'],
  ['never shares', [worker('x', { tenants: ['a'] })], 0, 'wait'],
]) {
  test(`a run that must be alone ${rule}`, () => equal(nameOf(placeAlone(workers, startable)), expected));
}

const hosting = (name, ...tenants) => ({
  name,
  state: 'serving',
  sessions: new Set(tenants.map((tenant) => ({ tenant }))),
});

for (const [rule, workers, tenant, hasBudget, mayStart, expected] of [
  ["joins its tenant's", [hosting('spare'), hosting('x', 'a')], 'a', true, true, 'x'],
  ["does not join another tenant's", [hosting('x', 'b')], 'a', true, true, 'start'],
  ['does not join a shared one while there is room', [hosting('x', 'a', 'b')], 'a', true, true, 'start'],
  ['with no tenant is on its own', [hosting('x', undefined)], undefined, true, true, 'start'],
  ['takes a spare', [hosting('x', 'b'), hosting('spare')], 'a', false, true, 'spare'],
  ['waits while others boot', [hosting('x', 'b')], 'a', true, false, 'wait'],
  ['shares the emptiest, past the budget', [hosting('x', 'b', 'c'), hosting('y', 'd')], 'a', false, true, 'y'],
  ['gets the first process whatever the budget', [], 'a', false, true, 'start'],
]) {
  test(`a session ${rule}`, () => equal(nameOf(placeSession(workers, tenant, { hasBudget, mayStart })), expected));
}

for (const [what, run, wasKilled, expected] of [
  ['that has had no effect', {}, false, ['restart', false]],
  ['that has lost one worker already', { restarts: 1 }, false, ['restart', false]],
  ['that was alone', { restarts: 2 }, false, ['fail', true]],
  ['that has called the host and was computing', { hasSideEffects: true }, false, ['fail', true]],
  ['that has called the host and was waiting', { hasSideEffects: true, wasResting: true }, false, ['fail', false]],
  ['beside one that the host killed it for', { hasSideEffects: true }, true, ['fail', false]],
  ['that was being stopped', { hasCause: true }, true, ['fail', false]],
  ['in an open session', { needsSession: true, wasResting: true }, false, ['fail', false]],
]) {
  test(`when its worker dies, a run ${what}`, () => {
    const { action, quarantines } = recover({ restarts: 0, ...run }, wasKilled);
    deepStrictEqual([action, quarantines], expected);
  });
}

test('each death sends a run where fewer others are', () => {
  const roles = [roleFor(0, false), roleFor(0, true), roleFor(1, false), roleFor(2, true)];
  deepStrictEqual(roles, ['shared', 'quarantine', 'quarantine', 'solo']);
});

test('quarantine holds a tenant, or else a script, for a minute after its last offence', () => {
  const quarantine = new Quarantine();
  const held = (now) => {
    quarantine.expire(now);
    return [runOf('a', 'other'), runOf(undefined, 'bad'), runOf(undefined, 'other')].map((run) => quarantine.has(run));
  };
  quarantine.add(runOf('a'), 0);
  quarantine.add(runOf(undefined, 'bad'), 1);
  quarantine.add(runOf('a'), 30_000);
  deepStrictEqual(held(59_000), [true, true, false]);
  deepStrictEqual(held(61_000), [true, false, false]);
  deepStrictEqual(held(91_000), [false, false, false]);
});
