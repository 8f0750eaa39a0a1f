/** Puts a wire together again whose long text a guest has posted in pieces. protocol/value/pieces.ts is the other half. */
import { TextGatherer } from '../protocol/frames.js';
import type { Part, Wire } from '../protocol/value/format.js';
import { InPieces } from '../protocol/value/pieces.js';

/** A wire that is only passed on to the host. Its text may be a body that `TextGatherer` has made. */
export type PostedWire = Wire<Part>;

export class PostedText {
  #gatherer: TextGatherer | undefined;

  /** A first piece replaces any text that the guest could not finish posting, as when its stack overflowed. */
  addPiece(length: number, piece: string): void {
    if (length > 0) this.#gatherer = new TextGatherer(length);
    this.#gatherer?.add(piece);
  }

  /** The wire of any other post. */
  complete(wire: Wire): PostedWire {
    const gatherer = this.#gatherer;
    if (!gatherer) return wire;
    this.#gatherer = undefined;
    const { head, tail } = wire;
    if (head === InPieces.Head) return { head: gatherer.finish(), tail };
    return head[0] === InPieces.Tail ? { head: head.slice(1), tail: gatherer.finish() } : wire;
  }
}
