/**
 * Reads a child's output straight into the reader's own buffers. As a stream, each 64 KB would be a new buffer and one
 * more copy, which more than doubles the cost of a long message.
 */
import { type OnReadOpts, Socket, type SocketConstructorOpts } from 'node:net';
import type { Readable } from 'node:stream';

/** Node gives `onread` only to a socket that is made with it, and `spawn` makes its own. This is how `spawn` does that. */
interface WithHandle {
  _handle?: { useUserBuffer?: unknown } | null;
}

/**
 * Gives the stream that now stands for `output`, which closes when that does. A runtime whose pipes are not made as
 * expected keeps `output`, and its chunks go to `callback` as they are.
 */
export function readDirectly(output: Readable, onread: OnReadOpts): Readable {
  const handle = (output as WithHandle)._handle;
  const isUntouched = output.readableLength === 0 && output.readable;
  if (!isUntouched || typeof handle?.useUserBuffer !== 'function')
    return output.on('data', (chunk: Buffer) => onread.callback(chunk.length, chunk));
  (output as WithHandle)._handle = null;
  const socket = new Socket({ handle, onread, writable: false } as SocketConstructorOpts);
  return socket.on('close', () => output.destroy()).resume();
}
