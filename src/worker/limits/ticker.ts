/** A worker's timers: a quick one while guests compute, and a slow one while it has any run. An idle worker has none. */
import { ToHost } from '../../protocol/messages.js';
import { HEARTBEAT_MS, TICK_MS } from '../../protocol/timings.js';
import { send } from '../outbox.js';

interface Ticked {
  /** Says whether more ticks are needed. */
  tick(): boolean;
  hasRuns(): boolean;
  /** It has had no run for a while. */
  idle(): void;
}

export class Ticker {
  readonly #ticked: Ticked;
  #quick: NodeJS.Timeout | undefined;
  #slow: NodeJS.Timeout | undefined;
  #isTickWanted = false;
  #isBeatWanted = false;

  constructor(ticked: Ticked) {
    this.#ticked = ticked;
  }

  /** Something has begun. Both timers go on for at least one more round. */
  wake(): void {
    this.#isTickWanted = this.#isBeatWanted = true;
    this.#quick ??= setInterval(() => this.#tick(), TICK_MS);
    this.#slow ??= setInterval(() => this.#beat(), HEARTBEAT_MS);
  }

  #tick(): void {
    const wasWanted = this.#isTickWanted;
    this.#isTickWanted = false;
    if (this.#ticked.tick() || wasWanted || this.#isTickWanted) return;
    clearInterval(this.#quick);
    this.#quick = undefined;
  }

  #beat(): void {
    const hasRuns = this.#ticked.hasRuns();
    const wasWanted = this.#isBeatWanted;
    this.#isBeatWanted = hasRuns;
    if (hasRuns) send([ToHost.Alive]);
    if (hasRuns || wasWanted) return;
    clearInterval(this.#slow);
    this.#slow = undefined;
    this.#ticked.idle();
  }
}
