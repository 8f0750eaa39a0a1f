/** Decides whose fault it is when memory has grown past what the running guests are allowed together. */
import { RunFlag } from '../protocol/messages.js';
import { type Account, type MemoryWatch, unexplainedBytes } from './memory-watch.js';
import type { Ending, Run } from './run.js';

export interface Court {
  /** Stops the run's code. With no `ending` the run is left to the caller. False if it had stopped already. */
  halt(run: Run, ending?: Ending): boolean;
  end(run: Run, ending: Ending): void;
  moveApart(run: Run): void;
}

/** How long to watch whether the growth goes on without a suspect. */
const TRIAL_MS = 50;
const NOISE_BYTES = 8 * 2 ** 20;

const canMove = ({ run }: Account): boolean => !run.visible && !run.session && !run.has(RunFlag.Apart);

export class Suspects {
  readonly #memory: MemoryWatch;
  readonly #court: Court;
  #isOnTrial = false;

  constructor(memory: MemoryWatch, court: Court) {
    this.#memory = memory;
    this.#court = court;
  }

  /** `over` is in the order in which they began to run. */
  judge(over: Account[]): void {
    if (over.length === 0 || this.#isOnTrial) return;
    // A charge counts from when its run began, so the culprit was there for nearly all the growth. Of those who
    // were, the last to begin is the likeliest.
    const most = Math.max(...over.map(({ chargedBytes }) => chargedBytes));
    const chief = over.findLast(({ chargedBytes }) => chargedBytes > most * 0.75) as Account;
    if (!chief.hadCompany) {
      this.#court.halt(chief.run, { status: 'memory' });
      return;
    }
    // Alone in another worker, these will show whether the memory is theirs.
    const movable = over.filter(canMove);
    for (const { run } of movable) if (this.#court.halt(run)) this.#court.moveApart(run);
    const stopped = movable.length === 0 && this.#court.halt(chief.run) ? chief.run : undefined;

    this.#isOnTrial = true;
    const before = unexplainedBytes();
    setTimeout(() => {
      this.#isOnTrial = false;
      const wasGuilty = unexplainedBytes() < before + NOISE_BYTES;
      if (wasGuilty) this.#memory.forgive();
      if (stopped)
        this.#court.end(stopped, wasGuilty ? { status: 'memory', harmedOthers: true } : { status: 'crashed' });
    }, TRIAL_MS);
  }
}
