/**
 * The packed form, for large values. JSON writes every key of every row and every number as text, and needs a walk of
 * its own to find what it cannot hold. Here one walk does it all, in half the time. JSON is still the quicker for a
 * small value, and it is the only form for cycles and the rarer kinds, such as Maps and errors.
 *
 *   head   `P`, the shapes, the short strings, then the long strings as they are
 *   tail   the header, the doubles, the words, then the bytes of any buffers
 *
 * There is a 32-bit word for each value, in the order of a depth-first walk. Its low bits are an Op, and the rest is an
 * integer, called its operand. What does not fit in a word is the next item of its own section.
 *
 * A shape is the list of an object's keys, and is written once, with a null after it. The shapes and the short strings
 * are in batches, each a JSON list on a line of its own, so that a reader never has to parse much at once.
 */

export enum Op {
  /** Operand: the integer. */
  Integer,
  Double,
  /** Operand: the slot in which the reader keeps it. */
  String,
  /** Operand: a slot. It is the string that was last kept there. */
  RecentString,
  /** Operand: its length. */
  LongString,
  /** Operand: its index in CONSTANTS. */
  Constant,
  /** A double. */
  Date,
  /** Operand: its length. The items follow. */
  Array,
  /** An array of numbers that are not all small integers. Operand: how many doubles they are. */
  Numbers,
  /** Operand: the number of its shape. The values follow. */
  Object,
  /** Operand: the number of an earlier object that is complete. So a packed value has no cycles. */
  Repeat,
  /** A string, in decimal. */
  BigInt,
  /** Operand: the length in bytes. A string, which names the type. */
  Bytes,
  /** Operand: the number of a host function, doubled, plus 1 if it is `async`. A string, which is its name. */
  Function,
}

export const OP_BITS = 4;
export const OP_MASK = 2 ** OP_BITS - 1;
export const MAX_OPERAND = 2 ** (31 - OP_BITS) - 1;

export enum Constant {
  Undefined,
  Null,
  False,
  True,
}

export const CONSTANTS = [undefined, null, false, true];

/** The 32-bit words of the header. */
export enum Header {
  /** Where these sections start in the head. */
  StringsAt,
  LongStringsAt,
  Shapes,
  Doubles,
  Words,
  HasRepeats,
  Count,
}

export const HEADER_BYTES = 4 * Header.Count;

/** Columns such as a status or a country have a few strings many times over. A power of two. */
export const SLOTS = 256;

/** JSON's escaping takes ten times as long as a copy, so a string of this length is kept out of the batches. */
export const LONG_STRING = 1024;

/** A batch is ended when its strings pass this length. */
export const BATCH_LENGTH = 16 * 1024;
/** JSON writes a character in six at most. */
export const MAX_BATCH_JSON = 6 * (BATCH_LENGTH + LONG_STRING + 3);

/** Reading a huge decimal number would stall the host. */
export const MAX_BIGINT_LENGTH = 40;
