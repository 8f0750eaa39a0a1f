/** Writes a structured clone as text. It runs in the host and in guests, so it uses only captured built-ins. */
import {
  ArrayPrototype,
  apply,
  exec,
  fromCharCode,
  getOwnPropertyDescriptor,
  getPrototypeOf,
  hasOwn,
  is,
  isArray,
  keys,
  mapGet,
  mapSet,
  ObjectPrototype,
  SafeError,
  SafeMap,
  SafeString,
  SafeUint8Array,
  setOwn,
  slice,
  stringify,
  tagOf,
  uncurry,
  values,
} from '../primordials.js';
import { MAX_DEPTH, Tag, type Wire } from './format.js';

export interface EncodeOptions {
  /** What the value is called in an error, such as `params`. */
  name: string;
  /** A host's stacks hold its paths, so only guests send them. */
  stacks?: boolean;
  /** Numbers a function. Without this, a function is an error. */
  onFunction?: (fn: (...args: unknown[]) => unknown, owner: unknown) => number;
  /** A faster way to turn bytes into text, one to a character. */
  latin1?: typeof latin1;
}

type Fields = Record<string, unknown>;

const { isView } = ArrayBuffer;
const isWellFormed = uncurry(String.prototype.isWellFormed);
const { getTime } = Date.prototype;
// Hexadecimal, because reading a huge decimal number back would stall the host.
const bigintToString = BigInt.prototype.toString;
const eachOfMap = Map.prototype.forEach;
const eachOfSet = Set.prototype.forEach;
const viewName = getOwnPropertyDescriptor(getPrototypeOf(Uint8Array.prototype) as object, Symbol.toStringTag)?.get;
const IDENTIFIER = /^[A-Za-z_$][\w$]*$/;
const BYTES_PER_CALL = 8192;

/** Throws an error named `DataCloneError`, with the path of the part that cannot be cloned. */
export function encode(value: unknown, options: EncodeOptions): Wire {
  if (value === undefined) return '';
  if (typeof value === 'string' && isWellFormed(value)) return 'S' + value;
  if (isJson(value, typeof value === 'object' ? new SafeMap() : undefined, 0)) return 'J' + stringify(value);
  return encodeTagged(value, options);
}

function latin1(buffer: ArrayBufferLike, offset: number, length: number): string {
  let text = '';
    for (let at = 0; at < length; at += BYTES_PER_CALL) {
      const size = length - at < BYTES_PER_CALL ? length - at : BYTES_PER_CALL;
      text += apply(fromCharCode, undefined, new SafeUint8Array(buffer, offset + at, size));
    }
  return text;
}

function isJson(value: unknown, seen: Map<object, true> | undefined, depth: number): boolean {
  if (typeof value === 'string' || typeof value === 'boolean' || value === null) return true;
  if (typeof value === 'number') return value - value === 0 && !is(value, -0);
  if (typeof value !== 'object' || !seen || depth >= MAX_DEPTH || mapGet(seen, value)) return false;
  mapSet(seen, value, true);
  if (typeof (value as Fields).toJSON === 'function') return false;
  const prototype = getPrototypeOf(value);
  if (prototype === ArrayPrototype && isArray(value)) {
    for (let i = 0; i < value.length; i++) if (!isJson(value[i], seen, depth + 1)) return false;
    return values(value).length === value.length;
  }
  if (prototype !== ObjectPrototype && prototype !== null) return false;
  for (const key in value) if (!isJson((value as Fields)[key], seen, depth + 1)) return false;
  return true;
}

function encodeTagged(root: unknown, options: EncodeOptions): Wire {
  const seen = new SafeMap<unknown, number>();
  const path: Record<number, string | number> = { __proto__: null } as never;
  let objects = 0;
  let bytes = '';

  function refuse(depth: number, problem: string): never {
    let where = options.name;
    for (let i = 0; i < depth && i < 20; i++) {
      const key = path[i];
      where += typeof key === 'string' && exec(IDENTIFIER, key) ? `.${key}` : `[${stringify(key)}]`;
    }
    const error = new SafeError(`${where}${depth > 20 ? '...' : ''} ${problem}`);
    setOwn(error, 'name', 'DataCloneError', false);
    throw error;
  }

  function child(owner: unknown, key: string | number, value: unknown, depth: number): string {
    path[depth] = key;
    return ',' + node(value, depth + 1, owner);
  }

  function fields(value: object, names: string[], depth: number): string {
    let text = '';
    for (let i = 0; i < names.length; i++) {
      const key = names[i] as string;
      text += ',' + stringify(key) + child(value, key, (value as Fields)[key], depth);
    }
    return text;
  }

  /** Only the bytes in view: the rest of a pooled Node buffer belongs to someone else. */
  function binary(type: string, buffer: ArrayBufferLike, offset: number, length: number): string {
    const start = bytes.length;
    bytes += (options.latin1 ?? latin1)(buffer, offset, length);
    return `[${Tag.Bytes},"${type}",${start},${bytes.length - start}]`;
  }

  function array(value: unknown[], depth: number): string {
    let dense = values(value).length === value.length;
    for (let i = 0; dense && i < value.length; i++) dense = value[i] !== undefined || hasOwn(value, i);
    if (!dense) return `[${Tag.SparseArray},${+value.length}${fields(value, keys(value), depth)}]`;
    let text = `[${Tag.Array}`;
    for (let i = 0; i < value.length; i++) text += child(value, i, value[i], depth);
    return text + ']';
  }

  function error(value: Error, depth: number): string {
    const names = keys(value);
    if (hasOwn(value, 'cause')) names[names.length] = 'cause';
    if (hasOwn(value, 'errors')) names[names.length] = 'errors';
    const head = `${stringify(SafeString(value.name))},${stringify(SafeString(value.message))}`;
    const stack = options.stacks && typeof value.stack === 'string' ? value.stack : '';
    return `[${Tag.Error},${head},${stringify(stack)}${fields(value, names, depth)}]`;
  }

  function collection(value: object, tag: Tag.Map | Tag.Set, depth: number): string {
    let text = `[${tag}`;
    let index = 0;
    const add = (item: unknown, key: unknown): void => {
      if (tag === Tag.Map) text += child(value, index, key, depth);
      text += child(value, index++, item, depth);
    };
    apply(tag === Tag.Map ? eachOfMap : eachOfSet, value, [add]);
    return text + ']';
  }

  function object(value: object, depth: number): string {
    if (isArray(value)) return array(value, depth);
    if (isView(value)) {
      const type = apply(viewName as () => string | undefined, value, []) ?? 'DataView';
      return binary(type, value.buffer, value.byteOffset, value.byteLength);
    }
    const type = slice(tagOf(value), 8, -1);
    switch (type) {
      case 'Date':
        return `[${Tag.Date},"${apply(getTime, value, [])}"]`;
      case 'RegExp':
        return `[${Tag.RegExp},${stringify(`${(value as RegExp).source}`)},${stringify(`${(value as RegExp).flags}`)}]`;
      case 'Map':
        return collection(value, Tag.Map, depth);
      case 'Set':
        return collection(value, Tag.Set, depth);
      case 'ArrayBuffer':
      case 'SharedArrayBuffer':
        return binary('ArrayBuffer', value as ArrayBuffer, 0, (value as ArrayBuffer).byteLength);
      case 'Number':
      case 'String':
      case 'Boolean':
      case 'BigInt':
        return `[${Tag.Boxed},${node(value.valueOf(), depth + 1, value)}]`;
    }
    if (type === 'Error' || value instanceof SafeError) return error(value as Error, depth);
    const names = keys(value);
    // A Promise, a WeakMap or a URL keeps its state out of sight, and would silently become {}.
    if (type !== 'Object' && names.length === 0) refuse(depth, `is a ${type}, which cannot be cloned`);
    return `[${Tag.Object}${fields(value, names, depth)}]`;
  }

  function node(value: unknown, depth: number, owner: unknown): string {
    switch (typeof value) {
      case 'string':
      case 'boolean':
        return stringify(value);
      case 'number':
        if (is(value, -0)) return `[${Tag.Number},"-0"]`;
        return value - value === 0 ? `${value}` : `[${Tag.Number},"${value}"]`;
      case 'undefined':
        return `[${Tag.Undefined}]`;
      case 'bigint':
        return `[${Tag.BigInt},"${apply(bigintToString, value, [16])}"]`;
      case 'symbol':
        return refuse(depth, 'is a symbol, which cannot be cloned');
      case 'function':
        if (!options.onFunction) refuse(depth, 'is a function, which cannot be cloned');
        return `[${Tag.Function},${options.onFunction(value as () => unknown, owner)},${stringify(`${path[depth - 1]}`)}]`;
    }
    if (value === null) return 'null';
    const earlier = mapGet(seen, value);
    if (earlier !== undefined) return `[${Tag.Seen},${earlier}]`;
    if (depth >= MAX_DEPTH) refuse(depth, `is nested deeper than the limit of ${MAX_DEPTH} levels`);
    mapSet(seen, value, objects++);
    return object(value as object, depth);
  }

  const json = node(root, 0, undefined);
  return `T${json.length}:${json}${bytes}`;
}
