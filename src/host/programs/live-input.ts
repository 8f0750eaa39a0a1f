/** Feeds a running program from an async iterable, no faster than the program reads. */
import { invalidOption } from '../../protocol/errors.js';
import { TimeSlicer } from '../time-slicer.js';
import { frame, INPUT, slices } from './frames.js';
import type { JailLink } from './run-jail.js';

/** Each frame must be one write, so that no other frame can come in the middle of it. */
const FRAME_SLICE = 64 * 1024;

/**
 * Rejects with what the iterable throws. Nothing should wait for it: once the link has closed, it ends the iteration,
 * but only when the iterable has next given something.
 */
export async function feedLiveInput(input: AsyncIterable<unknown>, link: JailLink): Promise<void> {
  // An iterable that is always ready would otherwise keep the event loop to itself.
  const slicer = new TimeSlicer();
  for await (const piece of input) {
    if (typeof piece !== 'string' && !(piece instanceof Uint8Array)) {
      throw invalidOption('stdin', 'gave something that is neither text nor bytes');
    }
    await slicer.run(() => {});
    for (const slice of slices(piece, FRAME_SLICE)) {
      await link.send([frame(INPUT, typeof slice === 'string' ? Buffer.from(slice) : slice)]);
    }
    if (link.closed) return;
  }
  await link.send([frame(INPUT)]);
}
