const MAX_WAIT = 256;

/** Says when to try again something that has not paid off: each failure quadruples the number of chances let go by. */
export class Backoff {
  #wait: number;
  #penalty = 2;

  constructor(wait: number) {
    this.#wait = wait;
  }

  get isDue(): boolean {
    return this.#wait === 0;
  }

  /** Whether to take this chance. */
  take(): boolean {
    if (this.#wait === 0) return true;
    this.#wait--;
    return false;
  }

  failed(): void {
    this.#wait = this.#penalty;
    this.#penalty = Math.min(MAX_WAIT, this.#penalty * 4);
  }

  succeeded(): void {
    this.#penalty = 2;
  }
}
