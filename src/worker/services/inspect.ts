/** Formats a little data for the guest's console, which spares the guest loading an inspector of its own. */
import { inspect } from 'node:util';
import { MAX_JSON_ARGUMENT } from '../../protocol/library-limits.js';
import type { Fields, Sketch } from '../../protocol/sketch.js';
import { parseJson } from '../../protocol/value/json.js';
import { text } from './arguments.js';

function withFields(object: object, fields: Fields, enumerable = true): object {
  for (const [key, item] of Object.entries(fields)) {
    Reflect.deleteProperty(object, key);
    Object.defineProperty(object, key, { value: standIn(item), enumerable });
  }
  return object;
}

const named = <Class>(name: string, Class: Class): Class => Object.defineProperty(Class, 'name', { value: `${name}` });

/** Throws if the sketch is malformed. */
function standIn(sketch: Sketch): unknown {
  if (typeof sketch !== 'object' || sketch === null) return sketch;
  if (!Array.isArray(sketch)) {
    for (const [key, item] of Object.entries(sketch)) sketch[key] = standIn(item) as Sketch;
    return sketch;
  }
  switch (sketch[0]) {
    case 'Array':
      return sketch[1].map(standIn);
    case 'Set':
      return new Set(sketch[1].map(standIn));
    case 'Map':
      return new Map(sketch[1].map(([key, item]) => [standIn(key), standIn(item)]));
    case 'Instance':
      return withFields(new (named(sketch[2], class {}))(), sketch[1]);
    case 'Error': {
      const error = new (named(sketch[2], class extends Error {}))();
      // Its own has the worker's paths.
      delete error.stack;
      return withFields(withFields(error, sketch[3], false), sketch[1]);
    }
    case 'Number':
      return Number(sketch[1]);
    case 'BigInt':
      return BigInt(sketch[1]);
    default:
      return { [inspect.custom]: () => `${sketch[1]}` };
  }
}

export const inspectSketch = (_run: unknown, untrustedJson: unknown): string =>
  inspect(standIn(parseJson(text(untrustedJson, MAX_JSON_ARGUMENT, 'The data')) as Sketch));
