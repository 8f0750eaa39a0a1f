/** Code that is kept for the life of the context, out of the guest's reach. */
import { mapGet, mapSet, SafeMap } from '../protocol/primordials.js';

const MAX_CHARACTERS = 4 * 1024 * 1024;
let kept = new SafeMap<string, unknown>();
let characters = 0;

/** What `prepare` makes of the code that `get` gives, the first time. */
export function keep<Result>(id: string, get: () => string, prepare: (code: string) => Result): Result {
  let result = mapGet(kept, id) as Result | undefined;
  if (result) return result;
  const code = get();
  result = prepare(code);
  characters += code.length;
  if (characters > MAX_CHARACTERS) {
    kept = new SafeMap();
    characters = code.length;
  }
  mapSet(kept, id, result);
  return result;
}
