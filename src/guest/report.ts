/** Turns a run's outcome into a wire for the host. Getters run here, inside the run's budget. */
import { useNodeInstead } from '../protocol/built-in-modules.js';
import { EXCEPTION_ALLOWANCE, outputTextLimit } from '../protocol/limits.js';
import { create, hasOwn, isObject, keys, SafeError, SafeString, stringify } from '../protocol/primordials.js';
import { ContextFlag, Post } from '../protocol/turns.js';
import { type Draft, encode, isTree, toWire } from '../protocol/value/encode.js';
import { isTagged, lengthOf, NOTHING, type Wire } from '../protocol/value/format.js';
import type { Settlement } from './outcome.js';
import { contextFlags } from './port.js';
import { halt, type Run, spend } from './state.js';
import { valueText } from './value-text.js';
import { treeOf, writeValue } from './values.js';

export interface Report {
  kind: Post.Value | Post.Throw;
  wire: Wire;
  output: string;
  /** A line for the log, or nothing. */
  warning: string;
}

/** What the engines throw when an allocation would pass the memory limit. */
const OUT_OF_MEMORY: Record<string, true | undefined> = {
  __proto__: null as never,
  'RangeError: Array buffer allocation failed': true,
  'InternalError: out of memory': true,
};

function attempt<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch {
    return undefined;
  }
}

function describe(thrown: unknown): Record<string, unknown> {
  const exception: Record<string, unknown> = create(null);
  const source = (isObject(thrown) ? thrown : create(null)) as Record<string, unknown>;
  const text = (key: string): string | undefined => {
    const value = attempt(() => source[key]);
    return typeof value === 'string' ? value : undefined;
  };
  exception.name = text('name') ?? 'Error';
  exception.message =
    text('message') ?? attempt(() => (isObject(thrown) && stringify(thrown)) || SafeString(thrown)) ?? 'Error';
  // Only here, since a getter that threw the advice would make `typeof process` throw too.
  if (exception.message === 'process is not defined' && !(contextFlags & ContextFlag.Miniapps)) {
    exception.message += `. ${useNodeInstead('process')}`;
  }
  exception.stack = text('stack') ?? `${exception.name}: ${exception.message}`;

  const copy = (key: string): void => {
    if (key in exception) return;
    const value = source[key];
    treeOf(value, key);
    exception[key] = value;
  };
  // A field that cannot be read or cloned is left out: the error itself matters more.
  const fields = attempt(() => keys(source)) ?? [];
  for (let i = 0; i < fields.length; i++) attempt(() => copy(fields[i] as string));
  attempt(() => hasOwn(source, 'cause') && copy('cause'));
  attempt(() => hasOwn(source, 'errors') && copy('errors'));
  return exception;
}

const cloneProblem = (thrown: unknown): string | undefined =>
  thrown instanceof SafeError && thrown.name === 'DataCloneError' ? `${thrown.message}` : undefined;

/** The bytes are counted first, since there may be no memory to copy more than the limit. */
function spendOn(run: Run, draft: Draft): Wire {
  const byteCount = isTree(draft) ? draft.byteCount : 0;
  if (!spend(run, byteCount)) return NOTHING;
  const wire = toWire(draft);
  spend(run, lengthOf(wire) - byteCount);
  return wire;
}

function reportThrown(run: Run, thrown: unknown): Report {
  const exception = describe(thrown);
  if (OUT_OF_MEMORY[`${exception.name}: ${exception.message}`]) halt(run, 'memory');
  // An error has a little room of its own, so that a small output limit does not hide it.
  run.room += EXCEPTION_ALLOWANCE;
  const wire =
    attempt(() => spendOn(run, treeOf(exception, 'exception'))) ??
    spendOn(run, treeOf(describe(new SafeError('Unreadable error')), 'exception'));
  return { kind: Post.Throw, wire, output: '', warning: '' };
}

const valueReport = (wire: Wire, output = ''): Report => ({ kind: Post.Value, wire, output, warning: '' });

function reportValue(run: Run, value: unknown): Report {
  if (!isObject(value)) {
    const wire = encode(value, { name: 'value' });
    const fits = spend(run, lengthOf(wire));
    return valueReport(wire, fits && isTagged(wire) ? SafeString(value) : '');
  }
  const draft = writeValue(value, 'value', run.room);
  const wire = spendOn(run, draft);
  if (run.state !== 'running' || !isTree(draft) || !isTagged(wire)) return valueReport(wire);
  const output = valueText(draft, wire.head, outputTextLimit(run.setup.outputLimit));
  if (output === undefined) halt(run, 'output');
  return valueReport(wire, output);
}

export function report(run: Run, { kind, value }: Settlement): Report {
  if (kind === 'thrown') return reportThrown(run, value);
  try {
    return reportValue(run, value);
  } catch (thrown) {
    const problem = kind === 'completion' && attempt(() => cloneProblem(thrown));
    if (!problem) return reportThrown(run, thrown);
    // A last line such as `handlers.set('add', fn)` has a value that its author never meant to give.
    return { ...valueReport(NOTHING), warning: `The value of the last statement is left out: ${problem}` };
  }
}
