/** Writes a value in the packed form. It runs in guests too, so it uses only captured built-ins. */
import {
  charCodeAt,
  hasOwn,
  is,
  isArray,
  keys,
  lengthOfView,
  mapGet,
  mapSet,
  ObjectPrototype,
  SafeMap,
  SafeSet,
  setAdd,
  sizeOfSet,
  timeOf,
  uncurry,
  values,
} from '../../primordials.js';
import { isAsyncFunction, MAX_DEPTH, type Wire } from '../format.js';
import { bytesOf, Kind, kindOf, typeOfBytes } from '../kinds.js';
import { type Rules, replaced } from '../rules.js';
import { Constant, LONG_STRING, MAX_BIGINT_LENGTH, OP_BITS, Op, SLOTS } from './layout.js';
import { addShape, type Keys, newKeys, withKey } from './shapes.js';
import {
  finish,
  newWriter,
  privateList,
  UNFIT,
  type Writer,
  wordOf,
  writeBytes,
  writeDouble,
  writeLongString,
  writeString,
  writeWord,
} from './writer.js';

type Fields = Record<string, unknown>;

interface Packer {
  rules: Rules;
  out: Writer;
  /** By depth: the root of a trie. Objects at one depth tend to be alike. */
  shapes: (Keys | undefined)[];
  /** By slot: what the reader will have there. */
  recent: (string | undefined)[];
  /** The objects that have been met, until one is met again. From then on `numbers` has them, and costs more. */
  seen: Set<object>;
  numbers: Map<object, number> | undefined;
  objectCount: number;
  /** By depth: the containers around the value in hand. */
  open: object[];
}

/** V8 inlines this one, and not Reflect's. */
const { getPrototypeOf } = Object;
/** V8 drops this call inside `for...in`, and not that of `Object.hasOwn`. */
const isOwn = uncurry(ObjectPrototype.hasOwnProperty);
const eachOfSet = uncurry(Set.prototype.forEach);
/** With its sign, a smaller one is no longer than MAX_BIGINT_LENGTH. */
const MAX_BIGINT = 10n ** BigInt(MAX_BIGINT_LENGTH - 1);
/** A longer string seldom comes again, and is slow to compare. */
const MAX_RECENT_LENGTH = 24;
/** `keys` is the quicker way to count the properties of a shorter array, and `values` those of a longer. */
const LONG_ARRAY = 8;

function withString({ out }: Packer, op: Op, operand: number, text: string): void {
  writeWord(out, op, operand);
  writeString(out, text);
}

function string(packer: Packer, text: string): void {
  const { out, recent } = packer;
  const { length } = text;
  if (length >= LONG_STRING) {
    writeWord(out, Op.LongString, length);
    writeLongString(out, text);
    return;
  }
  const isShort = length > 0 && length <= MAX_RECENT_LENGTH;
  const slot = isShort ? (31 * charCodeAt(text, 0) + 7 * charCodeAt(text, length - 1) + length) & (SLOTS - 1) : 0;
  if (length <= MAX_RECENT_LENGTH && recent[slot] === text) writeWord(out, Op.RecentString, slot);
  else {
    recent[slot] = text;
    withString(packer, Op.String, slot, text);
  }
}

/** Writes a string or a number, and says whether it was one. It is short, so that V8 inlines it in the loops. */
function common(packer: Packer, value: unknown): boolean {
  if (typeof value === 'string') string(packer, value);
  else if (typeof value !== 'number') return false;
  else if ((value << OP_BITS) >> OP_BITS === value && !is(value, -0)) writeWord(packer.out, Op.Integer, value | 0);
  else {
    writeWord(packer.out, Op.Double, 0);
    writeDouble(packer.out, value);
  }
  return true;
}

/** Whether V8 would hold the items as bare doubles. A copy that was filled like any other array would box each one. */
function areDoubles(items: unknown[], length: number): boolean {
  let hasDouble = false;
  for (let i = 0; i < length; i++) {
    const item = items[i];
    if (typeof item !== 'number') return false;
    hasDouble ||= (item | 0) !== item;
  }
  return hasDouble;
}

function array(packer: Packer, items: unknown[], depth: number): void {
  const length = +items.length;
  // It has holes or named properties.
  if ((length < LONG_ARRAY ? keys(items) : values(items)).length !== length) throw UNFIT;
  if (areDoubles(items, length)) {
    writeWord(packer.out, Op.Numbers, length);
    for (let i = 0; i < length; i++) writeDouble(packer.out, items[i] as number);
    return;
  }
  writeWord(packer.out, Op.Array, length);
  for (let i = 0; i < length; i++) {
    const item = items[i];
    if (item === undefined && !hasOwn(items, i)) throw UNFIT;
    if (!common(packer, item)) member(packer, item, depth + 1, items, i);
  }
}

function fields(packer: Packer, object: Fields, depth: number): void {
  const { out } = packer;
  // Its shape is known only at the end.
  const index = writeWord(out, Op.Object, 0);
  const { words } = out;
  let shape = packer.shapes[depth] ?? newKeys();
  packer.shapes[depth] = shape;
  for (const key in object) {
    if (!isOwn(object, key)) continue;
    shape = withKey(shape, key);
    const field = object[key];
    if (!common(packer, field)) member(packer, field, depth + 1, object, key);
  }
  words[index] = wordOf(Op.Object, shape.number < 0 ? addShape(out, shape) : shape.number);
}

function instance(packer: Packer, value: object, depth: number): void {
  const kind = kindOf(value);
  if (kind === Kind.Date) {
    writeWord(packer.out, Op.Date, 0);
    writeDouble(packer.out, timeOf(value));
  } else if (kind === Kind.Fields) fields(packer, value as Fields, depth);
  else {
    const view = kind === Kind.Bytes && bytesOf(value);
    if (!view) throw UNFIT;
    withString(packer, Op.Bytes, lengthOfView(view), typeOfBytes(value, packer.rules));
    writeBytes(packer.out, view);
  }
}

function numbersOf(seen: Set<object>): Map<object, number> {
  const numbers = new SafeMap<object, number>();
  let count = 0;
  eachOfSet(seen, (object) => mapSet(numbers, object, count++));
  return numbers;
}

/** Its number if it has been met before. Otherwise it gets the next. */
function meet(packer: Packer, value: object): number | undefined {
  if (!packer.numbers) {
    setAdd(packer.seen, value);
    if (sizeOfSet(packer.seen) > packer.objectCount) return void packer.objectCount++;
    packer.numbers = numbersOf(packer.seen);
  }
  const earlier = mapGet(packer.numbers, value);
  if (earlier === undefined) mapSet(packer.numbers, value, packer.objectCount++);
  return earlier;
}

function object(packer: Packer, value: object, prototype: unknown, depth: number): void {
  const earlier = meet(packer, value);
  if (earlier !== undefined) {
    for (let i = 0; i < depth; i++) if (packer.open[i] === value) throw UNFIT;
    writeWord(packer.out, Op.Repeat, earlier);
    return;
  }
  if (depth >= MAX_DEPTH) throw UNFIT;
  packer.open[depth] = value;
  if (isArray(value)) array(packer, value, depth);
  else if (prototype === ObjectPrototype) fields(packer, value as Fields, depth);
  else instance(packer, value, depth);
}

function rarePrimitive(packer: Packer, value: unknown, owner: unknown, key: string | number): void {
  const { onFunction } = packer.rules;
  if (typeof value === 'function' && onFunction) {
    const id = onFunction(value as () => unknown, owner, `${key}`);
    withString(packer, Op.Function, 2 * id + (isAsyncFunction(value) ? 1 : 0), `${key}`);
  } else if (typeof value === 'bigint' && value < MAX_BIGINT && value > -MAX_BIGINT) {
    withString(packer, Op.BigInt, 0, `${value}`);
  } else throw UNFIT;
}

function member(packer: Packer, given: unknown, depth: number, owner: unknown, key: string | number): void {
  const { out } = packer;
  if (typeof given === 'object' && given !== null && (given as Fields).toJSON === undefined) {
    // Straight after a property has been read, V8 often knows the prototype without a call.
    object(packer, given, getPrototypeOf(given), depth);
    return;
  }
  const value = typeof given === 'object' && given !== null ? replaced(packer.rules, given, depth, key) : given;
  if (value === null) writeWord(out, Op.Constant, Constant.Null);
  else if (typeof value === 'object') object(packer, value, getPrototypeOf(value), depth);
  else if (typeof value === 'boolean') writeWord(out, Op.Constant, value ? Constant.True : Constant.False);
  else if (value === undefined) writeWord(out, Op.Constant, Constant.Undefined);
  else if (!common(packer, value)) rarePrimitive(packer, value, owner, key);
}

/** Undefined if the value has a part that this form cannot hold, or its wire would be longer than `maxLength`. */
export function pack(value: unknown, rules: Rules, maxLength: number): Wire | undefined {
  const packer: Packer = {
    rules,
    out: newWriter(maxLength),
    shapes: privateList(),
    recent: privateList(SLOTS),
    seen: new SafeSet(),
    numbers: undefined,
    objectCount: 0,
    open: privateList(),
  };
  try {
    member(packer, value, 0, undefined, '');
    return finish(packer.out, packer.numbers !== undefined);
  } catch (thrown) {
    if (thrown === UNFIT) return undefined;
    throw thrown;
  }
}
