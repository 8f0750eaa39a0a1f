/** Stands in for the parts of one of Node's modules that would reach the machine, or tell of it. */
import { useNodeInstead } from '../../../protocol/built-in-modules.js';
import { coded } from './errors.js';

/** Each can be imported, and extended as a class, and throws only when it is called. */
export function needingNode(module: string, names: string): Record<string, () => never> {
  const refusing = (name: string) =>
    function refuse(): never {
      throw coded(new Error(useNodeInstead(`${module}.${name}`)), 'GLOVEBOX_NEEDS_NODE');
    };
  return Object.fromEntries(names.split(' ').map((name) => [name, refusing(name)]));
}
