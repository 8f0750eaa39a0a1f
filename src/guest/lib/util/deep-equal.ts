/** Deep comparison by the rules of Node 24's `assert`. The ports on npm have those of Node 12, or compare JSON. */
import { bytesOf } from '../shared/bytes.js';
import { tagOf } from '../shared/kinds.js';
import { types } from './types.js';

/** `partial` is strict, but lets the actual value have more than the expected one. */
export type Comparison = 'strict' | 'loose' | 'partial';

type Fields = Record<PropertyKey, unknown>;
type Same = (actual: unknown, expected: unknown) => boolean;

/** They show nothing of their contents, so only the very same object is equal. */
const OPAQUE = ['WeakMap', 'WeakSet', 'Promise'];
const ERROR_FIELDS = ['name', 'message', 'cause', 'errors'];
/** Finding the named properties of a typed array makes a string of each index, so a longer one's are ignored. */
const MAX_LISTED_BYTES = 10_000;

const isIndex = (key: string): boolean => /^(0|[1-9]\d*)$/.test(key);
const isObject = (value: unknown): value is Fields => typeof value === 'object' && value !== null;
const isError = (value: unknown): boolean => value instanceof Error || types.isNativeError(value);
const isShown = (object: object, key: PropertyKey): boolean => Object.prototype.propertyIsEnumerable.call(object, key);

/** Whether each expected item has an actual item of its own, in any order. */
function pairUp<Item>(actual: Item[], expected: Item[], same: (actual: Item, expected: Item) => boolean): boolean {
  const unused = new Set(actual.keys());
  return expected.every((item) => {
    for (const index of unused) if (same(actual[index] as Item, item)) return unused.delete(index);
    return false;
  });
}

/** Whether the expected items are among the actual ones, in order. */
function isSubsequence(actual: ArrayLike<unknown>, expected: ArrayLike<unknown>, same: Same): boolean {
  let found = 0;
  for (let at = 0; at < actual.length && found < expected.length; at++) if (same(actual[at], expected[found])) found++;
  return found === expected.length;
}

export function isDeepEqual(first: unknown, second: unknown, comparison: Comparison): boolean {
  const isLoose = comparison === 'loose';
  const isPartial = comparison === 'partial';
  /** The objects that are being compared on each side, and how deep each lies. */
  const [actualPath, expectedPath] = [new Map<object, number>(), new Map<object, number>()];
  const sizesFit = (actual: number, expected: number): boolean =>
    isPartial ? actual >= expected : actual === expected;

  function sameItems(actual: ArrayLike<unknown>, expected: ArrayLike<unknown>): boolean {
    if (isPartial) return isSubsequence(actual, expected, same);
    if (actual.length !== expected.length) return false;
    for (let at = 0; at < actual.length; at++) {
      if (!same(actual[at], expected[at]) || (!isLoose && at in actual !== at in expected)) return false;
    }
    return true;
  }

  /** Entries whose key the other side has too are matched at once, which keeps large maps of plain keys linear. */
  function sameEntries(actual: Map<unknown, unknown>, expected: Map<unknown, unknown>): boolean {
    if (!sizesFit(actual.size, expected.size)) return false;
    const matched = new Set(
      expected.keys().filter((key) => actual.has(key) && same(actual.get(key), expected.get(key))),
    );
    const rest = (map: Map<unknown, unknown>) => [...map].filter(([key]) => !matched.has(key));
    return pairUp(rest(actual), rest(expected), (a, b) => same(a[0], b[0]) && same(a[1], b[1]));
  }

  /** What lies in the engine's slots and not in properties. Both values have the same tag. */
  function sameContents(actual: Fields, expected: Fields): boolean {
    if (Object.getPrototypeOf(actual) === Object.prototype && tagOf(actual) === 'Object') return true;
    const both = (test: (value: unknown) => boolean): boolean => test(actual) && test(expected);
    const asMap = (set: unknown) => new Map(Array.from(set as Set<unknown>, (item) => [item, true]));
    if (both(Array.isArray) || both(types.isTypedArray)) return sameItems(actual as never, expected as never);
    if (both(types.isDataView) || both(types.isAnyArrayBuffer)) {
      return sameItems(bytesOf(actual) as Uint8Array, bytesOf(expected) as Uint8Array);
    }
    if (both(types.isMap)) return sameEntries(actual as never, expected as never);
    if (both(types.isSet)) return sameEntries(asMap(actual), asMap(expected));
    if (both(types.isDate) || both(types.isBoxedPrimitive)) return Object.is(actual.valueOf(), expected.valueOf());
    if (both(types.isRegExp)) return `${actual}` === `${expected}` && actual.lastIndex === expected.lastIndex;
    if (both(isError)) {
      const isLeftOut = (key: string): boolean => isPartial && (expected[key] === undefined || expected[key] === '');
      if (!isPartial && Object.hasOwn(actual, 'cause') !== Object.hasOwn(expected, 'cause')) return false;
      return ERROR_FIELDS.every((key) => isLeftOut(key) || same(actual[key], expected[key]));
    }
    // These keep in private fields what Node's keep in properties.
    const tag = tagOf(actual);
    if (tag === 'URL' || tag === 'URLSearchParams') return `${actual}` === `${expected}`;
    if (tag === 'KeyObject') return (actual as { equals(other: unknown): boolean }).equals(expected);
    return !OPAQUE.includes(tag);
  }

  /** Not the items of a list, which `sameContents` has compared. */
  function keysOf(object: Fields): PropertyKey[] {
    const isTyped = ArrayBuffer.isView(object);
    const keys = isTyped && object.byteLength > MAX_LISTED_BYTES ? [] : Object.keys(object);
    // The indices come first.
    const names = isTyped || Array.isArray(object) ? keys.slice(keys.findLastIndex(isIndex) + 1) : keys;
    return isLoose ? names : [...names, ...Object.getOwnPropertySymbols(object).filter((key) => isShown(object, key))];
  }

  function sameProperties(actual: Fields, expected: Fields): boolean {
    const keys = keysOf(expected);
    if (!sizesFit(keysOf(actual).length, keys.length)) return false;
    return keys.every((key) => isShown(actual, key) && same(actual[key], expected[key]));
  }

  function same(actual: unknown, expected: unknown): boolean {
    if (Object.is(actual, expected)) return true;
    if (!isObject(actual) || !isObject(expected)) {
      // biome-ignore lint/suspicious/noDoubleEquals: this is what a loose comparison means
      return isLoose && !isObject(actual) && !isObject(expected) && actual == expected;
    }
    if (comparison === 'strict' && Object.getPrototypeOf(actual) !== Object.getPrototypeOf(expected)) return false;
    if (tagOf(actual) !== tagOf(expected)) return false;
    // Two cycles are alike if they close at the same depth.
    if (actualPath.has(actual) || expectedPath.has(expected))
      return actualPath.get(actual) === expectedPath.get(expected);
    actualPath.set(actual, actualPath.size);
    expectedPath.set(expected, expectedPath.size);
    const result = sameContents(actual, expected) && sameProperties(actual, expected);
    actualPath.delete(actual);
    expectedPath.delete(expected);
    return result;
  }

  return same(first, second);
}
