/**
 * `structuredClone`. It does not use the codec by which values leave a run, since a copy within the guest keeps more:
 * blobs, and views that share one buffer.
 */
import type * as Blobs from './blob.js';
import { needArguments } from './shared/errors.js';
import { tagOf, typedArrayKind } from './shared/kinds.js';
import { platform } from './shared/platform.js';

type Fields = Record<string, unknown>;
type View = ArrayBufferView & { length?: number };

const ERRORS = [EvalError, RangeError, ReferenceError, SyntaxError, TypeError, URIError];

const refusal = (message: string): Error => new platform.DOMException(message, 'DataCloneError');

function copyBuffer(buffer: ArrayBuffer): ArrayBuffer {
  if (buffer.detached) throw refusal('An ArrayBuffer is detached and could not be cloned.');
  const copy = new ArrayBuffer(buffer.byteLength, buffer.resizable ? buffer : undefined);
  new Uint8Array(copy).set(new Uint8Array(buffer));
  return copy;
}

/** A Buffer, or any other subclass, becomes the built-in kind. */
function viewLike(view: View, buffer: ArrayBuffer): object {
  const kind = typedArrayKind(view);
  if (!kind) return new DataView(buffer, view.byteOffset, view.byteLength);
  return new (Reflect.get(globalThis, kind) as Uint8ArrayConstructor)(buffer, view.byteOffset, view.length);
}

function copyBlob(blob: Blobs.File): object {
  const { Blob, File } = libraryHost.library<typeof Blobs>('blob');
  return blob instanceof File ? new File([blob], blob.name, blob) : new Blob([blob], blob);
}

/** Unlike Node's, the copy of an error keeps its name, and gets its fields. */
function emptyError(error: Error): Error {
  const { name, message, stack } = error;
  let copy: Error;
  if (error instanceof platform.DOMException) copy = new platform.DOMException(message, name);
  else if (error instanceof AggregateError) copy = new AggregateError([], message);
  else copy = new (ERRORS.find((Class) => Class.name === name) ?? Error)(message);
  if (copy.name !== name) define(copy, 'name', name, false);
  define(copy, 'stack', stack, false);
  return copy;
}

function define(object: object, key: string, value: unknown, enumerable = true): void {
  Object.defineProperty(object, key, { value, enumerable, writable: true, configurable: true });
}

function clone(value: unknown, copies: Map<object, unknown>): unknown {
  if (typeof value === 'function' || typeof value === 'symbol') throw refusal(`${String(value)} could not be cloned.`);
  if (typeof value !== 'object' || value === null) return value;
  const known = copies.get(value);
  if (known) return known;

  // A copy is recorded before its parts are copied, so that a cycle leads back to it.
  const record = <Copy>(copy: Copy): Copy => {
    copies.set(value, copy);
    return copy;
  };
  const withFields = (copy: object): object => {
    record(copy);
    for (const key of Object.keys(value)) {
      const field = clone((value as Fields)[key], copies);
      // Assigning is quicker, but would call a setter that the copy inherits, such as `__proto__`.
      if (key in copy) define(copy, key, field);
      else (copy as Fields)[key] = field;
    }
    return copy;
  };

  if (Array.isArray(value)) return withFields(new Array(value.length));
  if (Object.getPrototypeOf(value) === Object.prototype) return withFields({});
  if (ArrayBuffer.isView(value)) return record(viewLike(value, clone(value.buffer, copies) as ArrayBuffer));
  if (value instanceof Map) {
    const copy = record(new Map());
    for (const [key, item] of [...Map.prototype.entries.call(value)]) copy.set(clone(key, copies), clone(item, copies));
    return copy;
  }
  if (value instanceof Set) {
    const copy = record(new Set());
    for (const item of [...Set.prototype.values.call(value)]) copy.add(clone(item, copies));
    return copy;
  }
  if (value instanceof Error) {
    const copy = record(emptyError(value));
    for (const key of ['cause', 'errors'])
      if (Object.hasOwn(value, key)) define(copy, key, clone(Reflect.get(value, key), copies), false);
    return withFields(copy);
  }
  const tag = tagOf(value);
  switch (tag) {
    case 'Date':
      return record(new Date(value as Date));
    case 'RegExp':
      return record(new RegExp(value as RegExp));
    case 'ArrayBuffer':
      return record(copyBuffer(value as ArrayBuffer));
    case 'Number':
    case 'String':
    case 'Boolean':
    case 'BigInt':
      return record(Object(value.valueOf()));
    case 'Blob':
    case 'File':
      return record(copyBlob(value as Blobs.File));
    // The copy of shared memory is the same memory, and a key cannot change.
    case 'SharedArrayBuffer':
    case 'CryptoKey':
    case 'KeyObject':
      return value;
  }
  // A Promise, a WeakMap or a URL keeps its state out of sight, and would silently become {}.
  if (tag !== 'Object' && Object.keys(value).length === 0) throw refusal(`#<${tag}> could not be cloned.`);
  return withFields({});
}

export function structuredClone(...args: [value?: unknown, options?: { transfer?: Iterable<unknown> }]): unknown {
  needArguments(args.length, 'value');
  const moved = [...(args[1]?.transfer ?? [])];
  if (!moved.every((item) => item instanceof ArrayBuffer)) throw refusal('Found invalid object in transferList.');
  const copy = clone(args[0], new Map());
  for (const buffer of moved) buffer.transfer(0);
  return copy;
}
