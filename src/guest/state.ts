/** What the runtime knows of the run in hand. All of it is dropped when the run ends. */
import { create, SafeError, slice } from '../protocol/primordials.js';
import { ContextFlag, Post, type RunSetup } from '../protocol/turns.js';
import type { LogLine } from '../protocol/types.js';
import type { Clock } from './library-host.js';
import { contextFlags, pace, post } from './port.js';

export interface Run {
  id: number;
  setup: RunSetup;
  /**
   * Only a `running` run sends anything out. A `halted` one has passed a limit, and goes on unheard until the worker
   * stops it. An `abandoned` one has been given up by the worker, and ends at its next turn without a result.
   */
  state: 'running' | 'halted' | 'abandoned';
  startedAt: number;
  /** Characters and bytes of output still allowed. The host counts text again, as UTF-8. */
  room: number;
  /** Promises that the engine will settle by itself. */
  externalWaits: number;
}

/** What a snippet's globals refer to. It lasts for one run, or for a whole session. */
export interface World {
  /** Library name → exports. */
  libraries: Record<string, Record<string, unknown> | undefined>;
  /** The values of the lazy globals that have been read or assigned. */
  globals: Record<string, unknown>;
  clock: Clock | undefined;
}

const newWorld = (): World => ({ libraries: create(null), globals: create(null), clock: undefined });

export const state: { run: Run | undefined; world: World } = { run: undefined, world: newWorld() };

export function forgetWorld(): void {
  state.world = newWorld();
}

/** Asks the worker to end the run, which has passed a limit. */
export function halt(run: Run, status: 'output' | 'memory'): void {
  if (run.state !== 'running') return;
  post(Post.Halt, 0, status);
  run.state = 'halted';
}

/** Counts output. False, and the run halts, if it does not fit. */
export function spend(run: Run, length: number): boolean {
  run.room -= length;
  if (run.room < 0) halt(run, 'output');
  return run.state === 'running';
}

/** Thrown into code that goes on after its run was stopped. A session survives only if that code ends by itself. */
export const runHasEnded = (): Error => new SafeError('The run has ended');

function cutLine(line: string, keptChars: number): string {
  if (line.length <= keptChars) return line;
  const half = keptChars >> 1;
  return `${slice(line, 0, half)}\n[${line.length - 2 * half} characters left out]\n${slice(line, -half)}`;
}

export function log(level: LogLine['level'], line: string): void {
  if (!state.run) return;
  const { cutOutput } = state.run.setup;
  if (spend(state.run, cutOutput ? 0 : line.length)) {
    const tail = cutOutput ? cutLine(line, cutOutput) : line;
    post(Post.Log, 0, level, { head: '', tail });
    pace(tail.length);
  } else if (contextFlags & ContextFlag.Session) throw runHasEnded();
}
