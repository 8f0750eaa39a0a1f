// A worker reads and writes in another way until its first answer, so each case here is the first run of a new one.
import { equal } from 'node:assert/strict';
import { test } from 'node:test';
import { makeSandbox, valueFrom } from '../support/sandbox.js';

const fresh = (t) => makeSandbox({ workers: 1, timeout: 30_000, outputLimit: 8 * 1024 * 1024 }, t);

test('the first run may be large both ways, and others may follow at once', async (t) => {
  const sandbox = fresh(t);
  const texts = ['é'.repeat(2e6), 'a', 'b'.repeat(5000)];
  const values = await Promise.all(texts.map((params) => valueFrom(sandbox, 'params', { params })));
  equal(values.join() === texts.join(), true);
});

test('the first run may call its host', async (t) => {
  const globals = { twice: (n) => n * 2 };
  equal(await valueFrom(fresh(t), 'twice(twice(1))', { globals }), 4);
});

test('the first run can be aborted, and its worker goes on', async (t) => {
  const sandbox = fresh(t);
  const { status } = await sandbox.run({ code: 'for (;;);', signal: AbortSignal.timeout(400) });
  equal(status, 'aborted');
  equal(await valueFrom(sandbox, '1 + 1'), 2);
});
