/** What an object that is neither an array nor a plain one crosses as. It runs in guests too. */
import { keys, nameOfView, SafeError, SafeMap, SafeSet, SafeUint8Array, tagOf } from '../primordials.js';
import type { Rules } from './rules.js';

export enum Kind {
  Bytes,
  Date,
  RegExp,
  Boxed,
  Map,
  Set,
  Error,
  /** An instance of a class, which becomes a plain object. */
  Fields,
  /** A Promise, a WeakMap or a URL keeps its state out of sight, and would silently become {}. */
  Opaque,
}

const { isView } = ArrayBuffer;

export function kindOf(value: object): Kind {
  if (isView(value)) return Kind.Bytes;
  const type = tagOf(value);
  switch (type) {
    case '[object Date]':
      return Kind.Date;
    case '[object RegExp]':
      return Kind.RegExp;
    case '[object ArrayBuffer]':
    case '[object SharedArrayBuffer]':
      return Kind.Bytes;
    case '[object Number]':
    case '[object String]':
    case '[object Boolean]':
    case '[object BigInt]':
      return Kind.Boxed;
  }
  // A subclass may have a tag of its own.
  if (type === '[object Map]' || value instanceof SafeMap) return Kind.Map;
  if (type === '[object Set]' || value instanceof SafeSet) return Kind.Set;
  if (type === '[object Error]' || value instanceof SafeError) return Kind.Error;
  return type !== '[object Object]' && keys(value).length === 0 ? Kind.Opaque : Kind.Fields;
}

/** Only the bytes in view: the rest of a pooled Node buffer belongs to someone else. Undefined if they are detached. */
export function bytesOf(value: object): Uint8Array | undefined {
  const buffer = (isView(value) ? value.buffer : value) as ArrayBuffer;
  const { byteLength } = value as ArrayBuffer;
  if (byteLength === 0 && buffer.detached) return undefined;
  return new SafeUint8Array(buffer, isView(value) ? value.byteOffset : 0, byteLength);
}

/** The name that `makeBytes` takes. */
export function typeOfBytes(value: object, { isBuffer }: Rules): string {
  if (!isView(value)) return 'ArrayBuffer';
  return isBuffer?.(value) ? 'Buffer' : (nameOfView(value) ?? 'DataView');
}
