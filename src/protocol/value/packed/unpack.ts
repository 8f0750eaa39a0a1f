/**
 * Reads the packed form, some steps at a time. The wire may be hostile: the result is then plain data, or it throws.
 * It runs in guests too, so it uses only captured built-ins.
 */
import { charCodeAt, ObjectPrototype, SafeArray, SafeDate, setOwn } from '../../primordials.js';
import { malformed } from '../build.js';
import { MAX_DEPTH } from '../format.js';
import { fillerFor } from './fillers.js';
import { CONSTANTS, Constant, MAX_BIGINT_LENGTH, OP_BITS, OP_MASK, Op, SLOTS } from './layout.js';
import { readBytes, readDouble, readDoubles, readKey, readLongString, readString } from './reader.js';
import { type Container, type Frame, newShape, type Shape, type Unpacker } from './unpacker.js';

/** What `textLength` counts for a double, and for a date. */
export const DOUBLE_LENGTH = 3;
const DATE_LENGTH = 8;

/**
 * V8 turns an object into a hash table when more keys than the first of these are assigned to it, unless an earlier
 * object has had the same keys defined. Past the second it does so anyway.
 */
const MAX_ASSIGNED_KEYS = 16;
const MAX_FAST_KEYS = 128;

/** A filler takes as long to make as a few hundred objects do, so a hostile wire gets only so many. */
const USES_BEFORE_FILLER = 128;
const MAX_FILLERS = 32;
const STEPS_FOR_FILLER = 1024;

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

function repeat(unpacker: Unpacker, depth: number, number: number): unknown {
  const { object, textLength, height } = unpacker.objects?.[number] ?? malformed();
  unpacker.textLength += textLength;
  unpacker.repeatedLength += textLength;
  if (depth + height > unpacker.deepest) unpacker.deepest = depth + height;
  return object;
}

function addFiller(unpacker: Unpacker, shape: Shape): void {
  const { evaluate } = unpacker.makers;
  if (!evaluate || shape.hasInheritedKey || shape.keys.length > MAX_FAST_KEYS || ++unpacker.fillerCount > MAX_FILLERS)
    return;
  shape.filler = fillerFor(shape.keys, read, evaluate);
  unpacker.reader.pauseAt -= STEPS_FOR_FILLER;
}

/**
 * Reads a container's members from `next` on, and those of the containers in it by recursion. When it is time to pause,
 * each of these calls leaves a Frame on its way out, and `unpackSome` later goes on from the innermost.
 */
function fill(
  unpacker: Unpacker,
  depth: number,
  container: Container,
  shape: Shape | undefined,
  first: number,
  count: number,
  number: number,
  textStart: number,
  deepestBefore: number,
): void {
  const { reader } = unpacker;
  let next = first;
  if (!shape) for (; next < count && reader.nextWord < reader.pauseAt; next++) container[next] = read(unpacker, depth);
  else {
    const { keys, defines, filler } = shape;
    if (filler && next === 0) next = filler(container, unpacker, depth);
    else if (++shape.uses === USES_BEFORE_FILLER) addFiller(unpacker, shape);
    for (; next < count && reader.nextWord < reader.pauseAt; next++) {
      const value = read(unpacker, depth);
      if (defines) setOwn(container, keys[next] as string, value);
      else container[keys[next] as string] = value;
    }
    if (defines && next === count) shape.defines = shape.hasInheritedKey;
  }
  if (next < count || unpacker.pausedDepth > depth) {
    unpacker.paused[depth] = { container, shape, next, count, number, textStart, deepestBefore };
    if (unpacker.pausedDepth < depth) unpacker.pausedDepth = depth;
    return;
  }
  const { objects, deepest } = unpacker;
  if (deepestBefore > deepest) unpacker.deepest = deepestBefore;
  if (!objects || depth === 0) return;
  objects[number] = { object: container, textLength: unpacker.textLength - textStart, height: deepest - depth + 1 };
}

/** An array has no shape. `depth` is the container's own. */
function readContainer(unpacker: Unpacker, depth: number, shape: Shape | undefined, count: number): object {
  if (depth > MAX_DEPTH || count < 0 || count > unpacker.freeWords) malformed();
  unpacker.freeWords -= count;
  const container = (shape ? {} : new SafeArray(count)) as Container;
  const { textLength, deepest } = unpacker;
  // Its brackets, commas and keys.
  unpacker.textLength += (count > 0 ? count + 1 : 2) + (shape ? shape.textLength : 0);
  unpacker.deepest = depth;
  fill(unpacker, depth, container, shape, 0, count, unpacker.objectCount++, textLength, deepest);
  return container;
}

function addKey(unpacker: Unpacker, key: string | null): void {
  const shape = unpacker.newShape;
  unpacker.lengthInHead += key === null ? 'null,'.length : utf8Length(key) + 3;
  unpacker.reader.pauseAt--;
  if (key === null) {
    const { length } = shape.keys;
    shape.defines = shape.hasInheritedKey || (length > MAX_ASSIGNED_KEYS && length <= MAX_FAST_KEYS);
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

function readRare(unpacker: Unpacker, depth: number, op: Op, operand: number): unknown {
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
      if (depth === MAX_DEPTH) malformed();
      return leaf(unpacker, readDoubles(reader, operand), operand * (DOUBLE_LENGTH + 1) + 1);
    case Op.Repeat:
      return repeat(unpacker, depth, operand);
    case Op.Bytes:
      return leaf(unpacker, leaves.bytes(readString(reader), readBytes(reader, operand), makers), operand);
    case Op.Function:
      return (makers.makeFunction ?? malformed)(operand >> 1, readString(reader), (operand & 1) === 1);
    default:
      return malformed();
  }
}

/** A member of the container at `depth`. */
function read(unpacker: Unpacker, depth: number): unknown {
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
      return readContainer(unpacker, depth + 1, undefined, operand);
    case Op.Object: {
      const shape = unpacker.shapes[operand] ?? malformed();
      return readContainer(unpacker, depth + 1, shape, shape.keys.length);
    }
    default:
      return readRare(unpacker, depth, word & OP_MASK, operand);
  }
}

/** Takes about so many steps. True if there are no more. */
export function unpackSome(unpacker: Unpacker, steps: number): boolean {
  const { reader } = unpacker;
  reader.pauseAt = reader.nextWord + steps;
  while (unpacker.shapes.length < reader.shapeCount && reader.nextWord < reader.pauseAt)
    addKey(unpacker, readKey(reader));
  while (unpacker.pausedDepth >= 0 && reader.nextWord < reader.pauseAt) {
    const depth = unpacker.pausedDepth--;
    const { container, shape, next, count, number, textStart, deepestBefore } = unpacker.paused[depth] as Frame;
    fill(unpacker, depth, container, shape, next, count, number, textStart, deepestBefore);
  }
  return unpacker.pausedDepth < 0;
}

export function unpackAll(unpacker: Unpacker): unknown {
  // In short calls, since V8 compiles a long loop while it runs, and then compiles its function all over again.
  while (!unpackSome(unpacker, 256));
  return unpacker.root[0];
}
