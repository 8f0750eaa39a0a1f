/**
 * Compares properties with the values that they had. A loop looks up each by its key. Straight-line code has a cache
 * for each, and once optimised it costs nothing: V8 takes the values as constants, and drops the code if one changes.
 * It takes milliseconds to make, so only a context that has served many runs gets it.
 */
import { evaluate, named } from '../evaluate.js';

/** Object, key and value in turn. */
type Properties = unknown[];

/** V8 does not optimise a function that is very long. */
const PER_FUNCTION = 128;
const RUNS_IN_A_LOOP = 300;

/** `===` is enough: no built-in value is NaN, and the only zero is a length, which cannot be -0. */
function straightLine(properties: Properties): () => boolean {
  const constants: unknown[] = [];
  const names = new Map<unknown, string>();
  const constant = (value: unknown): string => {
    if (!names.has(value)) names.set(value, `c${constants.push(value)}`);
    return names.get(value) as string;
  };

  const functions: string[] = [];
  for (let start = 0; start < properties.length; start += 3 * PER_FUNCTION) {
    const tests: string[] = [];
    for (let at = start; at < Math.min(properties.length, start + 3 * PER_FUNCTION); at += 3) {
      const [object, key, value] = properties.slice(at, at + 3);
      tests.push(
        `${constant(object)}[${typeof key === 'string' ? JSON.stringify(key) : constant(key)}]===${constant(value)}`,
      );
    }
    functions.push(`f${functions.length}=()=>${tests.join('&&')}`);
  }
  const declarations = [...constants.map((_, index) => `c${index + 1}=c[${index}]`), ...functions];
  const calls = functions.map((_, index) => `f${index}()`).join('&&');
  const make = evaluate(named(`'use strict';c=>{const ${declarations};return()=>${calls}}`, 'glovebox'));
  return (make as (constants: unknown[]) => () => boolean)(constants);
}

/** It waits for memory, so optimised code would be no quicker. The name, which a method keeps, tells V8 so: see UNOPTIMIZED. */
const { $unoptimized: loop } = {
  $unoptimized(properties: Properties): boolean {
    for (let at = 0; at < properties.length; at += 3) {
      if ((properties[at] as Record<PropertyKey, unknown>)[properties[at + 1] as PropertyKey] !== properties[at + 2])
        return false;
    }
    return true;
  },
};

/** Call what it returns last in an audit: when that passes, the built-ins can be trusted to write the faster code. */
export function makeComparison(properties: Properties): () => boolean {
  let runs = 0;
  let compare = (): boolean => {
    if (!loop(properties)) return false;
    if (++runs === RUNS_IN_A_LOOP) compare = straightLine(properties);
    return true;
  };
  return () => compare();
}
