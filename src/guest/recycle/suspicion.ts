/** What the run has done that the fast audit could not find afterwards by looking. */
import { mapGet, SafeMap } from '../../protocol/primordials.js';

export const suspicion = {
  /** A built-in was given to an operation that defines without assigning. */
  defined: false,
  /** Code that can delete a property ran, so the audit also checks that every key is still there. */
  deletes: false,
  /** Something may call back later. */
  isolate: false,
};

/** Every built-in, in a context that is recycled. */
export const builtIns = new SafeMap<unknown, true>();

export function suspectDefinition(target: unknown): void {
  if (mapGet(builtIns, target)) suspicion.defined = true;
}

export function suspectDeletes(): void {
  suspicion.deletes = true;
}

export function retireIsolate(): void {
  suspicion.isolate = true;
}
