/** Reads a wire back into a value. It may be hostile: the result is then plain data, or it throws. */
import {
  hasOwn,
  isArray,
  keys,
  lengthOfBuffer,
  mapSet,
  now,
  parse,
  SafeDate,
  SafeError,
  SafeMap,
  SafeObject,
  SafeUint8Array,
  setOwn,
  uncurry,
} from '../primordials.js';
import { bigIntOf, Form, MARK, MAX_DEPTH, type Part, Tag, type Wire } from './format.js';

export type MakeFunction = (id: number, name: string) => unknown;

/** What is left for the parts of a value that cost far more to make than their length. */
export interface Budget {
  regExpCost: number;
  /** Milliseconds by which adding keys to a Map or a Set may be slower than it should be. */
  slowKeysMs: number;
}

export const MAX_SLOW_KEYS_MS = 30;

type Node = unknown[];
type Fields = Record<string, unknown>;

const SafeRegExp = RegExp;
const SafeSet = Set;
const setAdd = uncurry(Set.prototype.add);

const VIEWS: Record<string, (new (buffer: ArrayBuffer) => object) | undefined> = {
  __proto__: null as never,
  Int8Array,
  Uint8Array,
  Uint8ClampedArray,
  Int16Array,
  Uint16Array,
  Int32Array,
  Uint32Array,
  Float16Array: Reflect.get(globalThis, 'Float16Array'),
  Float32Array,
  Float64Array,
  BigInt64Array,
  BigUint64Array,
  DataView,
};

const ERRORS: Record<string, ErrorConstructor | undefined> = {
  __proto__: null as never,
  EvalError,
  RangeError,
  ReferenceError,
  SyntaxError,
  TypeError,
  URIError,
} as never;

/** An error of the built-in class with this name, or else an Error that carries the name. */
export function makeError(name: string, message: string): Error {
  const error = new (ERRORS[name] ?? SafeError)(message);
  if (error.name !== name) setOwn(error, 'name', name, false);
  return error;
}

/** `budget` is for a wire from a guest. The value may then keep the wire's bytes for its own. */
export function decode({ head, tail }: Wire, makeFunction?: MakeFunction, budget?: Budget): unknown {
  if (head === '') return undefined;
  if (head === Form.String) return text(tail);
  if (head === Form.Json) return parse(text(tail));
  return read({ tail, nextByte: 0, objects: [], makeFunction, budget }, parse(head), 0);
}

function malformed(): never {
  throw new SafeError('Malformed value');
}

const text = (value: unknown): string => (typeof value === 'string' ? value : malformed());
const count = (value: unknown): number => (typeof value === 'number' && value >>> 0 === value ? value : malformed());

const list = (value: unknown): Node => (isArray(value) ? value : malformed());
const record = (value: unknown): Fields =>
  typeof value === 'object' && value && !isArray(value) ? (value as Fields) : malformed();

/** One call of `decode`. */
interface Walk {
  tail: Part;
  nextByte: number;
  objects: unknown[];
  makeFunction: MakeFunction | undefined;
  budget: Budget | undefined;
}

function keep<T>({ objects }: Walk, object: T): T {
  objects[objects.length] = object;
  return object;
}

function readItems(walk: Walk, array: Node, depth: number): Node {
  for (let i = 0; i < array.length; i++) {
    if (typeof array[i] === 'object') array[i] = read(walk, array[i], depth + 1);
  }
  return array;
}

/** `parse` has made every key an own property, so assigning to it calls no setter. */
function readFields(walk: Walk, object: Fields, depth: number): Fields {
  for (const key in object) {
    if (typeof object[key] === 'object' && hasOwn(object, key)) object[key] = read(walk, object[key], depth + 1);
  }
  return object;
}

function copyFields(target: object, source: Fields, isHidden: (key: string) => boolean): object {
  const names = keys(source);
  for (let i = 0; i < names.length; i++) {
    const key = names[i] as string;
    setOwn(target, key, source[key], !isHidden(key));
  }
  return target;
}

/** Each byte is read once, so a short wire cannot ask for much memory. */
function binary(walk: Walk, type: string, offset: number, length: number): object {
  const { tail } = walk;
  if (typeof tail === 'string' || offset !== walk.nextByte || offset + length > lengthOfBuffer(tail)) malformed();
  walk.nextByte += length;
  // A guest gets a copy: its engine would lose count of a buffer that it had not made, once that was transferred.
  const isWhole = walk.budget && length > 0 && length === lengthOfBuffer(tail);
  const buffer = isWhole ? tail : new SafeUint8Array(new SafeUint8Array(tail, offset, length)).buffer;
  return type === 'ArrayBuffer' ? buffer : new (VIEWS[type] ?? malformed())(buffer);
}

/** V8 parses a pattern at once. In Unicode mode it then expands each property and, to ignore case, each class. */
function regExp({ budget }: Walk, source: string, flags: string): RegExp {
  if (budget) {
    budget.regExpCost -= source.length;
    if (budget.regExpCost >= 0 && /[uv]/.test(flags)) {
      budget.regExpCost -= 1000 * (source.match(flags.includes('i') ? /\\[pwsd]|\[/gi : /\\p/gi)?.length ?? 0);
    }
    if (budget.regExpCost < 0) throw makeError('DataCloneError', 'The regular expressions are too large to cross');
  }
  return new SafeRegExp(source, flags);
}

/** Numbers can be chosen so that their hashes collide, and adding them is then quadratic. */
function addKeys({ budget }: Walk, length: number, add: (index: number) => void): void {
  let checkedAt = now();
  for (let i = 0; i < length; i++) {
    add(i);
    if (!budget || i % 32 !== 31) continue;
    // A long pause counts only once, since it may be the collector's or the machine's.
    budget.slowKeysMs += 0.1 - (now() > checkedAt ? 1 : 0);
    checkedAt = now();
    if (budget.slowKeysMs < 0) throw makeError('DataCloneError', 'The keys of a Map or a Set collide');
    if (budget.slowKeysMs > MAX_SLOW_KEYS_MS) budget.slowKeysMs = MAX_SLOW_KEYS_MS;
  }
}

function readNode(walk: Walk, node: Node, depth: number): unknown {
  const first = node[2];
  switch (node[1]) {
    case Tag.Undefined:
      return undefined;
    case Tag.Number:
      return +text(first);
    case Tag.BigInt:
      return bigIntOf(text(first));
    case Tag.Seen:
      return count(first) < walk.objects.length ? walk.objects[count(first)] : malformed();
    case Tag.Array:
      return readItems(walk, keep(walk, list(first)), depth);
    case Tag.SparseArray: {
      const array = keep<Node>(walk, []);
      // Through the longest length first, which makes V8 store only the items that exist.
      array.length = 0xffffffff;
      array.length = count(first);
      return copyFields(array, readFields(walk, record(node[3]), depth), () => false);
    }
    case Tag.Date:
      return keep(walk, new SafeDate(typeof first === 'number' ? first : Number.NaN));
    case Tag.RegExp:
      return keep(walk, regExp(walk, text(first), text(node[3])));
    case Tag.Map: {
      const map = keep(walk, new SafeMap());
      const parts = readItems(walk, list(first), depth);
      addKeys(walk, parts.length / 2, (i) => mapSet(map, parts[2 * i], parts[2 * i + 1]));
      return map;
    }
    case Tag.Set: {
      const set = keep(walk, new SafeSet());
      const parts = readItems(walk, list(first), depth);
      addKeys(walk, parts.length, (i) => setAdd(set, parts[i]));
      return set;
    }
    case Tag.Bytes:
      return keep(walk, binary(walk, text(first), count(node[3]), count(node[4])));
    case Tag.Error: {
      const error = keep(walk, makeError(text(first), text(node[3])));
      setOwn(error, 'stack', text(node[4]) || `${first}: ${node[3]}`, false);
      return copyFields(error, readFields(walk, record(node[5]), depth), (key) => key === 'cause' || key === 'errors');
    }
    case Tag.Boxed: {
      const primitive = read(walk, first, depth + 1);
      return typeof primitive === 'object' || primitive === undefined ? malformed() : keep(walk, SafeObject(primitive));
    }
    case Tag.Function:
      return (walk.makeFunction ?? malformed)(count(first), text(node[3]));
    default:
      return malformed();
  }
}

/** Replaces the nodes in a parsed tree, in place. */
function read(walk: Walk, json: unknown, depth: number): unknown {
  if (typeof json !== 'object' || json === null) return json;
  if (depth > MAX_DEPTH) return malformed();
  if (!isArray(json)) return readFields(walk, keep(walk, json as Fields), depth);
  return json.length > 0 && json[0] === MARK ? readNode(walk, json, depth) : readItems(walk, keep(walk, json), depth);
}
