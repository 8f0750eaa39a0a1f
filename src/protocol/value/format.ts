/**
 * A value crosses as text, the "wire". Its first character gives the form:
 *
 *   (empty)              undefined
 *   S text               a well-formed string
 *   J json               a tree that JSON holds exactly
 *   T length : json bytes   anything else: nodes of the form [tag, ...], then all bytes, one to a character
 */
export type Wire = string;

export const MAX_DEPTH = 1000;

/** Objects are numbered in the order of their first appearance, for `Seen`. */
export enum Tag {
  Undefined,
  /** NaN, an infinity or -0, as text. */
  Number,
  BigInt,
  /** The number of an earlier object. */
  Seen,
  /** Keys and values in turn. */
  Object,
  /** The items. */
  Array,
  /** The length, then keys and values: an array with holes or named properties. */
  SparseArray,
  Date,
  RegExp,
  Map,
  Set,
  /** The type's name, and the start and length of its bytes. */
  Bytes,
  /** Name, message, stack, then keys and values. */
  Error,
  Boxed,
  /** The number and name of a host function. */
  Function,
}

/** The bytes of output that a wire counts for, given a way to measure UTF-8. */
export function wireBytes(wire: Wire, utf8Length: (text: string) => number): number {
  if (wire[0] !== 'T') return Math.max(0, utf8Length(wire) - 1);
  const colon = wire.indexOf(':');
  const end = colon + 1 + Number(wire.slice(1, colon));
  return utf8Length(wire.slice(colon + 1, end)) + Math.max(0, wire.length - end);
}
