/**
 * Compares properties with the values that they had. A loop would look up each by its key. Straight-line code has a
 * cache for each, and once optimised it costs nothing: V8 takes the values as constants, and drops the code if one
 * changes.
 */
import { evaluate } from '../evaluate.js';

export type Property = [object: object, key: PropertyKey, value: unknown];

/** V8 does not optimise a function that is very long. */
const PER_FUNCTION = 128;

/** `===` is enough: no built-in value is NaN, and the only zero is a length, which cannot be -0. */
export function compileComparison(properties: Property[]): () => boolean {
  const constants: unknown[] = [];
  const names = new Map<unknown, string>();
  const constant = (value: unknown): string => {
    if (!names.has(value)) names.set(value, `c${constants.push(value)}`);
    return names.get(value) as string;
  };

  const functions: string[] = [];
  for (let start = 0; start < properties.length; start += PER_FUNCTION) {
    const tests = properties
      .slice(start, start + PER_FUNCTION)
      .map(
        ([object, key, value]) =>
          `${constant(object)}[${typeof key === 'string' ? JSON.stringify(key) : constant(key)}]===${constant(value)}`,
      );
    functions.push(`f${functions.length}=()=>${tests.join('&&')}`);
  }
  const declarations = [...constants.map((_, index) => `c${index + 1}=c[${index}]`), ...functions];
  const calls = functions.map((_, index) => `f${index}()`).join('&&');
  const make = evaluate(`'use strict';c=>{const ${declarations};return()=>${calls}}`, 'glovebox');
  return (make as (constants: unknown[]) => () => boolean)(constants);
}
