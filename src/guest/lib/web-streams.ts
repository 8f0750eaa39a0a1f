/** The stream classes of the web, which are globals and the module `stream/web`. */
import * as classes from 'web-streams-polyfill';
import { nameInterface } from './shared/interface.js';
import type * as Transforms from './transform-streams.js';

export * from 'web-streams-polyfill';

// A log would otherwise show the polyfill's own fields.
nameInterface(classes.ReadableStream, 'ReadableStream', ['locked']);
nameInterface(classes.WritableStream, 'WritableStream', ['locked']);
nameInterface(classes.TransformStream, 'TransformStream', ['readable', 'writable']);

type Chunk = Uint8Array | null;

/** A stream of what `read` gives, until that is null. It takes over the memory of each chunk. */
export function byteStream(
  read: () => Chunk | Promise<Chunk>,
  cancel?: () => void,
): classes.ReadableStream<Uint8Array> {
  return new classes.ReadableStream({
    type: 'bytes',
    async pull(controller) {
      const chunk = await read();
      if (chunk) return controller.enqueue(chunk);
      controller.close();
      controller.byobRequest?.respond(0);
    },
    cancel,
  });
}

/** Whether anything has read or cancelled it. The standard keeps this in a slot, and the polyfill in this field. */
export const isDisturbed = (stream: object): boolean => Reflect.get(stream, '_disturbed');

const transforms = (): typeof Transforms => libraryHost.library('transform-streams');

export default {
  ...classes,
  get TextEncoderStream() {
    return transforms().TextEncoderStream;
  },
  get TextDecoderStream() {
    return transforms().TextDecoderStream;
  },
  get CompressionStream() {
    return transforms().CompressionStream;
  },
  get DecompressionStream() {
    return transforms().DecompressionStream;
  },
};
