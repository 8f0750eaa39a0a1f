import { deepStrictEqual, ok } from 'node:assert/strict';
import { Writable } from 'node:stream';
import { test } from 'node:test';
import { PacedWriter } from '../../dist/protocol/paced-writer.js';

const WRITES = [
  ['a', 'latin1'],
  ['é'.repeat(700_000), 'latin1'],
  [Uint8Array.of(1, 2).buffer],
  // Pieces end between the halves of a pair.
  [`x${'😀'.repeat(300_000)}`, 'utf16le'],
  [Buffer.from('z')],
];

const writeAll = (stream) => {
  const writer = new PacedWriter(stream);
  return Promise.all(WRITES.map(([chunk, encoding]) => new Promise((done) => writer.write(chunk, encoding, done))));
};

test('long texts are written in pieces, and nothing overtakes them', async () => {
  const chunks = [];
  await writeAll(new Writable({ write: (chunk, _, done) => setImmediate(done, null, chunks.push(chunk)) }));
  deepStrictEqual(Buffer.concat(chunks), Buffer.concat(WRITES.map((write) => Buffer.from(...write))));
  ok(chunks.every(({ length }) => length < 700_000));
});

test('every write is let go when the stream fails in the middle of a text', async () => {
  let count = 0;
  const stream = new Writable({ write: (_, __, done) => setImmediate(done, ++count === 3 ? new Error('Gone') : null) });
  const errors = await writeAll(stream.on('error', () => {}));
  deepStrictEqual(errors.map(Boolean), [false, true, true, true, true]);
});
