/** Tells the data that a worker can be given as JSON, and treat just as the guest would. */
import { MAX_JSON_ARGUMENT } from '../../../protocol/library-limits.js';
import { INSPECT } from './platform.js';

const MAX_LEVELS = 16;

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

/** The value's JSON, if that is short and loses nothing. */
export function exactJson(root: unknown): string | undefined {
  let room = MAX_JSON_ARGUMENT;
  const isJson = (value: unknown, level: number): boolean => {
    room -= typeof value === 'string' ? value.length + 2 : 2;
    if (room < 0) return false;
    if (typeof value === 'number') return Number.isFinite(value) && !Object.is(value, -0);
    if (value === null || typeof value === 'string' || typeof value === 'boolean') return true;
    if (typeof value !== 'object' || level > MAX_LEVELS || 'toJSON' in value) return false;
    return !!plainKeys(value, room)?.every((key) => isJson((value as Record<string, unknown>)[key], level + 1));
  };
  const json = isJson(root, 0) ? JSON.stringify(root) : undefined;
  return json && json.length <= MAX_JSON_ARGUMENT ? json : undefined;
}
