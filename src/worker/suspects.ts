/** Decides whose fault it is when memory has grown past what the running guests are allowed together. */
import { MIB } from '../protocol/limits.js';
import { RunFlag } from '../protocol/messages.js';
import { type Account, type MemoryWatch, unexplainedBytes } from './memory-watch.js';
import type { Ending, Run } from './run.js';

export interface Court {
  /** Stops the run's code. False if it had stopped already. */
  halt(run: Run, ending: Ending): boolean;
  end(run: Run, ending: Ending): void;
  moveApart(run: Run): void;
}

/** How long to watch whether the growth goes on without a suspect. */
const TRIAL_MS = 30;
const NOISE_BYTES = 4 * MIB;

const canMove = ({ run }: Account): boolean => !run.visible && !run.session && !run.has(RunFlag.Apart);

export class Suspects {
  readonly #memory: MemoryWatch;
  readonly #court: Court;
  #isOnTrial = false;

  constructor(memory: MemoryWatch, court: Court) {
    this.#memory = memory;
    this.#court = court;
  }

  judge(suspects: Account[]): void {
    if (suspects.length === 0 || this.#isOnTrial) return;
    // The growth is likelier to have followed the start of the last than of any before it.
    const chief = suspects.at(-1) as Account;
    if (!chief.hadCompany) {
      this.#court.halt(chief.run, { status: 'memory' });
      return;
    }
    this.#isOnTrial = true;
    this.#try(suspects.filter(canMove), chief).finally(() => {
      this.#isOnTrial = false;
    });
  }

  /** Resolves when the run's code has stopped: with true if the run is then the caller's to end. */
  #detain({ run }: Account): Promise<boolean> {
    return new Promise((detained) => {
      if (!this.#court.halt(run, { status: 'memory', detained })) detained(false);
    });
  }

  async #try(movable: Account[], chief: Account): Promise<void> {
    // Alone in another worker, these will show whether the memory is theirs.
    const moves = movable.map(async (account) => (await this.#detain(account)) && this.#court.moveApart(account.run));
    await Promise.all(moves);
    const isDetained = movable.length === 0 && (await this.#detain(chief));
    const before = unexplainedBytes();
    await new Promise((resolve) => setTimeout(resolve, TRIAL_MS));
    const hasEnded = unexplainedBytes() < before + NOISE_BYTES;
    if (hasEnded) this.#memory.forgive();
    if (isDetained)
      this.#court.end(chief.run, hasEnded ? { status: 'memory', harmedOthers: true } : { status: 'crashed' });
  }
}
