/** Messages to the host. Those of one tick go in one write. */
import { FrameWriter } from '../protocol/frames.js';
import { free } from '../protocol/free.js';
import type { WorkerMessage } from '../protocol/messages.js';
import type { Part } from '../protocol/value/format.js';
import { connect, type Listener, write } from './pipes.js';

const writer = new FrameWriter();
const stream = {
  write: (chunk: Part | Buffer, encoding?: BufferEncoding): void =>
    write(chunk, encoding, chunk instanceof ArrayBuffer ? () => free(chunk) : undefined),
};

/** Call it first. */
export function open(greeting: WorkerMessage, listener: Listener): void {
  writer.add(greeting);
  writer.writeTo({ write: (chunk) => connect(chunk as Buffer, listener) });
}

/** How long a message may wait for others to go with. */
const LINGER_MS = 3;
let isDue = false;
let isGathering = false;
let linger: NodeJS.Timeout | undefined;

export function flush(): void {
  isDue = false;
  clearTimeout(linger);
  linger = undefined;
  writer.writeTo(stream);
}

/** It takes over the bodies that are buffers. */
export function send(message: WorkerMessage, ...bodies: Part[]): void {
  writer.add(message, ...bodies);
  if (isGathering) linger ??= setTimeout(flush, LINGER_MS);
  else flushThisTick();
}

function flushThisTick(): void {
  if (!isDue) setImmediate(flush);
  isDue = true;
}

/** While a worker has a long queue, messages wait for others: to wake the host for each would cost more than that. */
export function gather(hasLongQueue: boolean): void {
  isGathering = hasLongQueue;
  if (!isGathering && linger) flushThisTick();
}

/** Writes now what would be written at the end of this tick. */
export function flushDue(): void {
  if (isDue) flush();
}

/** Resolves when all that was sent has been written, which takes as long as the host is behind. */
export function written(): Promise<void> {
  writer.writeTo(stream);
  return new Promise((resolve) => write('', undefined, () => resolve()));
}
