/** Jails that are built before they are needed. A jail fits only runs of the spec that it was built for. */
import type { RunJail } from './run-jail.js';

const MAX_SPECS = 6;
const MAX_DEPTH = 4;
const BATCH = 3;
const IDLE_MS = 60_000;

interface Stock {
  jails: RunJail[];
  build(): RunJail;
  /** How many times the spec has been asked for. */
  asked: number;
  askedAt: number;
}

export class PrebuiltJails {
  /** The spec that was asked for longest ago comes first. */
  readonly #stocks = new Map<string, Stock>();
  readonly #depth: number;
  readonly #sweeper = setInterval(() => this.#sweep(Date.now() - IDLE_MS), IDLE_MS).unref();

  constructor(workers: number) {
    this.#depth = Math.min(Math.max(workers, 2), MAX_DEPTH);
  }

  /** `builder` is called once for a spec that is not in stock, and gives the function that builds its jails. */
  take(spec: string, builder: () => () => RunJail): RunJail {
    const stock = this.#stocks.get(spec) ?? { jails: [], build: builder(), asked: 0, askedAt: 0 };
    stock.asked++;
    stock.askedAt = Date.now();
    this.#stocks.delete(spec);
    this.#stocks.set(spec, stock);
    if (this.#stocks.size > MAX_SPECS) this.#drop(this.#stocks.keys().next().value as string);
    stock.jails = stock.jails.filter((jail) => !jail.closed);
    return stock.jails.shift() ?? stock.build();
  }

  /** Builds toward the depth, one jail for each time of asking, so that a spec used once costs little. */
  refill(spec: string, waiting: number): void {
    const stock = this.#stocks.get(spec);
    // With every place taken, specs are changing too fast for a first sight to mean a second.
    if (!stock || (stock.asked === 1 && this.#stocks.size === MAX_SPECS)) return;
    if (stock.jails.length >= this.#depth) return;
    // Forks that come together cost the launcher less, so with runs waiting it goes past the depth.
    const wanted = Math.min(stock.asked, this.#depth + Math.min(waiting, BATCH));
    while (stock.jails.length < wanted) stock.jails.push(stock.build());
  }

  #drop(spec: string): void {
    for (const jail of this.#stocks.get(spec)?.jails ?? []) jail.kill();
    this.#stocks.delete(spec);
  }

  #sweep(before: number): void {
    for (const [spec, { askedAt }] of this.#stocks) if (askedAt <= before) this.#drop(spec);
  }

  close(): void {
    clearInterval(this.#sweeper);
    this.#sweep(Number.POSITIVE_INFINITY);
  }
}
