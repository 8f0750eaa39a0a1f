/**
 * The worker's two pipes to the host. Node's streams take longer to load than a first run takes, so the worker begins
 * with plain reads and writes, and opens the streams just after its first answer, or when that is slow to come.
 */
import { readSync, writeSync } from 'node:fs';
import { PacedWriter } from '../protocol/paced-writer.js';
import type { Part } from '../protocol/value/format.js';

export interface Listener {
  /** Where the next bytes from the host are to go. */
  buffer(): Buffer;
  received(buffer: Buffer, length: number): void;
  /** Whether it has nothing to do but wait for more bytes. */
  isIdle(): boolean;
  /** The host has gone. It ends the process. */
  closed(): void;
}

/** A pipe with nothing in it takes this much at once, so a plain write does not block. */
const MAX_PLAIN_BYTES = 4096;
/** The longest that the worker goes without listening to the host once it has work. */
const OPEN_AFTER_MS = 20;

let listener: Listener;
let output: PacedWriter | undefined;

function openStreams(): PacedWriter {
  if (output) return output;
  const { Socket } = process.getBuiltinModule('node:net');
  const { buffer, closed } = listener;
  const callback = (length: number, target: Uint8Array): boolean => {
    listener.received(target as Buffer, length);
    return true;
  };
  // The host has gone, which the end of the input says too.
  output = new PacedWriter(new Socket({ fd: 1, readable: false }).on('error', () => {}));
  new Socket({ fd: 0, writable: false, onread: { buffer, callback } }).on('error', closed).on('close', closed).resume();
  return output;
}

/** Call it first. It blocks until the listener has work. */
export function connect(greeting: Buffer, given: Listener): void {
  listener = given;
  writeSync(1, greeting);
  while (listener.isIdle() && !output) {
    const buffer = listener.buffer();
    const length = readSync(0, buffer);
    if (length === 0) listener.closed();
    else listener.received(buffer, length);
  }
  setTimeout(openStreams, OPEN_AFTER_MS);
}

/** `onWritten` is called once the chunk has been let go of. */
export function write(chunk: Part | Buffer, encoding?: BufferEncoding, onWritten?: () => void): void {
  if (!output && !onWritten && Buffer.isBuffer(chunk) && chunk.length <= MAX_PLAIN_BYTES) {
    writeSync(1, chunk);
    openStreams();
  } else openStreams().write(chunk, encoding, onWritten);
}
