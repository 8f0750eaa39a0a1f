/** What the runtime knows of the run in hand. All of it is dropped when the run ends. */
import { create } from '../protocol/primordials.js';
import { Post, type RunSetup } from '../protocol/turns.js';
import type { LogLine } from '../protocol/types.js';
import type { Clock } from './kernel.js';
import { post, postPaced } from './port.js';

export interface Run {
  id: number;
  setup: RunSetup;
  startedAt: number;
  /** Characters and bytes of output still allowed. The host counts text again, as UTF-8. */
  room: number;
  /** Nothing more leaves the run. */
  closed: boolean;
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

/** Asks the worker to end the run, which has passed a limit. The guest goes on for a moment, unheard. */
export function halt(run: Run, status: 'output' | 'memory'): void {
  if (!run.closed) post(Post.Halt, 0, status);
  run.closed = true;
}

/** Counts output. False, and the run halts, if it does not fit. */
export function spend(run: Run, length: number): boolean {
  run.room -= length;
  if (run.room < 0) halt(run, 'output');
  return !run.closed;
}

export function log(level: LogLine['level'], line: string): void {
  if (state.run && spend(state.run, line.length)) postPaced(Post.Log, 0, level, { head: '', tail: line });
}
