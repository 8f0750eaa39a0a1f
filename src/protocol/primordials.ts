/**
 * Built-ins, captured before a snippet can replace them. Code that outlives a run in a guest's context calls
 * only these: a patched method would see its private objects, and could keep data in them for the next run.
 */
// biome-ignore lint/suspicious/noExplicitAny: the bound that every function type meets
type Method = (...args: any[]) => unknown;

const { bind, call } = Function.prototype;
/** Turns a method into a function that takes `this` first. */
export const uncurry = bind.bind(call) as <F extends Method>(
  method: F,
) => (self: unknown, ...args: Parameters<F>) => ReturnType<F>;

export const {
  apply,
  defineProperty,
  deleteProperty,
  getOwnPropertyDescriptor,
  getPrototypeOf,
  ownKeys,
  setPrototypeOf,
} = Reflect;
export const { assign, create, getOwnPropertySymbols, hasOwn, is, keys, values } = Object;
export const { isArray } = Array;
export const { parse, stringify } = JSON;
export const { now } = Date;
export const SafeArray = Array;
export const SafeArrayBuffer = ArrayBuffer;
export const SafeBigInt = BigInt;
export const SafeDate = Date;
export const SafeError = Error;
export const SafeFloat64Array = Float64Array;
export const SafeInt32Array = Int32Array;
export const SafeMap = Map;
export const SafeObject = Object;
export const SafePromise = Promise;
export const SafeProxy = Proxy;
export const SafeSet = Set;
export const SafeString = String;
export const SafeUint8Array = Uint8Array;
export const ObjectPrototype = Object.prototype;
export const ArrayPrototype = Array.prototype;

export const tagOf = uncurry(ObjectPrototype.toString);
export const slice = uncurry(String.prototype.slice);
export const indexOf = uncurry(String.prototype.indexOf);
export const charCodeAt = uncurry(String.prototype.charCodeAt);
export const timeOf = uncurry(Date.prototype.getTime);
export const exec = uncurry(RegExp.prototype.exec);
export const mapGet = uncurry(Map.prototype.get) as <K, V>(map: Map<K, V>, key: K) => V | undefined;
export const mapSet = uncurry(Map.prototype.set) as <K, V>(map: Map<K, V>, key: K, value: V) => void;
export const setAdd = uncurry(Set.prototype.add);

const typedArrays = getPrototypeOf(Uint8Array.prototype) as Uint8Array;
const getter = <T>(owner: object, key: PropertyKey): ((self: unknown) => T) =>
  uncurry(getOwnPropertyDescriptor(owner, key)?.get as () => T);
export const setBytes = uncurry(typedArrays.set);
export const bufferOfView = getter<ArrayBuffer>(typedArrays, 'buffer');
export const lengthOfView = getter<number>(typedArrays, 'length');
export const nameOfView = getter<string | undefined>(typedArrays, Symbol.toStringTag);
export const sizeOfSet = getter<number>(Set.prototype, 'size');
export const lengthOfBuffer = getter<number>(ArrayBuffer.prototype, 'byteLength');

export const isObject = (value: unknown): value is object =>
  (typeof value === 'object' && value !== null) || typeof value === 'function';

/** Makes an own property as an assignment would, but calls no setter: `__proto__` is only a key. */
export function setOwn(target: object, key: PropertyKey, value: unknown, enumerable = true): void {
  defineProperty(target, key, { __proto__: null, value, enumerable, writable: true, configurable: true } as object);
}
