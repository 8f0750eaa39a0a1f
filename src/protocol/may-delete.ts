import { indexOf } from './primordials.js';

/**
 * Whether code may have the `delete` operator. A keyword cannot be spelt with escapes, so a search for the word is enough.
 * After a single dot it names a property, as in `map.delete(key)`. This uses no RegExp, whose last match a guest could read.
 */
export function mayDelete(code: string): boolean {
  for (let at = indexOf(code, 'delete'); at >= 0; at = indexOf(code, 'delete', at + 1)) {
    if (at < 2 || code[at - 1] !== '.' || code[at - 2] === '.') return true;
  }
  return false;
}
