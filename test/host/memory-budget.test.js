import { deepStrictEqual, equal } from 'node:assert/strict';
import { test } from 'node:test';
import { MemoryBudget } from '../../dist/host/memory-budget.js';
import { nextToGrant } from '../../dist/protocol/admission.js';
import { eventually } from '../support/sandbox.js';

const MIB = 2 ** 20;
const waiting = (name, bytes, tenantBytes, isUnderWay = false) => ({ name, bytes, tenantBytes, isUnderWay });

for (const [rule, requests, next] of [
  ['the oldest of equals', [waiting('a', 9, 0), waiting('b', 1, 0)], 'a'],
  ["the lightest tenant's", [waiting('a', 1, 5), waiting('b', 9, 4)], 'b'],
  ['a run that is under way, however heavy', [waiting('a', 1, 0), waiting('b', 9, 99, true)], 'b'],
  ['the smallest of those under way', [waiting('a', 9, 0, true), waiting('b', 1, 99, true)], 'b'],
  ['none of none', [], undefined],
]) {
  test(`the next request to be granted is ${rule}`, () => equal(nextToGrant(requests)?.name, next));
}

test('requests wait for room, after idle things were asked to give way', () => {
  const budget = new MemoryBudget(100);
  const events = [];
  budget.addUser({ isWorking: () => true, trim: () => events.push('trim') });
  const ask = (tenant, mib) => {
    const holding = budget.open(tenant);
    holding.request({ bytes: mib * MIB }, () => events.push(tenant));
    return holding;
  };
  const [first] = [ask('heavy', 50), ask('heavy', 50), ask('heavy', 50), ask('light', 50)];
  ask('gone', 10).release();
  equal(budget.open('spare').tryGrow(1), false);
  first.release();
  deepStrictEqual(events, ['heavy', 'heavy', 'trim', 'light']);
});

test('a request that nothing can make room for goes past the budget, once nothing else is at work', async () => {
  const budget = new MemoryBudget(100);
  let looks = 0;
  budget.addUser({ isWorking: () => ++looks < 3, trim() {} });
  const holding = budget.open('large');
  holding.request({ bytes: 200 * MIB }, () => {});
  await eventually(() => holding.bytes === 200 * MIB, 'it is granted');
  equal(looks, 3);
});
