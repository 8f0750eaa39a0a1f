/** Tells the values that can be shown without the port of Node's inspector. */
import { dataKeys, plainKeys } from '../shared/plain.js';
import { INSPECT } from '../shared/platform.js';

export type Shape =
  | { kind: 'Array' | 'Set'; items: unknown[] }
  | { kind: 'Map'; entries: [unknown, unknown][] }
  | { kind: 'Object'; keys: string[]; className: string }
  | { kind: 'Error'; keys: string[]; className: string; hidden: string[] }
  /** It has no parts. */
  | { kind: 'Text'; text: string };

export const isObject = (value: unknown): value is Record<string, unknown> =>
  typeof value === 'function' || (typeof value === 'object' && value !== null);

/** The inspector reads these of an error even if they are not enumerable. */
const ERROR_KEYS = ['name', 'message', 'stack', 'cause', 'errors'];

/** Of an instance that is no built-in, or with the tag `Error` an error. */
function classNameOf(value: object, prototype: object, tag: 'Object' | 'Error'): string | undefined {
  if (Symbol.iterator in value || Symbol.toStringTag in value) return undefined;
  if (Object.prototype.toString.call(value) !== `[object ${tag}]`) return undefined;
  const Class: unknown = Object.getOwnPropertyDescriptor(prototype, 'constructor')?.value;
  const name: unknown = typeof Class === 'function' && value instanceof Class && Class.name;
  return typeof name === 'string' && /^[\w$]+$/.test(name) ? name : undefined;
}

function functionText(fn: object): string | undefined {
  const { name } = fn as { name: unknown };
  if (Object.keys(fn).length > 0 || Object.getOwnPropertySymbols(fn).length > 0) return undefined;
  if (typeof name !== 'string' || Function.prototype.toString.call(fn).startsWith('class')) return undefined;
  return name ? `[Function: ${name}]` : '[Function (anonymous)]';
}

function builtInShape(value: object, prototype: object, maxItems: number): Shape | undefined {
  if (prototype === Function.prototype) {
    const text = functionText(value);
    return text === undefined ? undefined : { kind: 'Text', text };
  }
  if (Reflect.ownKeys(value).length > 0) return undefined;
  if (prototype === Date.prototype) return { kind: 'Text', text: Date.prototype.toISOString.call(value) };
  if ((value as Set<unknown>).size > maxItems) return undefined;
  return value instanceof Map ? { kind: 'Map', entries: [...value] } : { kind: 'Set', items: [...(value as [])] };
}

function errorShape(error: Error, prototype: object): Shape | undefined {
  const className = classNameOf(error, prototype, 'Error');
  const hiddenCount = Reflect.ownKeys(error).length - Object.keys(error).length;
  const keys = Object.getOwnPropertySymbols(error).length === 0 && dataKeys(error, Infinity, hiddenCount);
  if (!className || !keys || typeof error.stack !== 'string') return undefined;
  return { kind: 'Error', keys, className, hidden: ERROR_KEYS.filter((key) => key in error && !keys.includes(key)) };
}

export function shapeOf(value: object, maxItems: number): Shape | undefined {
  if (Array.isArray(value)) return plainKeys(value, maxItems) && { kind: 'Array', items: value };
  const prototype: object | null = Object.getPrototypeOf(value);
  if (!prototype || INSPECT in value) return undefined;
  if (prototype === Object.prototype) {
    const keys = plainKeys(value, maxItems);
    return keys && { kind: 'Object', keys, className: 'Object' };
  }
  if ([Map, Set, Date, Function].some((BuiltIn) => BuiltIn.prototype === prototype)) {
    try {
      return builtInShape(value, prototype, maxItems);
    } catch {
      // An invalid date, or an object that has only the prototype.
      return undefined;
    }
  }
  if (value instanceof Error) return errorShape(value, prototype);
  const className = classNameOf(value, prototype, 'Object');
  const keys = className && dataKeys(value, maxItems);
  return keys ? { kind: 'Object', keys, className } : undefined;
}
