/** Reads the value or the exception that a worker sent. Neither is trusted. */
import { EXCEPTION_ALLOWANCE } from '../../protocol/limits.js';
import type { Exception, Status } from '../../protocol/types.js';
import { wireBytes } from '../../protocol/value/format.js';
import { decodeFromGuest, newBudget } from '../../protocol/value/in-node.js';

export interface Outcome {
  status: Status;
  error?: string;
  value?: unknown;
  output?: string;
  exception?: Exception;
}

export function thrownOutcome(untrusted: unknown): Outcome {
  const fields = { ...(untrusted as object) } as Record<string, unknown>;
  const text = (value: unknown, otherwise: string): string => (typeof value === 'string' ? value : otherwise);
  const name = text(fields.name, 'Error');
  const exception = { ...fields, name, message: text(fields.message, ''), stack: text(fields.stack, '') };
  return { status: 'error', error: exception.message || name, exception };
}

/** `roomBytes` is what the logs have left of the output limit. */
export function readOutcome(
  status: Status,
  untrustedWire: string,
  untrustedOutput: string,
  roomBytes: number,
): Outcome {
  if (status !== 'ok' && status !== 'error') return { status };
  const bytes = wireBytes(untrustedWire, Buffer.byteLength);
  if (bytes > roomBytes + (status === 'error' ? EXCEPTION_ALLOWANCE : 0)) return { status: 'output' };
  let value: unknown;
  try {
    value = decodeFromGuest(untrustedWire, newBudget());
  } catch (error) {
    return thrownOutcome({
      name: 'DataCloneError',
      message: `The value cannot be cloned: ${(error as Error).message}`,
    });
  }
  if (status === 'error') return thrownOutcome(value);
  return { status, value, output: outputOf(value, untrustedWire, untrustedOutput) };
}

function outputOf(value: unknown, wire: string, guestsOwn: string): string {
  if (typeof value === 'string') return value;
  if (ArrayBuffer.isView(value)) return `"${Buffer.from(value.buffer).toString('base64')}"`;
  return wire[0] === 'T' ? guestsOwn : wire.slice(1);
}
