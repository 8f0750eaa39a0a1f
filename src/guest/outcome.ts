/** Decides when a run has ended, and with what. */
import { isObject, SafeError } from '../protocol/primordials.js';
import { hasCallsInFlight, hasUnsentCalls } from './host-calls.js';
import { type Run, state } from './state.js';

export interface Settlement {
  /** A `completion` is the value of the last statement, which the author may not have meant as a result. */
  kind: 'thrown' | 'given' | 'completion';
  value: unknown;
}

interface Candidate {
  settled: boolean;
  value: unknown;
  /** Given by `return` or `export default`. Once it has settled, timers no longer keep the run going. */
  explicit: boolean;
}

const NEVER_SETTLES = 'The snippet waits for a promise that can never settle';

let failure: Settlement | undefined;
let candidate: Candidate | undefined;
let override: Candidate | undefined;

export function resetOutcome(): void {
  failure = candidate = override = undefined;
}

/** The first cause wins. */
export function fail(thrown: unknown): void {
  failure ??= { kind: 'thrown', value: thrown };
}

/** Calls `onValue` with what `promise` gives, and fails the run if it rejects; but not once that run is over. */
export async function whenSettled(promise: unknown, onValue: (value: unknown) => void): Promise<void> {
  const { run } = state;
  try {
    const value = await promise;
    if (state.run === run) onValue(value);
  } catch (thrown) {
    if (state.run === run) fail(thrown);
  }
}

function follow(value: unknown, explicit: boolean): Candidate {
  const settled = !isObject(value) || typeof (value as { then?: unknown }).then !== 'function';
  const followed: Candidate = { settled, value, explicit };
  if (!settled) {
    whenSettled(value, (result) => {
      followed.value = result;
      followed.settled = true;
    });
  }
  return followed;
}

export function setValue(value: unknown, explicit: boolean): void {
  candidate = follow(value, explicit);
}

export function overrideValue(value: unknown): void {
  override = follow(value, false);
}

/** No more of the guest's code runs, though some of its host calls may be still to send. */
export const hasFailed = (): boolean => failure !== undefined;

function settlementOf(chosen: Candidate): Settlement {
  const { value } = chosen;
  if (chosen !== candidate || chosen.explicit) return { kind: 'given', value };
  const isNoResult = typeof value === 'function' || state.world.clock?.isTimer(value);
  return { kind: 'completion', value: isNoResult ? undefined : value };
}

const hasExplicitValue = (): boolean => candidate?.explicit === true && candidate.settled;

/** How the run ends, or undefined if it goes on. Asked when the microtask queue is empty. */
export function finalSettlement(run: Run): Settlement | undefined {
  if (hasUnsentCalls()) return undefined;
  if (failure) return failure;
  if (hasCallsInFlight()) return undefined;
  const chosen = override ?? candidate;
  if (hasExplicitValue() && chosen?.settled) return settlementOf(chosen);
  if (run.externalWaits > 0 || state.world.clock?.holdsRun()) return undefined;
  return chosen?.settled ? settlementOf(chosen) : { kind: 'thrown', value: new SafeError(NEVER_SETTLES) };
}

/** For a run that goes on: its value, if that has settled and only host calls keep the run going. */
export function provisionalSettlement(): Settlement | undefined {
  const chosen = override ?? candidate;
  if (failure || !candidate?.settled || !chosen?.settled || !hasCallsInFlight()) return undefined;
  return hasExplicitValue() || !state.world.clock?.holdsRun() ? settlementOf(chosen) : undefined;
}
