/**
 * A guest posts a wire's long text in pieces, ahead of the post that it belongs to, so that its worker never holds it as
 * one string: see `TextGatherer` in frames.ts. Only one of a wire's two parts can be a long text. This runs in guests.
 */
import { slice } from '../primordials.js';
import type { Wire } from './format.js';

/** V8 makes a string of this length among its young objects, even with two bytes for each character. */
const PIECE_LENGTH = 60 * 1024;

/** The start of a head that says which part has come in pieces. After `Tail` comes the real head. */
export enum InPieces {
  Head = '<',
  Tail = '>',
}

/** `length` is that of the whole text with its first piece, and 0 with the others. */
export type PostPiece = (length: number, piece: string) => void;

function postAll(text: string, post: PostPiece): void {
  for (let at = 0; at < text.length; at += PIECE_LENGTH)
    post(at > 0 ? 0 : text.length, slice(text, at, at + PIECE_LENGTH));
}

/** Posts the wire's long text, if it has one, and gives what is left to post. */
export function postLongText(wire: Wire, post: PostPiece): Wire {
  const { head, tail } = wire;
  if (head.length > 2 * PIECE_LENGTH) {
    postAll(head, post);
    return { head: InPieces.Head, tail };
  }
  if (typeof tail !== 'string' || tail.length <= 2 * PIECE_LENGTH) return wire;
  postAll(tail, post);
  return { head: InPieces.Tail + head, tail: '' };
}
