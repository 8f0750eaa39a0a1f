import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { describe, test } from 'node:test';
import { makeSandbox } from '../../support/sandbox.js';

const cases = JSON.parse(readFileSync(new URL('../../cases/miniapps.json', import.meta.url), 'utf8'));
const sandbox = makeSandbox({ preset: 'miniapps', workers: 1 });

async function resultOf(code, options) {
  const { status, error, value } = await sandbox.run({ code, ...options });
  assert.equal(status, 'ok', error);
  return value;
}

describe('scripts in the style of production', () => {
  for (const { name, code, params, ocpvars, expected } of cases) {
    // One tenant, and twice: each script meets a context that others, and it itself, have used.
    test(name, async () => {
      for (let i = 0; i < 2; i++) assert.deepEqual(await resultOf(code, { params, ocpvars, tenant: 'ivr' }), expected);
    });
  }
});

test('the last value given to ocpReturn is the result, and the script goes on', async () => {
  const { value, logs } = await sandbox.run({ code: 'ocpReturn(1); print("on"); ocpReturn(2); 3' });
  assert.deepEqual([value, logs], [2, [{ level: 'log', text: 'on' }]]);
  assert.equal(await resultOf('ocpReturn(); 3'), undefined);
  assert.equal(await resultOf('ocpReturn(false); 3'), false);
  assert.equal(await resultOf('Promise.resolve().then(() => ocpReturn("late")); 3'), 'late');
  assert.equal(await resultOf('3'), 3);
});

test('an exception after ocpReturn still fails the run', async () => {
  const { status, error } = await sandbox.run({ code: 'ocpReturn(1); throw new Error("boom")' });
  assert.deepEqual([status, error], ['error', 'boom']);
});

test('params and ocpvars are copies', async () => {
  const inputs = { params: { list: [1] }, ocpvars: { list: [2] } };
  assert.deepEqual(await resultOf('params.list.push(0); ocpvars.list.push(0); ocpvars.list', inputs), [2, 0]);
  assert.deepEqual(inputs, { params: { list: [1] }, ocpvars: { list: [2] } });
  assert.deepEqual(await resultOf('[params, ocpvars]'), [{}, {}]);
});

test('there is no process, no timer and no fetch', async () => {
  const names = ['process', 'setTimeout', 'setInterval', 'setImmediate', 'clearTimeout', 'fetch', 'Request', 'module'];
  assert.deepEqual(await resultOf('params.filter((name) => name in globalThis)', { params: names }), []);
});

test('require resolves exactly four modules, and jsonwebtoken only signs', async () => {
  const code = 'params.map((name) => { try { return typeof require(name) } catch (error) { return error.message } })';
  const found = ['handlebars', 'crypto', 'jsonwebtoken', 'eta'];
  const missing = ['buffer', 'node:crypto', 'node:buffer', 'fs', 'lodash', 'constructor', 'jwt', 'xml'];
  assert.deepEqual(await resultOf(code, { params: [...found, ...missing] }), [
    ...found.map(() => 'object'),
    ...missing.map((name) => `Cannot find module '${name}'`),
  ]);
  assert.deepEqual(await resultOf('Object.keys(require("jsonwebtoken"))'), ['sign']);
});

test('without the preset there is no ocpReturn', async (t) => {
  const plain = makeSandbox({}, t);
  assert.equal((await plain.run({ code: 'typeof ocpReturn + typeof ocpvars' })).value, 'undefinedundefined');
});
