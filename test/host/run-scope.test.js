import { deepStrictEqual, equal, rejects, throws } from 'node:assert/strict';
import { test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { copyInputs, RunScope } from '../../dist/host/run-scope.js';

test('the first cause wins, and every stage hears it once', () => {
  const controller = new AbortController();
  const scope = new RunScope(controller.signal);
  const heard = [];
  scope.onStop(({ status }) => heard.push(status));
  scope.onStop(() => heard.push('forgotten'))();
  scope.stop({ status: 'timeout' });
  controller.abort();
  scope.onStop(({ status }) => heard.push(status));
  deepStrictEqual(heard, ['timeout', 'timeout']);
});

test('a network that opens after a stop is closed', async () => {
  const scope = new RunScope(AbortSignal.abort());
  let isClosed = false;
  const opening = sleep(5, { close: () => (isClosed = true) });
  equal(await scope.openNetwork(opening), undefined);
  await opening;
  equal(isClosed, true);
});

test('a listener that throws or rejects aborts the run, and its error is thrown at the end', async () => {
  const failure = new Error('from the listener');
  const sync = new RunScope();
  sync.notify(() => {
    throw failure;
  });
  equal(sync.cause.status, 'aborted');
  throws(() => sync.end(1000), failure);
  const late = new RunScope();
  late.notify(() => sleep(5).then(() => Promise.reject(failure)));
  await rejects(late.end(60_000), failure);
});

test('a listener that never settles holds the end for a while only', async () => {
  const scope = new RunScope();
  scope.notify(() => new Promise(() => {}));
  equal(await scope.end(5), undefined);
});

test('inputs are copied, and what is not data is passed on', () => {
  const given = { args: ['a'], files: { 'a.bin': Buffer.of(1) }, signal: AbortSignal.abort() };
  const copy = copyInputs(given);
  given.args[0] = 'b';
  given.files['a.bin'][0] = 2;
  deepStrictEqual([copy.args, copy.files], [['a'], { 'a.bin': Buffer.of(1) }]);
  equal(copy.signal, given.signal);
});
