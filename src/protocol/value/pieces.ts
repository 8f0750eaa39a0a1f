/**
 * A guest posts a wire's long text in pieces, ahead of the post that it belongs to, so that its worker never holds it as
 * one string: see `TextGatherer` in frames.ts. Only one of a wire's two parts can be a long text. This runs in guests.
 */
import { slice } from '../primordials.js';
import { PIECE_LENGTH, piecesOf, type Wire } from './format.js';

/** The start of a head that says which part has come in pieces. After `Tail` comes the real head. */
export enum InPieces {
  Head = '<',
  Tail = '>',
}

/** `length` is that of the whole text with its first piece, and 0 with the others. */
type PostPiece = (length: number, piece: string) => void;

function postAll(texts: string[], length: number, post: PostPiece): void {
  for (let i = 0; i < texts.length; i++) {
    const text = texts[i] as string;
    for (let at = 0; at < text.length; at += PIECE_LENGTH)
      post(i + at > 0 ? 0 : length, slice(text, at, at + PIECE_LENGTH));
  }
}

/** Posts the wire's long text, if it has one, and gives what is left to post. */
export function postLongText(wire: Wire, post: PostPiece): Wire {
  const { head, tail } = wire;
  if (head.length > 2 * PIECE_LENGTH) {
    postAll(piecesOf(wire) ?? [head], head.length, post);
    return { head: InPieces.Head, tail };
  }
  if (typeof tail !== 'string' || tail.length <= 2 * PIECE_LENGTH) return wire;
  postAll([tail], tail.length, post);
  return { head: InPieces.Tail + head, tail: '' };
}
