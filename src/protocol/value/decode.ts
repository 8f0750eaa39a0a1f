/** Reads a wire back into a value. It may be hostile: the result is then plain data, or it throws. */
import {
  create,
  isArray,
  keys,
  lengthOfBuffer,
  mapSet,
  SafeDate,
  SafeMap,
  SafeObject,
  SafeSet,
  SafeUint8Array,
  setAdd,
  setOwn,
} from '../primordials.js';
import { type Budget, type Makers, makeBytes, makeError, makeRegExp, malformed, meterKeys } from './build.js';
import { bigIntOf, Form, isPacked, MARK, MAX_DEPTH, type Part, Tag, type Wire } from './format.js';
import { parseJson } from './json.js';
import { unpackAll } from './packed/unpack.js';
import { startUnpacking } from './packed/unpacker.js';

const NO_MAKERS: Makers = { makeBuffer: undefined, makeFunction: undefined, evaluate: undefined };

type Node = unknown[];
type Fields = Record<string, unknown>;

export function decode(wire: Wire, makers = NO_MAKERS): unknown {
  const { head, tail } = wire;
  if (head === '') return undefined;
  if (head === Form.String) return text(tail);
  if (head === Form.Json) return parseJson(text(tail));
  if (isPacked(wire)) return unpackAll(startUnpacking(wire, makers));
  const walk = startWalk(parseJson(head), tail, makers);
  advance(walk, 1 / 0);
  return walk.value;
}

/**
 * For the JSON of a tagged wire. The value is whole once `advance` has said so. `budget` is for a wire from a guest,
 * and the value may then keep the tail for its own.
 */
export function startWalk(json: unknown, tail: Part, makers: Makers, budget?: Budget): Walk {
  const walk: Walk = {
    value: undefined,
    task: undefined,
    tail,
    nextByte: 0,
    objects: create(null),
    objectCount: 0,
    makers,
    budget,
  };
  walk.value = read(walk, json, 0);
  return walk;
}

/** Takes at most so many steps. True if there are no more. */
export function advance(walk: Walk, steps: number): boolean {
  for (let taken = 0; walk.task && taken < steps; taken++) {
    const { task } = walk;
    if (task.next + 1 >= task.length) walk.task = task.under;
    task.step(task.next++);
  }
  return !walk.task;
}

const text = (value: unknown): string => (typeof value === 'string' ? value : malformed());
const count = (value: unknown): number => (typeof value === 'number' && value >>> 0 === value ? value : malformed());

const list = (value: unknown): Node => (isArray(value) ? value : malformed());
const record = (value: unknown): Fields =>
  typeof value === 'object' && value && !isArray(value) ? (value as Fields) : malformed();

/** Fills a container, which was made and numbered when it was met. */
interface Task {
  step: (index: number) => void;
  next: number;
  length: number;
  under: Task | undefined;
}

export interface Walk {
  value: unknown;
  /** The top of a stack. */
  task: Task | undefined;
  tail: Part;
  nextByte: number;
  objects: Record<number, unknown>;
  objectCount: number;
  makers: Makers;
  budget: Budget | undefined;
}

function keep<T>(walk: Walk, object: T): T {
  walk.objects[walk.objectCount++] = object;
  return object;
}

/** The task that is added last is done first. */
function addTask(walk: Walk, length: number, step: Task['step'], first = 0): void {
  if (first < length) walk.task = { step, next: first, length, under: walk.task };
}

/** A container with only primitives needs no task. Only its first few members are looked at to find that out. */
const MAX_LOOKAHEAD = 64;

function readItems(walk: Walk, array: Node, depth: number): Node {
  let first = 0;
  while (first < array.length && first < MAX_LOOKAHEAD && typeof array[first] !== 'object') first++;
  if (first === array.length) return array;
  const step = (i: number): void => {
    if (typeof array[i] === 'object') array[i] = read(walk, array[i], depth + 1);
  };
  addTask(walk, array.length, step, first);
  return array;
}

/** Parsing has made every key an own property, so assigning to it calls no setter. */
function readFields(walk: Walk, object: Fields, depth: number): Fields {
  const names = keys(object);
  let first = 0;
  while (first < names.length && first < MAX_LOOKAHEAD && typeof object[names[first] as string] !== 'object') first++;
  if (first === names.length) return object;
  const step = (i: number): void => {
    const key = names[i] as string;
    const part = object[key];
    if (typeof part !== 'object') return;
    const value = read(walk, part, depth + 1);
    if (value !== part) object[key] = value;
  };
  addTask(walk, names.length, step, first);
  return object;
}

function copyFields(walk: Walk, target: object, source: Fields, depth: number): object {
  const names = keys(source);
  addTask(walk, names.length, (i) => {
    const key = names[i] as string;
    const isHidden = !isArray(target) && (key === 'cause' || key === 'errors');
    setOwn(target, key, read(walk, source[key], depth + 1), !isHidden);
  });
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
  return makeBytes(type, buffer, walk.makers);
}

function addKeys(walk: Walk, length: number, add: (index: number) => void): void {
  addTask(walk, length, meterKeys(add, walk.budget));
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
      return count(first) < walk.objectCount ? walk.objects[count(first)] : malformed();
    case Tag.Array:
      return readItems(walk, keep(walk, list(first)), depth);
    case Tag.SparseArray: {
      const array = keep<Node>(walk, []);
      // Through the longest length first, which makes V8 store only the items that exist.
      array.length = 0xffffffff;
      array.length = count(first);
      return copyFields(walk, array, record(node[3]), depth);
    }
    case Tag.Date:
      return keep(walk, new SafeDate(typeof first === 'number' ? first : Number.NaN));
    case Tag.RegExp:
      return keep(walk, makeRegExp(text(first), text(node[3]), walk.budget));
    case Tag.Map: {
      const map = keep(walk, new SafeMap());
      const parts = list(first);
      addKeys(walk, parts.length / 2, (i) => mapSet(map, parts[2 * i], parts[2 * i + 1]));
      readItems(walk, parts, depth);
      return map;
    }
    case Tag.Set: {
      const set = keep(walk, new SafeSet());
      const parts = list(first);
      addKeys(walk, parts.length, (i) => setAdd(set, parts[i]));
      readItems(walk, parts, depth);
      return set;
    }
    case Tag.Bytes:
      return keep(walk, binary(walk, text(first), count(node[3]), count(node[4])));
    case Tag.Error: {
      const error = keep(walk, makeError(text(first), text(node[3])));
      setOwn(error, 'stack', text(node[4]) || `${first}: ${node[3]}`, false);
      return copyFields(walk, error, record(node[5]), depth);
    }
    case Tag.Boxed: {
      const primitive = read(walk, first, depth + 1);
      return typeof primitive === 'object' || primitive === undefined ? malformed() : keep(walk, SafeObject(primitive));
    }
    case Tag.Function:
      return (walk.makers.makeFunction ?? malformed)(count(first), text(node[3]), node[4] === true);
    default:
      return malformed();
  }
}

/** What a part of the parsed tree stands for. Its contents are left to a task, which replaces their nodes in place. */
function read(walk: Walk, json: unknown, depth: number): unknown {
  if (typeof json !== 'object' || json === null) return json;
  if (depth > MAX_DEPTH) return malformed();
  if (!isArray(json)) return readFields(walk, keep(walk, json as Fields), depth);
  return json.length > 0 && json[0] === MARK ? readNode(walk, json, depth) : readItems(walk, keep(walk, json), depth);
}
