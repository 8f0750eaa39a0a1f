/** Reads a result in the packed form: its value, its size as the output limit counts it, and later its `output`. */
import { constants } from 'node:buffer';
import { outputTextLimit } from '../../protocol/limits.js';
import { Form, lengthOf, MAX_DEPTH, type Wire } from '../../protocol/value/format.js';
import { MAKERS, unpackInSlices } from '../../protocol/value/from-guest.js';
import { DOUBLE_LENGTH, unpackAll } from '../../protocol/value/packed/unpack.js';
import { type Leaves, startUnpacking, type Unpacker } from '../../protocol/value/packed/unpacker.js';

export interface PackedValue {
  value: unknown;
  output: string | (() => string);
}

/** For one UTF-16 unit. Counting a long text's bytes takes as long as to receive it, so it is done only near the limit. */
export const MAX_UTF8_BYTES = 3;
/** As in -0.0000012345678901234567. */
const MAX_DOUBLE_LENGTH = 25;
/** How many times longer than its `textLength` a value's text can be. A double is the worst. */
const MAX_GROWTH = MAX_DOUBLE_LENGTH / DOUBLE_LENGTH;
const DOUBLES_PER_SLICE = 4096;

const TEXT_LEAVES: Leaves = {
  bigInt: (decimal) => decimal,
  bytes: (_, { buffer, byteOffset, length }) => Buffer.from(buffer, byteOffset, length).toString('base64'),
};

/** From the wire, since the caller may have changed the value by now. */
function textOf(wire: Wire): string {
  const unpacker = startUnpacking(wire, MAKERS, TEXT_LEAVES);
  return JSON.stringify(unpackAll(unpacker)) ?? '';
}

/** Whether the value, with each shared part once, is no longer as JSON than `roomBytes`. */
function* fits(wire: Wire, unpacker: Unpacker, roomBytes: number): Generator<void, boolean> {
  const { textLength, repeatedLength, lengthInHead } = unpacker;
  const { doubles, batchCount } = unpacker.reader;
  if (MAX_UTF8_BYTES * wire.head.length + textLength + doubles.length * MAX_DOUBLE_LENGTH <= roomBytes) return true;
  // Besides its items the head has its form, and a bracket and a line end for each batch.
  const wideBytes = Buffer.byteLength(wire.head) - Form.Packed.length - 2 * batchCount - lengthInHead;
  let bytes = textLength - repeatedLength + wideBytes;
  // Writing a double as text is slow, so it is done only where the answer depends on it.
  if (bytes + doubles.length * MAX_DOUBLE_LENGTH <= roomBytes) return true;
  for (let i = 0; i < doubles.length; i++) {
    bytes += `${doubles[i]}`.length - DOUBLE_LENGTH;
    if (i % DOUBLES_PER_SLICE === 0) yield;
  }
  return bytes <= roomBytes;
}

/** Yields between slices of the work. Undefined if the value is past the output limit. */
export function* readPacked(
  untrustedWire: Wire,
  roomBytes: number,
  outputLimit: number,
): Generator<void, PackedValue | undefined> {
  if (lengthOf(untrustedWire) > outputLimit) return undefined;
  const unpacker = yield* unpackInSlices(untrustedWire);
  const { textLength, deepest } = unpacker;
  if (textLength > outputTextLimit(outputLimit) || !(yield* fits(untrustedWire, unpacker, roomBytes))) return undefined;
  // Shared parts can make the text deeper than the wire.
  if (deepest > MAX_DEPTH) throw new RangeError(`it is nested deeper than the limit of ${MAX_DEPTH} levels`);
  const value = unpackAll(unpacker);
  if (textLength * MAX_GROWTH < constants.MAX_STRING_LENGTH) return { value, output: lazily(untrustedWire) };
  // Reading `output` must never throw, so a text that may be too long for a string is written now.
  try {
    return { value, output: textOf(untrustedWire) };
  } catch {
    return undefined;
  }
}

/** A function of its own, so that the closure holds the wire and nothing else. */
const lazily = (wire: Wire) => (): string => textOf(wire);
