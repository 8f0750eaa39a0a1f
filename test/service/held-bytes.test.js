import assert from 'node:assert/strict';
import { test } from 'node:test';
import { HeldBytes } from '../../dist/service/http/held-bytes.js';

test('a tenant that holds everything is refused more, and another still gets its share', () => {
  const held = new HeldBytes(100);
  const [greedy, other] = [{ tenant: 'greedy' }, { tenant: 'other' }];
  assert.equal(held.take(greedy, 100), true);
  assert.equal(held.take({ tenant: 'greedy' }, 1), false);
  assert.equal(held.take(other, 51), false);
  assert.equal(held.take(other, 50), true);
  held.release(greedy);
  held.release(greedy);
  assert.equal(held.take(other, 50), true);
  assert.equal(held.take(other, 1), false);
});
