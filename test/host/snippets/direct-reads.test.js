import { deepStrictEqual, equal } from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { PassThrough } from 'node:stream';
import { test } from 'node:test';
import { readDirectly } from '../../../dist/host/snippets/direct-reads.js';

/** What is read from `output` until `closing` has closed, and whether all of it came through the reader's own buffer. */
async function readAll(output, closing) {
  const buffer = Buffer.alloc(4);
  const read = { text: '', isDirect: true };
  const callback = (length, filled) => {
    read.text += filled.toString('latin1', 0, length);
    read.isDirect &&= filled === buffer;
  };
  readDirectly(output, { buffer, callback });
  await once(closing, 'close');
  return read;
}

test("a child's output is read into the given buffer, and the child still closes", async () => {
  const child = spawn('echo', ['all of its output']);
  deepStrictEqual(await readAll(child.stdout, child), { text: 'all of its output\n', isDirect: true });
  equal(child.exitCode, 0);
});

test('a stream of another make is read as it is', async () => {
  const stream = new PassThrough().end('all of its output');
  deepStrictEqual(await readAll(stream, stream), { text: 'all of its output', isDirect: false });
});
