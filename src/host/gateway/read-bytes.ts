import type { Readable } from 'node:stream';

/** The next `count` bytes of a paused stream, leaving the rest in it. Rejects if the stream ends first. */
export async function readBytes(stream: Readable, count: number): Promise<Buffer> {
  if (count === 0) return Buffer.alloc(0);
  const bytes = await new Promise<Buffer | null>((resolve) => {
    const attempt = (): void => {
      const read: Buffer | null = stream.read(count);
      if (read === null && stream.readable) return;
      stream.off('readable', attempt).off('end', attempt).off('close', attempt);
      resolve(read);
    };
    stream.on('readable', attempt).on('end', attempt).on('close', attempt);
    attempt();
  });
  if (bytes?.length !== count) throw stream.errored ?? new Error('the connection was closed');
  return bytes;
}
