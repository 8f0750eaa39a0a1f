/** Reads a wire back into a value. The text may be hostile: the result is then plain data, or it throws. */
import {
  charCodeAt,
  indexOf,
  isArray,
  mapSet,
  parse,
  SafeError,
  SafeMap,
  SafeObject,
  SafeUint8Array,
  setOwn,
  slice,
  uncurry,
} from '../primordials.js';
import { MAX_DEPTH, Tag, type Wire } from './format.js';

export type MakeFunction = (id: number, name: string) => unknown;
type Node = unknown[];

const SafeBigInt = BigInt;
const SafeDate = Date;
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

export function decode(untrustedWire: Wire, makeFunction?: MakeFunction): unknown {
  if (untrustedWire === '') return undefined;
  if (untrustedWire[0] === 'S') return slice(untrustedWire, 1);
  if (untrustedWire[0] === 'J') return parse(slice(untrustedWire, 1));
  if (untrustedWire[0] === 'T') return decodeTagged(untrustedWire, makeFunction);
  return malformed();
}

function malformed(): never {
  throw new SafeError('Malformed value');
}

const text = (value: unknown): string => (typeof value === 'string' ? value : malformed());
const count = (value: unknown): number => (typeof value === 'number' && value >>> 0 === value ? value : malformed());

function decodeTagged(wire: Wire, makeFunction: MakeFunction | undefined): unknown {
  const colon = indexOf(wire, ':');
  const bytesStart = colon + 1 + count(+slice(wire, 1, colon));
  const objects: Record<number, unknown> = { __proto__: null } as never;
  let objectCount = 0;
  let bytesRead = 0;

  function keep<T>(object: T): T {
    objects[objectCount++] = object;
    return object;
  }

  function fields(target: object, node: Node, from: number, depth: number): object {
    for (let i = from; i < node.length; i += 2) {
      const key = text(node[i]);
      const value = read(node[i + 1], depth);
      if (key in target) setOwn(target, key, value);
      else (target as Record<string, unknown>)[key] = value;
    }
    return target;
  }

  function binary(node: Node): object {
    const length = count(node[3]);
    // Each byte is read once, so a short wire cannot ask for much memory.
    if (node[2] !== bytesRead || bytesStart + bytesRead + length > wire.length) malformed();
    const bytes = new SafeUint8Array(length);
    for (let i = 0, at = bytesStart + bytesRead; i < length; i++) bytes[i] = charCodeAt(wire, at + i);
    bytesRead += length;
    return node[1] === 'ArrayBuffer' ? bytes.buffer : new (VIEWS[text(node[1])] ?? malformed())(bytes.buffer);
  }

  function error(node: Node, depth: number): object {
    const made = keep(makeError(text(node[1]), text(node[2])));
    setOwn(made, 'stack', text(node[3]) || `${node[1]}: ${node[2]}`, false);
    for (let i = 4; i < node.length; i += 2) {
      const key = text(node[i]);
      setOwn(made, key, read(node[i + 1], depth), key !== 'cause' && key !== 'errors');
    }
    return made;
  }

  function primitive(node: unknown, depth: number): unknown {
    const value = read(node, depth);
    return typeof value === 'object' || value === undefined ? malformed() : value;
  }

  function read(node: unknown, outerDepth: number): unknown {
    if (typeof node !== 'object' || node === null) return node;
    if (!isArray(node) || outerDepth > MAX_DEPTH) return malformed();
    const depth = outerDepth + 1;
    switch (node[0]) {
      case Tag.Undefined:
        return undefined;
      case Tag.Number:
        return +text(node[1]);
      case Tag.BigInt:
        return text(node[1])[0] === '-' ? -SafeBigInt('0x' + slice(node[1], 1)) : SafeBigInt('0x' + node[1]);
      case Tag.Seen:
        return objects[count(node[1])] ?? malformed();
      case Tag.Object:
        return fields(keep({}), node, 1, depth);
      case Tag.Array: {
        const array = keep<unknown[]>([]);
        for (let i = 1; i < node.length; i++) array[i - 1] = read(node[i], depth);
        return array;
      }
      case Tag.SparseArray: {
        const array = keep<unknown[]>([]);
        // Through the longest length first, which makes V8 store only the items that exist.
        array.length = 0xffffffff;
        array.length = count(node[1]);
        return fields(array, node, 2, depth);
      }
      case Tag.Date:
        return keep(new SafeDate(+text(node[1])));
      case Tag.RegExp:
        return keep(new SafeRegExp(text(node[1]), text(node[2])));
      case Tag.Map: {
        const map = keep(new SafeMap());
        for (let i = 1; i < node.length; i += 2) mapSet(map, read(node[i], depth), read(node[i + 1], depth));
        return map;
      }
      case Tag.Set: {
        const set = keep(new SafeSet());
        for (let i = 1; i < node.length; i++) setAdd(set, read(node[i], depth));
        return set;
      }
      case Tag.Bytes:
        return keep(binary(node));
      case Tag.Error:
        return error(node, depth);
      case Tag.Boxed:
        return keep(SafeObject(primitive(node[1], depth)));
      case Tag.Function:
        return (makeFunction ?? malformed)(count(node[1]), text(node[2]));
      default:
        return malformed();
    }
  }

  return read(parse(slice(wire, colon + 1, bytesStart)), 0);
}
