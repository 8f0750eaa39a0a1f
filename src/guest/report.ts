/** Turns a run's outcome into a wire for the host. Getters run here, inside the run's budget. */
import { EXCEPTION_ALLOWANCE, outputTextLimit } from '../protocol/limits.js';
import { create, hasOwn, isObject, keys, SafeError, SafeString, stringify } from '../protocol/primordials.js';
import { Post } from '../protocol/turns.js';
import { encode, toWire } from '../protocol/value/encode.js';
import { isTagged, lengthOf, NOTHING, type Wire } from '../protocol/value/format.js';
import { type Tree, toTree } from '../protocol/value/tree.js';
import type { Outcome } from './outcome.js';
import { halt, type Run, spend } from './state.js';
import { valueText } from './value-text.js';

export interface Report {
  kind: Post.Value | Post.Throw;
  wire: Wire;
  output: string;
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
  exception.stack = text('stack') ?? `${exception.name}: ${exception.message}`;

  const copy = (key: string): void => {
    if (key in exception) return;
    const value = source[key];
    toTree(value, { name: key });
    exception[key] = value;
  };
  // A field that cannot be read or cloned is left out: the error itself matters more.
  const fields = attempt(() => keys(source)) ?? [];
  for (let i = 0; i < fields.length; i++) attempt(() => copy(fields[i] as string));
  attempt(() => hasOwn(source, 'cause') && copy('cause'));
  attempt(() => hasOwn(source, 'errors') && copy('errors'));
  return exception;
}

/** The bytes are counted first, since there may be no memory to copy more than the limit. */
function spendOn(run: Run, tree: Tree): Wire {
  if (!spend(run, tree.byteCount)) return NOTHING;
  const wire = toWire(tree);
  spend(run, lengthOf(wire) - tree.byteCount);
  return wire;
}

function reportThrown(run: Run, thrown: unknown): Report {
  const exception = describe(thrown);
  if (OUT_OF_MEMORY[`${exception.name}: ${exception.message}`]) halt(run, 'memory');
  const options = { name: 'exception', stacks: true };
  // An error has a little room of its own, so that a small output limit does not hide it.
  run.room += EXCEPTION_ALLOWANCE;
  const wire =
    attempt(() => spendOn(run, toTree(exception, options))) ??
    spendOn(run, toTree(describe(new SafeError('Unreadable error')), options));
  return { kind: Post.Throw, wire, output: '' };
}

export function report(run: Run, { threw, value }: Outcome): Report {
  if (threw) return reportThrown(run, value);
  try {
    const options = { name: 'value', stacks: true };
    if (!isObject(value)) {
      const wire = encode(value, options);
      const fits = spend(run, lengthOf(wire));
      return { kind: Post.Value, wire, output: fits && isTagged(wire) ? SafeString(value) : '' };
    }
    const tree = toTree(value, options);
    const wire = spendOn(run, tree);
    if (run.closed || !isTagged(wire)) return { kind: Post.Value, wire, output: '' };
    const output = valueText(tree, outputTextLimit(run.setup.outputLimit));
    if (output === undefined) halt(run, 'output');
    return { kind: Post.Value, wire, output: output ?? '' };
  } catch (thrown) {
    return reportThrown(run, thrown);
  }
}
