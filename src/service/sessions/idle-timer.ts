/** Calls `expire` once a session has gone unused for long enough. */
export class IdleTimer {
  readonly #timer: NodeJS.Timeout;
  /** The runs and file transfers in hand. The idle time starts when the last one ends. */
  #uses = 0;

  constructor(idleMs: number, expire: () => void) {
    this.#timer = setTimeout(() => this.#uses === 0 && expire(), idleMs).unref();
  }

  /** The session does not expire during `work`. */
  async use<Value>(work: () => Promise<Value>): Promise<Value> {
    this.#uses++;
    try {
      return await work();
    } finally {
      if (--this.#uses === 0) this.#timer.refresh();
    }
  }

  stop(): void {
    clearTimeout(this.#timer);
  }
}
