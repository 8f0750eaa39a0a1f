import { deepStrictEqual, equal } from 'node:assert/strict';
import { test } from 'node:test';
import { FairQueue } from '../../dist/protocol/fair-queue.js';

function queueOf(items) {
  const queue = new FairQueue();
  for (const item of items.split(' ')) queue.add(item, item[0]);
  return queue;
}

const drained = (queue, canStart) =>
  Array.from({ length: queue.size }, () => queue.take(canStart))
    .join(' ')
    .trim();

test('tenants take turns, each in its own order', () => {
  equal(drained(queueOf('a1 a2 a3 b1 c1 c2')), 'a1 b1 c1 a2 c2 a3');
});

test('a line that cannot start is passed over and keeps its turn', () => {
  const queue = queueOf('a1 b1 b2');
  equal(
    queue.take((item) => item !== 'a1'),
    'b1',
  );
  equal(drained(queue), 'a1 b2');
});

test('items can be removed, put back in front, and shed from the longest line', () => {
  const queue = queueOf('a1 a2 a3 a4 b1');
  deepStrictEqual([queue.remove('a2'), queue.remove('a2'), queue.shed('b1')], [true, false, 'a4']);
  queue.add('a0', 'a', true);
  equal(drained(queue), 'a0 b1 a1 a3');
  equal(queueOf('a1 b1').shed('b1'), 'b1');
});
