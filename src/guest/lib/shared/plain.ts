/** Tells the objects that have nothing to them but their data. */
import { INSPECT } from './platform.js';

/** The object's enumerable keys, if none is an accessor and it has only `hidden` other keys. */
export function dataKeys(value: object, maxKeys: number, hidden = 0): string[] | undefined {
  const keys = Object.keys(value);
  if (keys.length > maxKeys || Reflect.ownKeys(value).length !== keys.length + hidden) return undefined;
  const isData = (key: string): boolean => Object.getOwnPropertyDescriptor(value, key)?.writable !== undefined;
  return keys.every((key) => isData(key) && key !== '__proto__' && key !== 'constructor') ? keys : undefined;
}

/** The keys of a plain object or a dense array that has nothing else to it. */
export function plainKeys(value: object, maxKeys: number): string[] | undefined {
  const isArray = Array.isArray(value);
  if (Object.getPrototypeOf(value) !== (isArray ? Array.prototype : Object.prototype)) return undefined;
  if ((isArray && value.length > maxKeys) || INSPECT in value || Symbol.toStringTag in value) return undefined;
  const keys = dataKeys(value, maxKeys, isArray ? 1 : 0);
  if (!keys || !isArray) return keys;
  return keys.length === value.length && (keys.length === 0 || keys.at(-1) === `${keys.length - 1}`) ? keys : undefined;
}
