import { deepStrictEqual, equal, throws } from 'node:assert/strict';
import { test } from 'node:test';
import * as fc from 'fast-check';
import { FrameReader, TextGatherer } from '../../dist/protocol/frames.js';
import { parseWorkerMessage, ToHost } from '../../dist/protocol/messages.js';
import { frames } from '../support/frames.js';

const SEED = { seed: 20270102, numRuns: 1000 };
const text = fc.string({ unit: fc.constantFrom('a', '\0', 'é', '€', '\ud83d', '\udc01') });
const bytes = fc.uint8Array().map(({ buffer }) => buffer);
const messages = fc.array(
  fc.tuple(fc.array(fc.oneof(fc.nat(), fc.string())), fc.array(fc.oneof(text, bytes), { maxLength: 3 })),
);

const written = (list) => frames(list.map(([message, bodies]) => [message, ...bodies]));

function readInChunks(data, size) {
  const heard = [];
  const reader = new FrameReader((message, bodies) => heard.push([message, bodies]));
  const chunk = Buffer.alloc(size);
  for (let at = 0; at < data.length; at += size) reader.push(chunk.subarray(0, data.copy(chunk, 0, at)));
  return heard;
}

test('messages arrive whole however the bytes are cut', () => {
  fc.assert(
    fc.property(messages, fc.integer({ min: 1, max: 40 }), (sent, size) => {
      deepStrictEqual(readInChunks(written(sent), size), sent);
    }),
    SEED,
  );
});

test('long parts keep their place among short ones', () => {
  const long = ['é'.repeat(70_000), '€'.repeat(40_000), new Uint8Array(65_536).fill(7).buffer];
  const sent = [
    [[1], ['a', ...long, 'b']],
    [[2], []],
    [[3], long],
  ];
  for (const size of [1000, 1e6]) deepStrictEqual(readInChunks(written(sent), size), sent);
});

test('a socket that reads into the buffers of the reader gives the same messages', () => {
  const sent = [
    [[1], ['é'.repeat(300_000), new Uint8Array(200_000).map((_, index) => index).buffer, '']],
    [[2], ['short', '€'.repeat(100_000)]],
    [[3], []],
  ];
  const data = written(sent);
  fc.assert(
    fc.property(fc.array(fc.integer({ min: 1, max: 250_000 }), { minLength: 1 }), (sizes) => {
      const heard = [];
      const reader = new FrameReader((message, bodies) => heard.push([message, bodies]));
      for (let at = 0, read = 0; at < data.length; read++) {
        const buffer = reader.nextBuffer();
        const length = data.copy(buffer, 0, at, Math.min(data.length, at + (sizes[read] ?? 100_000)));
        reader.received(buffer, length);
        at += length;
      }
      deepStrictEqual(heard, sent);
    }),
    { ...SEED, numRuns: 50 },
  );
});

test('a text that was gathered from pieces is read as one string, unless a piece is missing', () => {
  fc.assert(
    fc.property(fc.array(text), (pieces) => {
      const whole = pieces.join('');
      const gatherer = new TextGatherer(whole.length);
      for (const piece of pieces) gatherer.add(piece);
      deepStrictEqual(readInChunks(written([[[1], [gatherer.finish()]]]), 7), [[[1], [whole]]]);
    }),
    SEED,
  );
  const gatherer = new TextGatherer(5);
  gatherer.add('four');
  throws(() => gatherer.finish(), /missing/);
});

test('a list of strings is read as one', () => {
  fc.assert(
    fc.property(fc.array(text), (pieces) => {
      deepStrictEqual(readInChunks(written([[[1], [pieces, 'a']]]), 7), [[[1], [pieces.join(''), 'a']]]);
    }),
    SEED,
  );
});

test('damaged bytes give arrays, strings and bytes, or an error', () => {
  fc.assert(
    fc.property(messages, fc.array(fc.tuple(fc.nat(), fc.nat(255)), { minLength: 1 }), (sent, damage) => {
      const bytes = written(sent);
      for (const [at, byte] of damage) bytes[at % bytes.length] = byte;
      let isSound = true;
      const reader = new FrameReader((head, bodies) => {
        isSound &&=
          Array.isArray(head) && bodies.every((body) => typeof body === 'string' || body instanceof ArrayBuffer);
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
  throws(() => reader.push(Buffer.from([0, 0, 0, 1, 0])), /too long/);
});

test("a worker's message is checked field by field", () => {
  const done = [ToHost.Done, 1, 'timeout', 'cpuTimeout', 1, 1, 1, false];
  equal(parseWorkerMessage(done), done);
  for (const index of done.keys()) {
    // Only the limit may be null.
    for (const wrong of [done[index] === 'cpuTimeout' ? undefined : null, -1, 'busy', {}, 1e300])
      throws(() => parseWorkerMessage(done.with(index, wrong)), /Malformed/);
  }
});
