/**
 * A value crosses as text, the "wire". Its first character gives the form:
 *
 *   (empty)                 undefined
 *   S text                  a string
 *   J json                  a tree that JSON holds exactly
 *   T length : json bytes   anything else, then all of its bytes, one to a character
 *
 * The JSON of the last form is the value's own, except that a node `[MARK, tag, ...]` stands for each part that JSON
 * cannot hold. So the engine's JSON does most of the work in every form.
 */
export type Wire = string;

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
  /** The type's name, and the length of its bytes, which follow those of the node before. */
  Bytes,
  /** Name, message, stack, then an object of the other fields. */
  Error,
  Boxed,
  /** The number and name of a host function. */
  Function,
}

/** The bytes of output that a wire counts for, given a way to measure UTF-8. */
export function wireBytes(wire: Wire, utf8Length: (text: string) => number): number {
  if (wire[0] !== 'T') return Math.max(0, utf8Length(wire) - 1);
  const colon = wire.indexOf(':');
  const end = colon + 1 + (Number(wire.slice(1, colon)) >>> 0);
  return utf8Length(wire.slice(colon + 1, end)) + Math.max(0, wire.length - end);
}
