/**
 * Makes the values that a decoder cannot take straight from JSON. The decoders of the wire's forms use it, and so
 * does the one for the service's tagged JSON. Some values cost far more to make than their text is long, so
 * a decoder that reads untrusted text passes a budget, and gets a `DataCloneError` when that is spent.
 */
import { now, SafeError, setOwn } from '../primordials.js';

/** Makes the parts of a value that differ between the host and a guest. A wire that needs a missing one is malformed. */
export interface Makers {
  makeBuffer: ((bytes: ArrayBuffer) => object) | undefined;
  makeFunction: ((id: number, name: string, isAsync: boolean) => unknown) | undefined;
  /** For packed/fillers.ts. Without it, rows are only slower to make. */
  evaluate: ((source: string) => unknown) | undefined;
}

export function malformed(): never {
  throw new SafeError('Malformed value');
}

export interface Budget {
  /** Characters of patterns, where each class that V8 has to expand counts as a thousand. */
  regExpCost: number;
  /** Milliseconds by which adding keys to a Map or a Set may be slower than it should be. */
  slowKeysMs: number;
}

const MAX_SLOW_KEYS_MS = 30;

/** Some tens of milliseconds' worth. */
export const newBudget = (): Budget => ({ regExpCost: 64_000, slowKeysMs: MAX_SLOW_KEYS_MS });

const SafeRegExp = RegExp;

export const VIEWS: Record<string, (new (buffer: ArrayBuffer) => object) | undefined> = {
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

export function makeBytes(type: string, buffer: ArrayBuffer, { makeBuffer = malformed }: Makers): object {
  if (type === 'Buffer') return makeBuffer(buffer);
  return type === 'ArrayBuffer' ? buffer : new (VIEWS[type] ?? malformed())(buffer);
}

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

/** V8 parses a pattern at once. In Unicode mode it then expands each property and, to ignore case, each class. */
export function makeRegExp(source: string, flags: string, budget: Budget | undefined): RegExp {
  if (budget) {
    budget.regExpCost -= source.length;
    if (budget.regExpCost >= 0 && /[uv]/.test(flags)) {
      budget.regExpCost -= 1000 * (source.match(flags.includes('i') ? /\\[pwsd]|\[/gi : /\\p/gi)?.length ?? 0);
    }
    if (budget.regExpCost < 0) throw makeError('DataCloneError', 'The regular expressions are too large to cross');
  }
  return new SafeRegExp(source, flags);
}

/**
 * Wraps the step that adds the key of an index to a Map or a Set. Numbers can be chosen so that their hashes collide,
 * and adding them is then quadratic, so the wrapper looks at the clock after every 32 keys.
 */
export function meterKeys(add: (index: number) => void, budget: Budget | undefined): (index: number) => void {
  if (!budget) return add;
  let checkedAt = 0;
  return (index) => {
    if (index === 0) checkedAt = now();
    add(index);
    if (index % 32 !== 31) return;
    // A long pause counts only once, since it may be the collector's or the machine's.
    budget.slowKeysMs += 0.1 - (now() > checkedAt ? 1 : 0);
    checkedAt = now();
    if (budget.slowKeysMs < 0) throw makeError('DataCloneError', 'The keys of a Map or a Set collide');
    if (budget.slowKeysMs > MAX_SLOW_KEYS_MS) budget.slowKeysMs = MAX_SLOW_KEYS_MS;
  };
}

/** A decoded error takes its stack from the text, and capturing ours would be most of its cost. Not for the guest. */
export function withoutStacks<Result>(work: () => Result): Result {
  const stackTraceLimit: unknown = Reflect.get(Error, 'stackTraceLimit');
  Reflect.set(Error, 'stackTraceLimit', 0);
  try {
    return work();
  } finally {
    Reflect.set(Error, 'stackTraceLimit', stackTraceLimit);
  }
}
