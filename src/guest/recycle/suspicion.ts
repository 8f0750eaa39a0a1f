/** What the run has done that the fast audit could not find afterwards by looking. */
import { mapGet, mapSet, SafeMap, uncurry } from '../../protocol/primordials.js';

const includes = uncurry(Array.prototype.includes);

export const suspicion = {
  /** A built-in was given to an operation that defines without assigning. */
  defined: false,
  /** Code that can delete a property ran, so the audit also checks that every key is still there. */
  deletes: false,
  /** Something may call back later. */
  isolate: false,
  /** Every built-in, in a context that is recycled. */
  builtIns: [] as unknown[],
};

/** An index takes as long to build as this many searches of the list, and most contexts see none. */
const SEARCHES_BEFORE_INDEX = 200;
let searches = 0;
let index: Map<unknown, true> | undefined;

function isBuiltIn(target: unknown): boolean {
  const { builtIns } = suspicion;
  if (index) return mapGet(index, target) === true;
  if (builtIns.length > 0 && ++searches === SEARCHES_BEFORE_INDEX) {
    const built = new SafeMap<unknown, true>();
    for (let i = 0; i < builtIns.length; i++) mapSet(built, builtIns[i], true);
    index = built;
  }
  return includes(builtIns, target);
}

export function suspectDefinition(target: unknown): void {
  if (target !== undefined && isBuiltIn(target)) suspicion.defined = true;
}

export function suspectDeletes(): void {
  suspicion.deletes = true;
}

export function retireIsolate(): void {
  suspicion.isolate = true;
}
