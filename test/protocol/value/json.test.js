import { deepStrictEqual } from 'node:assert/strict';
import { test } from 'node:test';
import * as fc from 'fast-check';
import { parseJson } from '../../../dist/protocol/value/json.js';

test('keys come out as they were written, whatever keys were parsed before', () => {
  const key = fc.string({ unit: fc.constantFrom('\\', '\n', '"', 'n', 'u', '0', 'a', 'é', '€', '\0'), maxLength: 4 });
  const ascii = (json) => json.replace(/[^ -~]/g, (c) => `\\u${c.charCodeAt(0).toString(16).padStart(4, '0')}`);
  let shape = 0;
  fc.assert(
    fc.property(fc.array(key, { maxLength: 6 }), fc.boolean(), (names, isAscii) => {
      // A first key of its own gives each case an object shape that has few successors, where the fault shows.
      const first = `k${shape++}`;
      const write = (value) => (isAscii ? ascii(JSON.stringify(value)) : JSON.stringify(value));
      const lookalikes = names.map((name) => write(name).slice(1, 1 + name.length));
      const rows = [...lookalikes, ...names].map((name, i) => ({ [first]: i, [name]: [i] }));
      deepStrictEqual(parseJson(write(rows)), rows);
      for (const row of rows) deepStrictEqual(parseJson(write(row)), row);
    }),
    { seed: 20270102, numRuns: 3000 },
  );
});
