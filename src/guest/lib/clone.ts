/** `structuredClone`, on the codec by which values enter and leave a run. */
import { decode } from '../../protocol/value/decode.js';
import { encode } from '../../protocol/value/encode.js';
import type { Wire } from '../../protocol/value/format.js';
import { needArguments } from './shared/errors.js';
import { platform } from './shared/platform.js';

const refusal = (message: string): Error => new platform.DOMException(message, 'DataCloneError');

export function structuredClone(...args: [value?: unknown, options?: { transfer?: Iterable<unknown> }]): unknown {
  needArguments(args.length, 'value');
  const moved = [...(args[1]?.transfer ?? [])];
  if (!moved.every((item) => item instanceof ArrayBuffer)) throw refusal('Found invalid object in transferList.');
  let wire: Wire;
  try {
    wire = encode(args[0], { name: 'value', stacks: true });
  } catch (thrown) {
    throw thrown instanceof Error && thrown.name === 'DataCloneError' ? refusal(thrown.message) : thrown;
  }
  for (const buffer of moved) buffer.transfer(0);
  return decode(wire);
}
