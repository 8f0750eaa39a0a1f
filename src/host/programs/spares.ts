/** Cells that are built before they are needed. A cell fits only runs of the shape that it was built for. */
import type { Cell } from './cell.js';

const MAX_SHAPES = 6;
const MAX_DEPTH = 4;
const BATCH = 3;
const IDLE_MS = 60_000;

interface Stock {
  cells: Cell[];
  build(): Cell;
  /** How many times the shape has been asked for. */
  asked: number;
  askedAt: number;
}

export class Spares {
  /** The shape that was asked for longest ago comes first. */
  readonly #stocks = new Map<string, Stock>();
  readonly #depth: number;
  readonly #sweeper = setInterval(() => this.#sweep(Date.now() - IDLE_MS), IDLE_MS).unref();

  constructor(workers: number) {
    this.#depth = Math.min(Math.max(workers, 2), MAX_DEPTH);
  }

  /** `builder` is called once for a shape that is not in stock, and gives the function that builds its cells. */
  take(shape: string, builder: () => () => Cell): Cell {
    const stock = this.#stocks.get(shape) ?? { cells: [], build: builder(), asked: 0, askedAt: 0 };
    stock.asked++;
    stock.askedAt = Date.now();
    this.#stocks.delete(shape);
    this.#stocks.set(shape, stock);
    if (this.#stocks.size > MAX_SHAPES) this.#drop(this.#stocks.keys().next().value as string);
    stock.cells = stock.cells.filter((cell) => !cell.closed);
    return stock.cells.shift() ?? stock.build();
  }

  /** Builds toward the depth, one cell for each time of asking, so that a shape used once costs little. */
  refill(shape: string, waiting: number): void {
    const stock = this.#stocks.get(shape);
    // With every place taken, shapes are changing too fast for a first sight to mean a second.
    if (!stock || (stock.asked === 1 && this.#stocks.size === MAX_SHAPES)) return;
    if (stock.cells.length >= this.#depth) return;
    // Forks that come together cost the launcher less, so with runs waiting it goes past the depth.
    const wanted = Math.min(stock.asked, this.#depth + Math.min(waiting, BATCH));
    while (stock.cells.length < wanted) stock.cells.push(stock.build());
  }

  #drop(shape: string): void {
    for (const cell of this.#stocks.get(shape)?.cells ?? []) cell.kill();
    this.#stocks.delete(shape);
  }

  #sweep(before: number): void {
    for (const [shape, { askedAt }] of this.#stocks) if (askedAt <= before) this.#drop(shape);
  }

  close(): void {
    clearInterval(this.#sweeper);
    this.#sweep(Number.POSITIVE_INFINITY);
  }
}
