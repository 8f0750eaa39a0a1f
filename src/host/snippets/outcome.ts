/** Reads the value or the exception that a worker sent. Neither is trusted. */
import { EXCEPTION_ALLOWANCE, outputTextLimit } from '../../protocol/limits.js';
import type { Exception } from '../../protocol/types.js';
import { BYTES_MARK, isPacked, isTagged, lengthOf, type Wire } from '../../protocol/value/format.js';
import { decodeInSlices, newBudget } from '../../protocol/value/from-guest.js';
import type { Cause } from '../run-scope.js';
import { MAX_UTF8_BYTES, readPacked } from './packed-value.js';

export interface Outcome extends Cause {
  value?: unknown;
  /** The text, or what makes it. */
  output?: string | (() => string);
  exception?: Exception;
}

export function thrownOutcome(untrusted: unknown): Outcome {
  const fields = { ...(untrusted as object) } as Record<string, unknown>;
  const text = (value: unknown, otherwise: string): string => (typeof value === 'string' ? value : otherwise);
  const name = text(fields.name, 'Error');
  const exception = { ...fields, name, message: text(fields.message, ''), stack: text(fields.stack, '') };
  return { status: 'error', error: exception.message || name, exception };
}

/** Yields between slices of the work. */
export function* readOutcome(
  status: 'ok' | 'error',
  untrustedWire: Wire,
  untrustedOutput: string,
  roomBytes: number,
  outputLimit: number,
): Generator<void, Outcome> {
  const room = roomBytes + (status === 'error' ? EXCEPTION_ALLOWANCE : 0);
  let value: unknown;
  try {
    if (isPacked(untrustedWire) && status === 'ok') {
      const packed = yield* readPacked(untrustedWire, room, outputLimit);
      return packed ? { status, ...packed } : { status: 'output' };
    }
    const mayPass = MAX_UTF8_BYTES * lengthOf(untrustedWire) > room;
    if (mayPass && lengthOf(untrustedWire, Buffer.byteLength) > room) return { status: 'output' };
    value = yield* decodeInSlices(untrustedWire, newBudget());
  } catch (error) {
    return thrownOutcome({
      name: 'DataCloneError',
      message: `The value cannot be cloned: ${(error as Error).message}`,
    });
  }
  if (status === 'error') return thrownOutcome(value);
  const { tail } = untrustedWire;
  let output: string | undefined = isTagged(untrustedWire) ? untrustedOutput : `${tail}`;
  if (typeof tail !== 'string') output = yield* withBase64(untrustedOutput, tail, outputTextLimit(outputLimit));
  return output === undefined ? { status: 'output' } : { status, value, output };
}

/** Writes the bytes that the guest has marked, many times faster than it could. Undefined if that is too long. */
function* withBase64(untrustedText: string, tail: ArrayBuffer, limit: number): Generator<void, string | undefined> {
  const bytes = Buffer.from(tail);
  let text = '';
  for (const [index, piece] of untrustedText.split(BYTES_MARK).entries()) {
    if (index % 2 === 0) text += piece;
    else {
      const [offset = 0, length = 0] = piece.split(',', 2).map(Number);
      text += bytes.toString('base64', offset, offset + length);
    }
    if (text.length > limit) return undefined;
    if (index % 4096 === 4095) yield;
  }
  return text;
}
