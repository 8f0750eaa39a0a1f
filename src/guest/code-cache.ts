/** Compiled code that lasts as long as the context, out of the guest's reach, so that later runs find it warm. */
import { mapGet, mapSet, SafeMap } from '../protocol/primordials.js';

/** Past this much source text, the cache starts again empty. */
const MAX_CHARACTERS = 4 * 1024 * 1024;
let cache = new SafeMap<string, unknown>();
let characters = 0;

/** What `compile` made of the text that `fetch` gave, the first time that `id` was asked for. */
export function cachedCode<Result>(id: string, fetch: () => string, compile: (code: string) => Result): Result {
  let result = mapGet(cache, id) as Result | undefined;
  if (result) return result;
  const code = fetch();
  result = compile(code);
  characters += code.length;
  if (characters > MAX_CHARACTERS) {
    cache = new SafeMap();
    characters = code.length;
  }
  mapSet(cache, id, result);
  return result;
}
