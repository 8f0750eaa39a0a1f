// Runs the same code in a sandbox and in this Node, on the same seeded inputs.
import assert from 'node:assert/strict';
import { createRequire } from 'node:module';
import { inspect } from 'node:util';
import fc from 'fast-check';
import { makeSandbox, valueFrom } from '../../../support/sandbox.js';

export const require = createRequire(import.meta.url);

const SEED = Number(process.env.SEED ?? 20270102);

export const sample = (arbitrary, numRuns = 300) => fc.sample(arbitrary, { seed: SEED, numRuns });

/** Any code units, lone surrogates too, with more of those that encodings treat specially. */
export const anyText = fc.string({
  unit: fc.oneof(
    fc.constantFrom(...'abcXYZ019=+/-_ %&?#\n\0éÿ€😀', '\ud83d', '\udc00', '\ufeff'),
    fc.integer({ min: 0, max: 0xffff }).map((code) => String.fromCharCode(code)),
  ),
  maxLength: 24,
  size: 'max',
});

/** Bytes as an array, with more of those at the edges of UTF-8's ranges. */
export const anyBytes = fc.array(
  fc.oneof(fc.nat(255), fc.constantFrom(0, 97, 98, 0x80, 0xbf, 0xc2, 0xe0, 0xed, 0xa0, 0xef, 0xbb, 0xf0, 0xf4, 0x90)),
  { maxLength: 20, size: 'max' },
);

/** These tests send many inputs in one run, and time none of them. */
export const patientSandbox = (options) => makeSandbox({ workers: 1, timeout: 60_000, ...options });

/** For a comparison with behaviour that Node has changed. The libraries follow Node 24 on every host. */
export const AS_NODE_24 = { skip: Number.parseInt(process.versions.node, 10) < 24 && 'this Node behaves differently' };

export { valueFrom as run };

/** What `work` gives for each input, with a Buffer as its bytes and an error as its class and code. */
async function outcomes(work, inputs, require) {
  const plain = (value) => {
    if (Buffer.isBuffer(value)) return { buffer: [...value] };
    return Array.isArray(value) ? value.map(plain) : value;
  };
  const all = [];
  for (const input of inputs) {
    try {
      all.push(plain(await work(input, require)));
    } catch (error) {
      all.push({ threw: `${error.name}`, code: error.code });
    }
  }
  return all;
}

/**
 * `work(input, require)` is sent as text, so it can use nothing from around it. A typo in it would throw on both sides
 * alike, so at least one input must give a value.
 */
export async function agree(sandbox, inputs, work) {
  const actual = await valueFrom(sandbox, `(${outcomes})(${work}, params, require)`, { params: inputs });
  const expected = structuredClone(await outcomes(work, structuredClone(inputs), require));
  assert.equal(actual.length, inputs.length);
  assert.ok(
    expected.some((outcome) => outcome?.threw === undefined),
    `Every input throws in Node, the first with ${inspect(expected[0])}`,
  );
  for (const [i, input] of inputs.entries()) {
    const show = (value) => inspect(value, { depth: 5, breakLength: Infinity, compact: true });
    assert.deepEqual(
      actual[i],
      expected[i],
      `${show(input)} gives\n${show(actual[i])}, and in Node\n${show(expected[i])}`,
    );
  }
}
