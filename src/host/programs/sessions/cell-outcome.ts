/** Reads the displays and the value or exception that a cell has sent, by the rules and budgets of a snippet's values. */
import type { Display } from '../../../protocol/session-types.js';
import type { Exception } from '../../../protocol/types.js';
import type { Wire } from '../../../protocol/value/format.js';
import { decodeInSlices, newBudget } from '../../../protocol/value/from-guest.js';
import type { Cause } from '../../run-scope.js';
import { TimeSlicer } from '../../time-slicer.js';
import { Kind, type Message } from './packets.js';

export interface CellOutcome {
  /** How the cell ended, by its own account. Undefined if it gave none. */
  ending?: Cause;
  exitCode?: number;
  value?: unknown;
  exception?: Exception;
  displays: Display[];
}

/** Displays that are read between two chances for the host to do something else. */
const DISPLAYS_PER_SLICE = 256;

const isPlainObject = (value: unknown): value is Record<string, unknown> =>
  typeof value === 'object' && value !== null && Object.getPrototypeOf(value) === Object.prototype;

function asDisplay(untrusted: unknown): Display {
  const isForm = (form: unknown): boolean => typeof form === 'string' || form instanceof Uint8Array;
  if (isPlainObject(untrusted) && Object.values(untrusted).every(isForm)) return untrusted as Display;
  throw new TypeError('Malformed display');
}

function asException(untrusted: unknown): Exception {
  const { name, message, stack, code } = isPlainObject(untrusted) ? untrusted : ({} as Record<string, unknown>);
  if (typeof name !== 'string' || typeof message !== 'string' || typeof stack !== 'string') {
    throw new TypeError('Malformed exception');
  }
  return typeof code === 'string' || typeof code === 'number'
    ? { name, message, stack, code }
    : { name, message, stack };
}

function* steps(untrustedDisplays: Wire[], last: Message | undefined): Generator<void, CellOutcome> {
  const budget = newBudget();
  const displays: Display[] = [];
  try {
    for (const wire of untrustedDisplays) {
      if (displays.push(asDisplay(yield* decodeInSlices(wire, budget))) % DISPLAYS_PER_SLICE === 0) yield;
    }
    if (!last) return { displays };
    const value = yield* decodeInSlices(last.untrustedWire, budget);
    if (last.kind === Kind.Finished) return { ending: { status: 'ok' }, exitCode: 0, value, displays };
    const exception = asException(value);
    const error = exception.message ? `${exception.name}: ${exception.message}` : exception.name;
    return { ending: { status: 'error', error }, exitCode: last.first & 0xff || 1, exception, displays };
  } catch (error) {
    return {
      ending: { status: 'error', error: `The cell's value cannot be read: ${(error as Error).message}` },
      displays,
    };
  }
}

export async function readCellOutcome(untrustedDisplays: Wire[], last: Message | undefined): Promise<CellOutcome> {
  const reading = steps(untrustedDisplays, last);
  const slicer = new TimeSlicer();
  for (;;) {
    const { done, value } = await slicer.run(() => reading.next());
    if (done) return value;
  }
}
