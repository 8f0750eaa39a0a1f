/**
 * A value crosses as a "wire" of two parts, so that a long text is never copied only to be given a prefix.
 *
 *   head      tail
 *   (empty)   (empty)              undefined
 *   S         the string           a string
 *   J         JSON                 a tree that JSON holds exactly
 *   P...      words and bytes      a large value of the usual kinds: see packed/layout.ts
 *   JSON      its bytes, if any    anything else
 *
 * The last is the tagged form. Its JSON is the value's own, except that a node `[MARK, tag, ...]` stands for each part that JSON
 * cannot hold.
 */
import { hasOwn, lengthOfBuffer, SafeBigInt, slice, tagOf } from '../primordials.js';

/** What can cross a boundary as it is. */
export type Part = string | ArrayBuffer;

export interface Wire<Head extends Part = string> {
  head: Head;
  tail: Part;
  /**
   * A packed head as it was written. To read any of `head` makes V8 copy it all into new memory, so whatever only passes
   * the wire on takes these.
   */
  headPieces?: string[];
}

export enum Form {
  String = 'S',
  Json = 'J',
  Packed = 'P',
}

export const NOTHING: Wire = { head: '', tail: '' };

export const piecesOf = (wire: Wire): string[] | undefined =>
  hasOwn(wire, 'headPieces') ? wire.headPieces : undefined;

export const isPacked = (wire: Wire): boolean =>
  wire.head.length > 0 && (!!piecesOf(wire) || wire.head[0] === Form.Packed);
export const isTagged = (wire: Wire): boolean => wire.head.length > 1 && !isPacked(wire);

/** V8 makes a string of this length among its young objects, even with two bytes for each character. */
export const PIECE_LENGTH = 60 * 1024;

export const lengthOfPart = (part: Part): number => (typeof part === 'string' ? part.length : lengthOfBuffer(part));

/** Its characters and bytes, or its size by another measure of a part. */
export const lengthOf = (wire: Wire<Part>, measure = lengthOfPart): number =>
  (lengthOfPart(wire.head) > 1 ? measure(wire.head) : 0) + measure(wire.tail);

export const MARK = '~';
export const MAX_DEPTH = 1000;

/** Objects are numbered in the order of their first appearance, for `Seen`. */
export enum Tag {
  Undefined,
  /** NaN, an infinity or -0, as text. */
  Number,
  /** In hexadecimal, because reading a huge decimal number would stall the host. */
  BigInt,
  /** The number of an earlier object. */
  Seen,
  /** An array whose own first item is the mark. */
  Array,
  /** The length, then an object of the items: an array with holes or named properties. */
  SparseArray,
  Date,
  RegExp,
  /** An array of keys and values in turn. */
  Map,
  Set,
  /** The type's name, then the offset and length of its bytes in the tail. They follow those of the node before. */
  Bytes,
  /** Name, message, stack, then an object of the other fields. */
  Error,
  Boxed,
  /** The number and name of a host function, and whether it is `async`. */
  Function,
}

/** Such a function is known to give a promise, so a guest need not wait for the host to say so. */
export const isAsyncFunction = (fn: unknown): boolean => tagOf(fn) === '[object AsyncFunction]';

export const bigIntOf = (hex: string): bigint =>
  hex[0] === '-' ? -SafeBigInt('0x' + slice(hex, 1)) : SafeBigInt('0x' + hex);

/** In a value's `output`, two of these enclose the `offset,length` of bytes for the host to write. JSON has none. */
export const BYTES_MARK = '\0';
