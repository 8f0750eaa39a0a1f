/** Jails that are built before they are needed. A jail fits only runs of the spec that it was built for. */
import { mostLivePrograms } from '../descriptors.js';
import type { Holding } from '../memory-budget.js';
import type { RunJail } from './run-jail.js';

const MAX_SPECS = 6;
const MAX_DEPTH = 4;
const BATCH = 3;
const IDLE_MS = 60_000;
/** Of all specs together, the most that is built for bursts. */
const BURST_BYTES = 192 * 2 ** 20;
/** Building for a burst begins when no jail has been taken for this long. */
const LULL_MS = 20;

/** How to build jails of one spec, and about how much memory each holds while it waits. */
export interface JailRecipe {
  build(): RunJail;
  bytes: number;
}

interface Stock extends JailRecipe {
  jails: RunJail[];
  /** How many times the spec has been asked for. */
  asked: number;
  askedAt: number;
  /** How many runs of the spec last came together. */
  burst: number;
}

export class PrebuiltJails {
  /** The spec that was asked for longest ago comes first. */
  readonly #stocks = new Map<string, Stock>();
  readonly #depth: number;
  readonly #holding: Holding;
  readonly #sweeper = setInterval(() => this.#dropOlderThan(Date.now() - IDLE_MS), IDLE_MS).unref();
  readonly #lull = setTimeout(() => this.#buildForBurst(), LULL_MS).unref();
  #takenAt = 0;

  constructor(workers: number, holding: Holding) {
    this.#depth = Math.min(Math.max(workers, 2), MAX_DEPTH);
    this.#holding = holding;
  }

  /** `recipe` is called only for a spec that is not in stock. */
  take(spec: string, recipe: () => JailRecipe): RunJail {
    const stock = this.#stocks.get(spec) ?? { ...recipe(), jails: [], asked: 0, askedAt: 0, burst: 0 };
    stock.asked++;
    stock.askedAt = Date.now();
    this.#takenAt = performance.now();
    this.#stocks.delete(spec);
    this.#stocks.set(spec, stock);
    if (this.#stocks.size > MAX_SPECS) this.#drop(this.#stocks.keys().next().value as string);
    stock.jails = stock.jails.filter((jail) => !jail.closed);
    const jail = stock.jails.shift() ?? stock.build();
    this.#account();
    return jail;
  }

  /** Builds toward the depth, one jail for each time of asking, so that a spec that is used once costs little. */
  refill(spec: string, runsWaiting: number): void {
    const stock = this.#stocks.get(spec);
    // When every place is taken, specs are changing fast, and one that has been seen once is unlikely to come again.
    if (!stock || (stock.asked === 1 && this.#stocks.size === MAX_SPECS)) return;
    if (stock.jails.length >= this.#depth) return;
    // Forks that come together cost the launcher less, so with runs waiting it goes past the depth.
    const wanted = Math.min(stock.asked, this.#depth + Math.min(runsWaiting, BATCH));
    while (stock.jails.length < wanted && this.#holding.tryGrow(stock.bytes)) stock.jails.push(stock.build());
  }

  /**
   * Building a jail is nearly half the cost of a short run. Where runs come in bursts, as a submission's cases do, the
   * lull after one burst is used to build the jails of the next.
   */
  expectBurst(spec: string, runs: number): void {
    const stock = this.#stocks.get(spec);
    if (stock) stock.burst = runs;
    this.#lull.refresh();
  }

  /** One at a time, so that a run which comes meanwhile finds the launcher free. */
  #buildForBurst(): void {
    if (performance.now() - this.#takenAt < LULL_MS / 2) return void this.#lull.refresh();
    const stocks = [...this.#stocks.values()];
    const stock = stocks.findLast(({ jails, burst, asked }) => jails.length < Math.min(burst, asked));
    const count = stocks.reduce((sum, { jails }) => sum + jails.length, 0);
    if (!stock || this.#bytes() + stock.bytes > BURST_BYTES || count >= mostLivePrograms() / 2) return;
    if (!this.#holding.tryGrow(stock.bytes)) return;
    const jail = stock.build();
    stock.jails.push(jail);
    void jail.ready.then((failure) => failure || this.#buildForBurst());
  }

  #bytes(): number {
    return [...this.#stocks.values()].reduce((sum, { jails, bytes }) => sum + jails.length * bytes, 0);
  }

  #account(): void {
    this.#holding.resize(this.#bytes());
  }

  #drop(spec: string): void {
    for (const jail of this.#stocks.get(spec)?.jails ?? []) jail.kill();
    this.#stocks.delete(spec);
  }

  #dropOlderThan(time: number): void {
    for (const [spec, { askedAt }] of this.#stocks) if (askedAt <= time) this.#drop(spec);
    this.#account();
  }

  dropAll(): void {
    this.#dropOlderThan(Number.POSITIVE_INFINITY);
  }

  close(): void {
    clearInterval(this.#sweeper);
    clearTimeout(this.#lull);
    this.dropAll();
  }
}
