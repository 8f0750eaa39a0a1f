import { FrameWriter } from '../../dist/protocol/frames.js';

/** The bytes of these frames, each a message and then its bodies. */
export function frames(list) {
  const writer = new FrameWriter();
  for (const frame of list) writer.add(...frame);
  const chunks = [];
  writer.writeTo({ write: (chunk, encoding) => chunks.push(Buffer.from(chunk, encoding)) });
  return Buffer.concat(chunks);
}
