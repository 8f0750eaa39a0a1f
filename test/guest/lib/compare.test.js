// The helper that the other tests here lean on.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { agree, patientSandbox } from './support/compare.js';

const sandbox = patientSandbox();

test('`agree` fails when both sides throw on every input', () =>
  assert.rejects(
    agree(sandbox, [0, 1], (input) => input.misspelt()),
    /Every input throws/,
  ));

test('`agree` fails when the sides differ', () =>
  assert.rejects(
    agree(sandbox, [0], () => typeof process),
    /and in Node/,
  ));
