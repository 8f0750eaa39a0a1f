/** `util.types`. Where the language has a way, each asks the engine what a value is, and not what it inherits from. */
import { tagOf, typedArrayKind } from '../shared/kinds.js';

type Test = (value: unknown) => boolean;

/** A built-in's method or getter throws on a value of any other kind. */
function brand({ prototype }: { prototype: object }, key: string, tag: string): Test {
  return (value) => {
    // Throwing is slow, so the many values that show no sign of the kind are told apart first.
    if (typeof value !== 'object' || value === null) return false;
    if (!Object.prototype.isPrototypeOf.call(prototype, value) && tagOf(value) !== tag) return false;
    const { get, value: method } = Object.getOwnPropertyDescriptor(prototype, key) as PropertyDescriptor;
    try {
      Reflect.apply(get ?? method, value, []);
      return true;
    } catch {
      return false;
    }
  };
}

const tagged =
  (...tags: string[]): Test =>
  (value) =>
    tags.includes(tagOf(value));

const BOXES = {
  isNumberObject: brand(Number, 'valueOf', 'Number'),
  isStringObject: brand(String, 'valueOf', 'String'),
  isBooleanObject: brand(Boolean, 'valueOf', 'Boolean'),
  isBigIntObject: brand(BigInt, 'valueOf', 'BigInt'),
  isSymbolObject: brand(Symbol, 'valueOf', 'Symbol'),
};

const ELEMENTS = 'Int8 Uint8 Uint8Clamped Int16 Uint16 Int32 Uint32 Float16 Float32 Float64 BigInt64 BigUint64';
const isArrayBuffer = brand(ArrayBuffer, 'byteLength', 'ArrayBuffer');
const isSharedArrayBuffer = tagged('SharedArrayBuffer');

export const types = {
  ...Object.fromEntries(
    ELEMENTS.split(' ').map((kind) => [`is${kind}Array`, (value: unknown) => typedArrayKind(value) === `${kind}Array`]),
  ),
  ...BOXES,
  isBoxedPrimitive: (value: unknown) => Object.values(BOXES).some((test) => test(value)),
  isTypedArray: (value: unknown) => typedArrayKind(value) !== undefined,
  isDataView: (value: unknown) => ArrayBuffer.isView(value) && typedArrayKind(value) === undefined,
  isArrayBufferView: (value: unknown) => ArrayBuffer.isView(value),
  isArrayBuffer,
  isSharedArrayBuffer,
  isAnyArrayBuffer: (value: unknown) => isArrayBuffer(value) || isSharedArrayBuffer(value),
  isDate: brand(Date, 'getTime', 'Date'),
  isRegExp: brand(RegExp, 'global', 'RegExp'),
  isMap: brand(Map, 'size', 'Map'),
  isSet: brand(Set, 'size', 'Set'),
  isWeakMap: brand(WeakMap, 'has', 'WeakMap'),
  isWeakSet: brand(WeakSet, 'has', 'WeakSet'),
  isNativeError: (value: unknown) => Error.isError?.(value) ?? tagOf(value) === 'Error',
  isPromise: (value: unknown) => value instanceof Promise,
  isArgumentsObject: tagged('Arguments'),
  isAsyncFunction: tagged('AsyncFunction', 'AsyncGeneratorFunction'),
  isGeneratorFunction: tagged('GeneratorFunction', 'AsyncGeneratorFunction'),
  isGeneratorObject: tagged('Generator', 'AsyncGenerator'),
  isMapIterator: tagged('Map Iterator'),
  isSetIterator: tagged('Set Iterator'),
  isModuleNamespaceObject: tagged('Module'),
  isKeyObject: tagged('KeyObject'),
  isCryptoKey: tagged('CryptoKey'),
  // Only the engine knows a proxy, and a snippet can hold no native pointer.
  isProxy: () => false,
  isExternal: () => false,
};
