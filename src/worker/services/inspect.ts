/** Formats a little data for the guest's console, which spares the guest loading an inspector of its own. */
import { inspect } from 'node:util';
import type { Fields, InspectTree } from '../../protocol/inspect-tree.js';
import { MAX_JSON_ARGUMENT } from '../../protocol/library-limits.js';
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

/** Throws if the tree is malformed. */
function standIn(tree: InspectTree): unknown {
  if (typeof tree !== 'object' || tree === null) return tree;
  if (!Array.isArray(tree)) {
    for (const [key, item] of Object.entries(tree)) tree[key] = standIn(item) as InspectTree;
    return tree;
  }
  switch (tree[0]) {
    case 'Array':
      return tree[1].map(standIn);
    case 'Set':
      return new Set(tree[1].map(standIn));
    case 'Map':
      return new Map(tree[1].map(([key, item]) => [standIn(key), standIn(item)]));
    case 'Instance':
      return withFields(new (named(tree[2], class {}))(), tree[1]);
    case 'Error': {
      const error = new (named(tree[2], class extends Error {}))();
      // The stack that this error was made with holds the worker's paths.
      delete error.stack;
      return withFields(withFields(error, tree[3], false), tree[1]);
    }
    case 'Number':
      return Number(tree[1]);
    case 'BigInt':
      return BigInt(tree[1]);
    default:
      return { [inspect.custom]: () => `${tree[1]}` };
  }
}

export const inspectFromTree = (_run: unknown, untrustedJson: unknown): string =>
  inspect(standIn(parseJson(text(untrustedJson, MAX_JSON_ARGUMENT, 'The data')) as InspectTree));
