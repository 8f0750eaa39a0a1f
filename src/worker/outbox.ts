/** Messages to the host. Those of one tick go in one write. */
import { Socket } from 'node:net';
import { FrameWriter } from '../protocol/frames.js';
import type { WorkerMessage } from '../protocol/messages.js';

const socket = new Socket({ fd: 1, readable: false });
// The host has gone, which the end of stdin says too.
socket.on('error', () => {});
const writer = new FrameWriter();

export function flush(): void {
  if (!writer.isEmpty) socket.write(writer.take());
}

export function send(message: WorkerMessage, ...bodies: string[]): void {
  if (writer.isEmpty) setImmediate(flush);
  writer.add(message, ...bodies);
}

/** Resolves when all that was sent has been written, which takes as long as the host is behind. */
export function written(): Promise<void> {
  return new Promise((resolve) => socket.write(writer.take(), () => resolve()));
}
