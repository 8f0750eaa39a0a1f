import assert from 'node:assert/strict';
import { test } from 'node:test';
import { HeldBytes } from '../../dist/service/http/held-bytes.js';

test('a tenant that holds everything is refused more, and another still gets its share', () => {
  const held = new HeldBytes(100);
  held.add('greedy', 100);
  assert.equal(held.hasRoom('greedy', 1), false);
  assert.equal(held.hasRoom('other', 50), true);
  assert.equal(held.hasRoom('other', 51), false);
  held.add('greedy', -100);
  assert.equal(held.hasRoom('other', 100), true);
});
