/**
 * Reads the packed form, some steps at a time. The wire may be hostile: the result is then plain data, or it throws.
 * It runs in guests too, so it uses only captured built-ins.
 */
import { charCodeAt, ObjectPrototype, SafeArray, SafeDate, setOwn } from '../../primordials.js';
import { malformed } from '../build.js';
import { MAX_DEPTH } from '../format.js';
import { CONSTANTS, Constant, MAX_BIGINT_LENGTH, OP_BITS, OP_MASK, Op, SLOTS } from './layout.js';
import { readBytes, readDouble, readDoubles, readKey, readLongString, readString } from './reader.js';
import { type Container, type Frame, newFrame, newShape, type Shape, type Unpacker } from './unpacker.js';

/** What `textLength` counts for a double, and for a date. */
export const DOUBLE_LENGTH = 3;
const DATE_LENGTH = 8;
/** To parse or copy this many characters counts as a step. */
const LENGTH_PER_STEP = 16;

/**
 * V8 turns an object into a hash table when more keys than the first of these are assigned to it, unless an earlier
 * object has had the same keys defined. Past the second it does so anyway.
 */
const MAX_ASSIGNED_KEYS = 16;
const MAX_FAST_KEYS = 128;

function counted(unpacker: Unpacker, text: string): string {
  unpacker.textLength += text.length + 2;
  unpacker.lengthInHead += text.length + 3;
  return text;
}

function utf8Length(text: string): number {
  let { length } = text;
  for (let i = 0; i < text.length; i++) {
    const code = charCodeAt(text, i);
    // Each half of a surrogate pair makes two bytes.
    if (code >= 0x80) length += code < 0x800 || code >> 11 === 0x1b ? 1 : 2;
  }
  return length;
}

function digits(integer: number): number {
  let count = integer < 0 ? 2 : 1;
  for (let bound = 10, size = integer < 0 ? -integer : integer; size >= bound; bound *= 10) count++;
  return count;
}

/** Numbers an object that is complete once it is made. */
function leaf(unpacker: Unpacker, object: unknown, textLength: number): unknown {
  const number = unpacker.objectCount++;
  unpacker.textLength += textLength;
  if (unpacker.objects) unpacker.objects[number] = { object, textLength, height: 1 };
  return object;
}

function repeat(unpacker: Unpacker, frame: Frame, number: number): unknown {
  const { object, textLength, height } = unpacker.objects?.[number] ?? malformed();
  unpacker.textLength += textLength;
  unpacker.repeatedLength += textLength;
  if (frame.depth + height > frame.deepest) frame.deepest = frame.depth + height;
  return object;
}

/** Makes a container, whose members are read next. */
function open(unpacker: Unpacker, outer: Frame, container: object, count: number): Frame {
  if (outer.depth === MAX_DEPTH) malformed();
  outer.inner ??= newFrame(outer);
  const frame = outer.inner;
  frame.container = container as Container;
  frame.next = 0;
  frame.count = count;
  frame.number = unpacker.objectCount++;
  frame.deepest = frame.depth;
  frame.textStart = unpacker.textLength;
  // Its brackets and commas.
  unpacker.textLength += count > 0 ? count + 1 : 2;
  unpacker.frame = frame;
  return frame;
}

function claim(unpacker: Unpacker, words: number): number {
  if (words < 0 || words > unpacker.freeWords) malformed();
  unpacker.freeWords -= words;
  return words;
}

function openArray(unpacker: Unpacker, outer: Frame, length: number): object {
  const array = new SafeArray(claim(unpacker, length));
  open(unpacker, outer, array, length).keys = undefined;
  return array;
}

function openObject(unpacker: Unpacker, outer: Frame, shape: Shape): object {
  const object = {};
  const count = claim(unpacker, shape.keys.length);
  const frame = open(unpacker, outer, object, count);
  frame.keys = shape.keys;
  frame.defines = shape.hasInheritedKey || (!shape.isUsed && count > MAX_ASSIGNED_KEYS && count <= MAX_FAST_KEYS);
  shape.isUsed = true;
  unpacker.textLength += shape.textLength;
  return object;
}

function close(unpacker: Unpacker, frame: Frame): void {
  const { outer, deepest } = frame;
  unpacker.frame = outer;
  if (!outer) return;
  if (deepest > outer.deepest) outer.deepest = deepest;
  if (!unpacker.objects) return;
  const textLength = unpacker.textLength - frame.textStart;
  unpacker.objects[frame.number] = { object: frame.container, textLength, height: deepest - outer.depth };
}

function addKey(unpacker: Unpacker, key: string | null): void {
  const shape = unpacker.newShape;
  unpacker.lengthInHead += key === null ? 'null,'.length : utf8Length(key) + 3;
  if (key === null) {
    unpacker.shapes[unpacker.shapes.length] = shape;
    unpacker.newShape = newShape();
    return;
  }
  shape.keys[shape.keys.length] = key;
  shape.textLength += utf8Length(key) + 3;
  shape.hasInheritedKey ||= key in ObjectPrototype;
}

function keptString(unpacker: Unpacker, slot: number): string {
  const text = counted(unpacker, readString(unpacker.reader));
  unpacker.recent[slot] = text;
  unpacker.recentLengths[slot] = 0;
  return text;
}

function recentString(unpacker: Unpacker, slot: number): string {
  const text = unpacker.recent[slot] ?? malformed();
  unpacker.recentLengths[slot] ||= utf8Length(text) + 2;
  unpacker.textLength += unpacker.recentLengths[slot];
  return text;
}

function readRare(unpacker: Unpacker, frame: Frame, op: Op, operand: number): unknown {
  const { reader, leaves, makers } = unpacker;
  switch (op) {
    case Op.LongString:
      unpacker.textLength += operand + 2;
      unpacker.lengthInHead += operand;
      return readLongString(reader, operand);
    case Op.BigInt: {
      const decimal = counted(unpacker, readString(reader));
      return decimal.length > MAX_BIGINT_LENGTH ? malformed() : leaves.bigInt(decimal);
    }
    case Op.Numbers:
      if (frame.depth === MAX_DEPTH) malformed();
      return leaf(unpacker, readDoubles(reader, operand), operand * (DOUBLE_LENGTH + 1) + 1);
    case Op.Repeat:
      return repeat(unpacker, frame, operand);
    case Op.Bytes:
      return leaf(unpacker, leaves.bytes(readString(reader), readBytes(reader, operand), makers), operand);
    case Op.Function:
      return (makers.makeFunction ?? malformed)(operand >> 1, readString(reader), (operand & 1) === 1);
    default:
      return malformed();
  }
}

function read(unpacker: Unpacker, frame: Frame): unknown {
  const { reader } = unpacker;
  const word = reader.words[reader.nextWord++] as number;
  const operand = word >> OP_BITS;
  switch (word & OP_MASK) {
    case Op.Integer:
      unpacker.textLength += digits(operand);
      return operand;
    case Op.Double:
      unpacker.textLength += DOUBLE_LENGTH;
      return readDouble(reader);
    case Op.String:
      return keptString(unpacker, operand & (SLOTS - 1));
    case Op.RecentString:
      return recentString(unpacker, operand & (SLOTS - 1));
    case Op.Constant:
      unpacker.textLength += operand === Constant.False ? 5 : 4;
      return CONSTANTS[operand & 3];
    case Op.Date:
      return leaf(unpacker, new SafeDate(readDouble(reader)), DATE_LENGTH + DOUBLE_LENGTH);
    case Op.Array:
      return openArray(unpacker, frame, operand);
    case Op.Object:
      return openObject(unpacker, frame, unpacker.shapes[operand] ?? malformed());
    default:
      return readRare(unpacker, frame, word & OP_MASK, operand);
  }
}

/** Takes about so many steps. True if there are no more. */
export function unpackSome(unpacker: Unpacker, steps: number): boolean {
  const { reader } = unpacker;
  reader.copied = 0;
  let left = steps * LENGTH_PER_STEP;
  for (; left > reader.copied && unpacker.shapes.length < reader.shapeCount; left -= LENGTH_PER_STEP) {
    addKey(unpacker, readKey(reader));
  }
  for (let { frame } = unpacker; frame && left > reader.copied; left -= LENGTH_PER_STEP, { frame } = unpacker) {
    const { container, keys, next } = frame;
    if (next === frame.count) {
      close(unpacker, frame);
      continue;
    }
    frame.next++;
    const value = read(unpacker, frame);
    if (!keys) container[next] = value;
    else if (frame.defines) setOwn(container, keys[next] as string, value);
    else container[keys[next] as string] = value;
  }
  return !unpacker.frame;
}

export function unpackAll(unpacker: Unpacker): unknown {
  // In short calls, since V8 compiles a long loop while it runs, and then compiles its function all over again.
  while (!unpackSome(unpacker, 256));
  return unpacker.root.container[0];
}
