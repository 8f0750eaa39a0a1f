/** Makes the tree that `stringify` writes for a value. It runs in guests too, so it uses only captured built-ins. */
import {
  ArrayPrototype,
  apply,
  create,
  exec,
  hasOwn,
  indexOf,
  is,
  isArray,
  lengthOfView,
  mapGet,
  mapSet,
  ObjectPrototype,
  SafeError,
  SafeMap,
  SafeString,
  setOwn,
  setPrototypeOf,
  slice,
  stringify,
  tagOf,
  timeOf,
  values,
} from '../primordials.js';
import { isAsyncFunction, MARK, MAX_DEPTH, Tag } from './format.js';
import { bytesOf, Kind, kindOf, typeOfBytes } from './kinds.js';
import { type Rules, replaced } from './rules.js';

export interface Tree {
  root: unknown;
  nodeCount: number;
  dateCount: number;
  hasRepeats: boolean;
  /** The number of each of the value's objects. One that is in the tree itself has no node in it. */
  seen: Map<object, number>;
  /** By number: what stands in the tree for each object. */
  nodes: Record<number, unknown>;
  /** What its `Bytes` nodes stand for, in order. */
  views: Record<number, Uint8Array>;
  viewCount: number;
  byteCount: number;
}

type Fields = Record<string | number, unknown>;

interface Walk extends Tree {
  rules: Rules;
  /** How much more the value may weigh. */
  room: number;
  objects: number;
  /** The guest has given every object or array a `toJSON`, so none can be passed to `stringify` as it is. */
  isPatched: boolean;
  /** Set when the walk gives up: why, and the way to that part, filled in on the way out. */
  problem: string;
  path: string;
}

/** V8 inlines this one, and not Reflect's. */
const { getPrototypeOf } = Object;
const bigintToString = BigInt.prototype.toString;
const eachOfMap = Map.prototype.forEach;
const eachOfSet = Set.prototype.forEach;
const IDENTIFIER = /^[A-Za-z_$][\w$]*$/;
const MAX_PATH_DEPTH = 20;

/** A member weighs 1, and so do 16 characters or bytes. Weights are whole, since a cold function allocates each fraction. */
const weightOfLength = (length: number): number => length >>> 4;
const SAMPLE_ITEMS = 8;
const TOO_HEAVY = {};
const INFINITY = 1 / 0;

/**
 * Undefined if the value weighs more than `maxWeight`. Throws an error named `DataCloneError`, with the path of the part
 * that cannot be cloned.
 */
export function toTree(value: unknown, rules: Rules): Tree;
export function toTree(value: unknown, rules: Rules, maxWeight: number): Tree | undefined;
export function toTree(value: unknown, rules: Rules, maxWeight = 1 / 0): Tree | undefined {
  const walk: Walk = {
    root: undefined,
    nodeCount: 0,
    dateCount: 0,
    hasRepeats: false,
    seen: new SafeMap(),
    nodes: create(null),
    views: create(null),
    viewCount: 0,
    byteCount: 0,
    rules,
    room: maxWeight,
    objects: 0,
    isPatched: 'toJSON' in ArrayPrototype,
    problem: '',
    path: '',
  };
  try {
    walk.root = toJsonNode(walk, value, 0, undefined, '');
  } catch (thrown) {
    if (thrown === TOO_HEAVY) return undefined;
    throw thrown;
  }
  if (walk.problem) {
    const error = new SafeError(`${rules.name}${walk.path} ${walk.problem}`);
    setOwn(error, 'name', 'DataCloneError', false);
    throw error;
  }
  return walk;
}

export const isJsonPrimitive = (value: unknown): boolean =>
  typeof value === 'number'
    ? value > 0
      ? value < INFINITY
      : value < 0
        ? value > -INFINITY
        : is(value, 0)
    : typeof value === 'string' || typeof value === 'boolean' || value === null;

function weigh(walk: Walk, weight: number): void {
  walk.room -= weight;
  if (walk.room < 0) throw TOO_HEAVY;
}

function made<T extends object>(walk: Walk, container: T): T {
  if (walk.isPatched) setPrototypeOf(container, null);
  return container;
}

function node(walk: Walk, parts: [mark: string, tag: Tag, ...rest: unknown[]]): unknown[] {
  walk.nodeCount++;
  return made(walk, parts);
}

function refuse(walk: Walk, problem: string): null {
  walk.problem = problem;
  return null;
}

function notePath(walk: Walk, key: string | number, depth: number): null {
  const step = typeof key === 'string' && exec(IDENTIFIER, key) ? `.${key}` : `[${stringify(key)}]`;
  walk.path = depth < MAX_PATH_DEPTH ? step + walk.path : '...';
  return null;
}

/** `isOwn` says that the array is the encoder's, and may be written to. */
function items(walk: Walk, array: unknown[], depth: number, isOwn: boolean): unknown[] | null {
  let copy = isOwn ? made(walk, array) : undefined;
  const { room } = walk;
  for (let i = 0; i < array.length; i++) {
    // Rows are alike, so the first few tell the weight of all, and little of the walk is wasted.
    if (i === SAMPLE_ITEMS && (room - walk.room) * array.length > room * i) throw TOO_HEAVY;
    const item = array[i];
    if (typeof item === 'string') weigh(walk, weightOfLength(item.length));
    if (isJsonPrimitive(item)) continue;
    const written = toJsonNode(walk, item, depth + 1, array, i);
    if (walk.problem) return notePath(walk, i, depth);
    if (written === item) continue;
    copy ??= values(array);
    copy[i] = written;
  }
  return copy ?? array;
}

/** `owner` is what the object is a copy of, if it is the encoder's own and may be written to. */
function fields(walk: Walk, object: Fields, depth: number, owner?: object): Fields | null {
  let copy = owner ? made(walk, object) : undefined;
  for (const key in object) {
    const field = object[key];
    // Most code runs too seldom to be optimised, and then a call costs more than the rest of a plain field does.
    walk.room -= typeof field === 'string' ? 1 + weightOfLength(field.length) : 1;
    if (walk.room < 0) throw TOO_HEAVY;
    if (typeof field === 'string' || isJsonPrimitive(field) || !hasOwn(object, key)) continue;
    const written = toJsonNode(walk, field, depth + 1, owner ?? object, key);
    if (walk.problem) return notePath(walk, key, depth);
    if (written === field) continue;
    // A spread makes own properties, so `__proto__` stays a key.
    copy ??= { ...object };
    copy[key] = written;
  }
  return copy ?? object;
}

function array(walk: Walk, value: unknown[], depth: number, hasToJson: boolean): unknown {
  weigh(walk, value.length);
  const present = values(value);
  let isDense = present.length === value.length;
  for (let i = 0; isDense && i < value.length; i++) isDense = value[i] !== undefined || hasOwn(value, i);
  if (!isDense)
    return node(walk, [MARK, Tag.SparseArray, +value.length, fields(walk, { ...value } as never, depth, value)]);
  const isOrdinary = getPrototypeOf(value) === ArrayPrototype && !hasToJson;
  const written = isOrdinary ? items(walk, value, depth, false) : items(walk, present, depth, true);
  return present.length > 0 && present[0] === MARK ? node(walk, [MARK, Tag.Array, written]) : written;
}

function binary(walk: Walk, value: object): unknown {
  const view = bytesOf(value);
  if (!view) return refuse(walk, 'is detached, and cannot be cloned');
  weigh(walk, weightOfLength(lengthOfView(view)));
  const start = walk.byteCount;
  walk.views[walk.viewCount++] = view;
  walk.byteCount += lengthOfView(view);
  return node(walk, [MARK, Tag.Bytes, typeOfBytes(value, walk.rules), start, walk.byteCount - start]);
}

function error(walk: Walk, value: Error, depth: number): unknown {
  const { stack: _, ...own } = value as unknown as Fields;
  if (hasOwn(value, 'cause')) setOwn(own, 'cause', value.cause);
  if (hasOwn(value, 'errors')) setOwn(own, 'errors', (value as AggregateError).errors);
  const stack = walk.rules.stacks && typeof value.stack === 'string' ? value.stack : '';
  return node(walk, [
    MARK,
    Tag.Error,
    SafeString(value.name),
    SafeString(value.message),
    stack,
    fields(walk, own, depth, value),
  ]);
}

function collection(walk: Walk, value: object, tag: Tag.Map | Tag.Set, depth: number): unknown {
  const list: unknown[] = [];
  setPrototypeOf(list, null);
  const add = (item: unknown, key: unknown): void => {
    if (tag === Tag.Map) list[list.length] = key;
    list[list.length] = item;
  };
  apply(tag === Tag.Map ? eachOfMap : eachOfSet, value, [add]);
  return node(walk, [MARK, tag, items(walk, list, depth, true)]);
}

/** An object that is neither an array nor a plain one. */
function instance(walk: Walk, value: object, depth: number): unknown {
  switch (kindOf(value)) {
    case Kind.Bytes:
      return binary(walk, value);
    case Kind.Date:
      walk.dateCount++;
      return node(walk, [MARK, Tag.Date, timeOf(value)]);
    case Kind.RegExp:
      return node(walk, [MARK, Tag.RegExp, `${(value as RegExp).source}`, `${(value as RegExp).flags}`]);
    case Kind.Boxed:
      return node(walk, [MARK, Tag.Boxed, toJsonNode(walk, value.valueOf(), depth + 1, value, '')]);
    case Kind.Map:
      return collection(walk, value, Tag.Map, depth);
    case Kind.Set:
      return collection(walk, value, Tag.Set, depth);
    case Kind.Error:
      return error(walk, value as Error, depth);
    case Kind.Fields:
      return fields(walk, { ...value }, depth, value);
    case Kind.Opaque: {
      const name = slice(tagOf(value), 8, -1);
      return refuse(walk, `is ${indexOf('AEIO', name[0] ?? ' ') < 0 ? 'a' : 'an'} ${name}, which cannot be cloned`);
    }
  }
}

/** `hasToJson` rules out passing the object to `stringify` as it is. */
function object(walk: Walk, value: object, depth: number, hasToJson: boolean): unknown {
  const earlier = mapGet(walk.seen, value);
  if (earlier !== undefined) {
    walk.hasRepeats = true;
    return node(walk, [MARK, Tag.Seen, earlier]);
  }
  if (depth >= MAX_DEPTH) return refuse(walk, `is nested deeper than the limit of ${MAX_DEPTH} levels`);
  const number = walk.objects++;
  mapSet(walk.seen, value, number);
  // Its place is taken now, so that the places fill in order.
  walk.nodes[number] = value;
  let written: unknown;
  if (isArray(value)) written = array(walk, value, depth, hasToJson);
  else if (getPrototypeOf(value) === ObjectPrototype && !hasToJson) written = fields(walk, value as Fields, depth);
  else written = instance(walk, value, depth);
  if (written !== value) walk.nodes[number] = written;
  return written;
}

/** What `stringify` should write for a value. A part that JSON holds exactly is not copied. */
function toJsonNode(walk: Walk, given: unknown, depth: number, owner: unknown, key: string | number): unknown {
  let value = given;
  if (typeof value === 'object' && value !== null) {
    if ((value as Fields).toJSON === undefined) return object(walk, value, depth, false);
    value = replaced(walk.rules, value, depth, key);
    if (typeof value === 'object' && value !== null) return object(walk, value, depth, 'toJSON' in value);
  }
  if (isJsonPrimitive(value)) return value;
  if (value === undefined) return node(walk, [MARK, Tag.Undefined]);
  if (typeof value === 'number') return node(walk, [MARK, Tag.Number, is(value, -0) ? '-0' : `${value}`]);
  if (typeof value === 'bigint') return node(walk, [MARK, Tag.BigInt, apply(bigintToString, value, [16])]);
  const { onFunction } = walk.rules;
  if (typeof value !== 'function' || !onFunction) return refuse(walk, `is a ${typeof value}, which cannot be cloned`);
  const id = onFunction(value as () => unknown, owner, `${key}`);
  return node(walk, [MARK, Tag.Function, id, `${key}`, isAsyncFunction(value)]);
}
