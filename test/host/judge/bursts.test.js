import assert from 'node:assert/strict';
import { test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { until } from '../../service/helpers.js';
import { makeSandbox } from '../../support/sandbox.js';
import { descendants } from '../../support/workers.js';

test('between submissions, a bounded number of unused jails is built for the next one', async (t) => {
  const sandbox = makeSandbox({}, t);
  const cases = Array(80).fill({ expected: 'main.sh' });
  const judge = async () => (await sandbox.judge({ lang: 'sh', code: 'ls; : > mark', cases })).verdict;
  assert.equal(await judge(), 'accepted');
  await until(() => descendants().length >= 64);
  await sleep(200);
  assert.ok(descendants().length < 75, `${descendants().length} processes`);
  assert.equal(await judge(), 'accepted');
  await sandbox.close();
  assert.deepEqual(descendants(), []);
});
