/** What the classes of the web's standards have in common. */
import { callable } from './errors.js';
import { INSPECT, type Inspect } from './platform.js';

/** Gives a class its tag, and has a log show these properties of an instance, which keeps them in private fields. */
export function nameInterface({ prototype }: { prototype: object }, name: string, shown?: string[]): void {
  Object.defineProperty(prototype, Symbol.toStringTag, { value: name, configurable: true });
  if (!shown) return;
  function show(this: Record<string, unknown>, depth: number | null, options: object, inspect: Inspect): string {
    if (depth !== null && depth < 0) return `[${name}]`;
    const fields = Object.fromEntries((shown as string[]).map((key) => [key, this[key]]));
    return `${name} ${inspect(fields, { ...options, depth })}`;
  }
  Object.defineProperty(prototype, INSPECT, { value: show, writable: true, configurable: true });
}

/** Tells a class of another library without loading that library. */
export const tagOf = (value: unknown): unknown => (value as Record<symbol, unknown> | undefined)?.[Symbol.toStringTag];

/** An argument that is a bag of options. */
export function dictionary<Options extends object>(given: Options | null | undefined, name: string): Partial<Options> {
  if (given !== undefined && given !== null && Object(given) !== given)
    throw new TypeError(`"${name}" must be an object`);
  return given ?? {};
}

export const wellFormed = (value: unknown): string => `${value}`.toWellFormed();

const iterators: object = Object.getPrototypeOf(Object.getPrototypeOf([].values()));

/** Gives a class of names and values `entries`, `keys`, `values` and `forEach`. Each sees changes made as it goes. */
export function iterateOverPairs<Owner>(
  { prototype }: { prototype: Owner },
  name: string,
  pairsOf: (owner: Owner) => readonly (readonly [string, unknown])[],
): void {
  const methods = prototype as Record<PropertyKey, unknown>;
  const iterator = Object.create(iterators, {
    [Symbol.toStringTag]: { value: `${name} Iterator`, configurable: true },
  });
  const cursors = new WeakMap<object, () => IteratorResult<unknown>>();
  iterator.next = function (this: object) {
    return (cursors.get(this) as () => unknown)();
  };
  const over = (owner: Owner, pick: (pair: readonly [string, unknown]) => unknown): Iterable<unknown> => {
    const made = Object.create(iterator);
    let at = 0;
    cursors.set(made, () => {
      const pair = pairsOf(owner)[at];
      if (!pair) return { value: undefined, done: true };
      at++;
      return { value: pick(pair), done: false };
    });
    return made;
  };
  Object.assign(methods, {
    entries(this: Owner) {
      return over(this, (pair) => [...pair]);
    },
    keys(this: Owner) {
      return over(this, (pair) => pair[0]);
    },
    values(this: Owner) {
      return over(this, (pair) => pair[1]);
    },
    forEach(this: Owner, visit: (...args: unknown[]) => void, self?: unknown) {
      callable(visit, 'callback');
      for (const _ of over(this, ([key, value]) => visit.call(self, value, key, this)));
    },
  });
  Object.defineProperty(methods, Symbol.iterator, { value: methods.entries, writable: true, configurable: true });
}
