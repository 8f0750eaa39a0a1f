/** The modules `stream`, `stream/promises` and `stream/consumers`, on Node's own readable-stream package. */
import streams from 'untyped/readable-stream/lib/stream.js';
import type * as Blobs from './blob.js';
import { platform } from './shared/platform.js';
import { addWebAdapters } from './stream/web-adapters.js';

// The package has the default of Node 18.
streams.setDefaultHighWaterMark(false, 64 * 1024);
addWebAdapters(streams);

async function buffer(source: AsyncIterable<unknown>): Promise<Uint8Array> {
  const { Buffer } = platform;
  const chunks = await Array.fromAsync(source, (chunk) => (chunk instanceof Uint8Array ? chunk : Buffer.from(chunk)));
  return Buffer.concat(chunks);
}

const text = async (source: AsyncIterable<unknown>): Promise<string> =>
  new platform.TextDecoder().decode(await buffer(source));

export const consumers = {
  buffer,
  text,
  blob: async (source: AsyncIterable<unknown>): Promise<unknown> =>
    new (libraryHost.library<typeof Blobs>('blob').Blob)(await Array.fromAsync(source)),
  json: async (source: AsyncIterable<unknown>): Promise<unknown> => JSON.parse(await text(source)),
  arrayBuffer: async (source: AsyncIterable<unknown>): Promise<unknown> => (await buffer(source)).buffer,
};

export const { promises } = streams;

export default streams;
