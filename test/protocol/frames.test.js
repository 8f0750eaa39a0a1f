import { deepStrictEqual, equal, throws } from 'node:assert/strict';
import { test } from 'node:test';
import * as fc from 'fast-check';
import { FrameReader, FrameWriter } from '../../dist/protocol/frames.js';
import { parseWorkerMessage, ToHost } from '../../dist/protocol/messages.js';

const SEED = { seed: 20270102, numRuns: 1000 };
const messages = fc.array(
  fc.tuple(
    fc.array(fc.oneof(fc.nat(), fc.string())),
    fc.array(fc.string({ unit: fc.constantFrom('a', '\0', 'é', '€', '\ud83d', '\udc01') }), { maxLength: 3 }),
  ),
);

function written(list) {
  const writer = new FrameWriter();
  for (const [head, bodies] of list) writer.add(head, ...bodies);
  return writer.take();
}

test('messages arrive whole however the bytes are cut', () => {
  fc.assert(
    fc.property(messages, fc.integer({ min: 1, max: 40 }), (sent, size) => {
      const heard = [];
      const reader = new FrameReader((head, bodies) => heard.push([head, bodies]));
      const bytes = written(sent);
      for (let at = 0; at < bytes.length; at += size) reader.push(bytes.subarray(at, at + size));
      deepStrictEqual(heard, sent);
    }),
    SEED,
  );
});

test('damaged bytes give arrays and strings, or an error', () => {
  fc.assert(
    fc.property(messages, fc.array(fc.tuple(fc.nat(), fc.nat(255)), { minLength: 1 }), (sent, damage) => {
      const bytes = written(sent);
      for (const [at, byte] of damage) bytes[at % bytes.length] = byte;
      let isSound = true;
      const reader = new FrameReader((head, bodies) => {
        isSound &&= Array.isArray(head) && bodies.every((body) => typeof body === 'string');
      });
      try {
        reader.push(bytes);
      } catch (error) {
        isSound &&= error instanceof Error;
      }
      return isSound;
    }),
    SEED,
  );
});

test('a frame that is too long is refused from its length alone', () => {
  const reader = new FrameReader(() => {});
  reader.maxFrameBytes = 1000;
  throws(() => reader.push(Buffer.from([0, 0, 1, 0])), /too long/);
});

test("a worker's message is checked field by field", () => {
  const done = [ToHost.Done, 1, 'ok', 1, 1, 1, false, false];
  equal(parseWorkerMessage(done), done);
  for (const index of done.keys()) {
    for (const wrong of [null, -1, 'busy', {}, 1e300])
      throws(() => parseWorkerMessage(done.with(index, wrong)), /Malformed/);
  }
});
