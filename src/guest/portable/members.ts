import { defineProperty, setOwn } from '../../protocol/primordials.js';

/** Gives a function the name and length of the built-in that it stands for. */
export function named<F extends object>(fn: F, name: string, length: number): F {
  defineProperty(fn, 'name', { __proto__: null, value: name } as object);
  defineProperty(fn, 'length', { __proto__: null, value: length } as object);
  return fn;
}

/** Defines a method as the language does: not enumerable, and not a constructor. */
export function setMethod(
  owner: object,
  name: string,
  length: number,
  body: (self: unknown, args: unknown[]) => unknown,
): void {
  const { method } = {
    method(...args: unknown[]): unknown {
      return body(this, args);
    },
  };
  setOwn(owner, name, named(method, name, length), false);
}
