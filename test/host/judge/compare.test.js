import assert from 'node:assert/strict';
import { test } from 'node:test';
import * as fc from 'fast-check';
import { firstDifference } from '../../../dist/host/judge/compare.js';

const differ = (output, answer, how) => firstDifference(Buffer.from(output), Buffer.from(answer), how);

test('each comparison agrees with its plain definition', async () => {
  const text = fc.string({ unit: fc.constantFrom('a', 'b', ' ', '\t', '\r', '\n'), maxLength: 5 });
  const definitions = {
    exact: (each) => each,
    lines: (each) => each.replace(/[ \t\r]+\n/g, '\n').trimEnd(),
    tokens: (each) => each.trim().split(/\s+/).join(' '),
  };
  for (const [how, normal] of Object.entries(definitions)) {
    const agrees = async (a, b) => ((await differ(a, b, how)) === undefined) === (normal(a) === normal(b));
    await fc.assert(fc.asyncProperty(text, text, agrees), { seed: 7, numRuns: 10_000 });
  }
});

test('a difference is told with its place in the output, and both texts', async () => {
  for (const [output, answer, how, message] of [
    ['1\n2 4\n', '1\r\n2 3\r\n', 'lines', 'At line 2, column 3: expected "2 3", got "2 4"'],
    ['1\n', '1\n2\n', 'lines', 'At line 2, column 1: expected "2", got the end of the output'],
    ['1\n2\n', '1', 'lines', 'At line 2, column 1: expected the end of the output, got "2"'],
    ['', '1', 'lines', 'At line 1, column 1: expected "1", got the end of the output'],
    ['héé!', 'héè!', 'lines', 'At line 1, column 3: expected "héè!", got "héé!"'],
    ['3', '3\n', 'exact', 'At line 1, column 2: expected "3\\n", got "3"'],
    ['a\n\n  b x', 'a b c', 'tokens', 'At line 3, column 5: expected "c", got "x"'],
    ['0.5 0.34', '0.5 0.33', { tolerance: 0.001 }, 'At line 1, column 5: expected "0.33", got "0.34"'],
  ]) {
    assert.equal(await differ(output, answer, how), message);
  }
  const long = await differ(`${'é'.repeat(1e6)}a${'é'.repeat(1e6)}`, `${'é'.repeat(1e6)}b`);
  assert.match(long, /^At line 1, column 1000001: expected "…é{20}b", got "…é{20}aé{20}…"$/);
});

test('a tolerance is absolute or relative, and only for what is written as a number', async () => {
  const isClose = async (output, answer) => (await differ(output, answer, { tolerance: 1e-6 })) === undefined;
  for (const pair of [
    ['0.1000010', '0.1'],
    ['1000000500', '1e9'],
    ['-0.000000', '0'],
    ['YES 2.', 'YES +2'],
    ['nan', 'nan'],
  ]) {
    assert.ok(await isClose(...pair), pair.join());
  }
  for (const pair of [
    ['0.1000011', '0.1'],
    ['nan', '1'],
    ['1e999', '1'],
    ['1', '1e999'],
    ['0x10', '16'],
    ['', '0'],
    ['1,5', '1.5'],
  ]) {
    assert.ok(!(await isClose(...pair)), pair.join());
  }
});

test('bytes that are not UTF-8 are compared as they are, and a byte order mark counts only for exact', async () => {
  assert.equal(await differ([0xe9, 10], [0xe9]), undefined);
  assert.equal(await differ([0xe9], [0xe8]), 'At line 1, column 1: expected "\\xe8", got "\\xe9"');
  assert.equal(await differ('3\n', '\ufeff3\r\n'), undefined);
  assert.ok(await differ('3', '\ufeff3', 'exact'));
});

test('a long comparison lets the host do other work', async () => {
  let turns = 0;
  const ticking = setInterval(() => turns++, 0);
  assert.equal(await differ('0.50 '.repeat(3e5), '0.5\n'.repeat(3e5), { tolerance: 0 }), undefined);
  clearInterval(ticking);
  assert.ok(turns > 3, `${turns} turns`);
});
