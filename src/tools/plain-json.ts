/** Tools take JSON, and guests have richer values. */
import { types } from 'node:util';
import { parseJson } from '../protocol/value/json.js';

function refuse(key: string, what: string): never {
  throw new TypeError(`${key === '' ? 'The value' : JSON.stringify(key)} is ${what}, which JSON cannot hold`);
}

function replace(key: string, value: unknown): unknown {
  if (key === '__proto__') throw new TypeError('No field may be named "__proto__"');
  if (typeof value === 'bigint') refuse(key, 'a BigInt');
  if (typeof value === 'number' && !Number.isFinite(value)) refuse(key, String(value));
  if (typeof value !== 'object' || value === null || Array.isArray(value)) return value;
  if (types.isSet(value)) return [...value];
  if (types.isMap(value)) {
    if ([...value.keys()].some((each) => Object(each) === each)) refuse(key, 'a Map with objects for keys');
    return Object.fromEntries(value as Map<string, unknown>);
  }
  if (ArrayBuffer.isView(value) || types.isAnyArrayBuffer(value)) refuse(key, 'bytes');
  if (types.isRegExp(value)) refuse(key, 'a RegExp');
  if (types.isNativeError(value)) refuse(key, 'an Error');
  return value;
}

/**
 * A copy of JSON's types alone. A Set becomes a list, a Map an object and a Date ISO text. What `JSON.stringify` would
 * silently turn into `null` or `{}` throws instead.
 */
export function plainJson(value: unknown): unknown {
  const text = JSON.stringify(value, function (this: Record<string, unknown>, key, converted) {
    // A Buffer's `toJSON` has run by now, and has made it look like an ordinary object.
    return replace(key, Buffer.isBuffer(this[key]) ? this[key] : converted);
  });
  return text === undefined ? undefined : parseJson(text);
}
