import type { Piece, Sink } from '../../../protocol/crypto-calls.js';
import { DATA_SLICE } from '../../../protocol/library-limits.js';
import { coded } from '../shared/errors.js';
import { ask, copyOf, eachSlice, lengthOf } from './pieces.js';

/** What a piece counts for beyond its length, so that one call does not take a great many tiny ones. */
const PIECE_OVERHEAD = 64;

/** Gathers the data of a hash or signature. Most are short, and cross to the worker in one call, at their end. */
export class Feed {
  #sink: Sink | undefined;
  #pieces: Piece[] = [];
  #length = 0;

  constructor(sink: Sink) {
    this.#sink = sink;
  }

  get isFinished(): boolean {
    return this.#sink === undefined;
  }

  #open(): Sink {
    if (this.#sink === undefined) throw coded(new Error('Digest already called'), 'ERR_CRYPTO_HASH_FINALIZED');
    return this.#sink;
  }

  add(data: unknown, encoding: unknown): this {
    this.#open();
    eachSlice(data, encoding, (piece) => {
      if (this.#length + lengthOf(piece) > DATA_SLICE && this.#length > 0) this.flush();
      this.#pieces[this.#pieces.length] = copyOf(piece);
      this.#length += lengthOf(piece) + PIECE_OVERHEAD;
    });
    return this;
  }

  /** Sends what has been gathered, and returns the worker's handle. */
  flush(): number {
    this.#sink = ask<number>('absorb', this.#open(), this.#pieces);
    this.#pieces = [];
    this.#length = 0;
    return this.#sink;
  }

  finish<Result>(operation: string, ...args: unknown[]): Result {
    const sink = this.#open();
    this.#sink = undefined;
    return ask(operation, sink, this.#pieces, ...args);
  }
}
