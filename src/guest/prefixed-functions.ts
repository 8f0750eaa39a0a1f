/** The compiler puts a prefix on the names of a session's top-level functions. No guest is shown it. */
import { SCOPE } from '../protocol/compiled-code.js';
import { apply, indexOf, slice, uncurry } from '../protocol/primordials.js';
import { tripWire } from './trip-wire.js';

const add = uncurry(WeakSet.prototype.add);
const has = uncurry(WeakSet.prototype.has);
const prefixed = new WeakSet<object>();

export function withoutPrefix(text: string): string {
  const at = indexOf(text, SCOPE);
  return at < 0 ? text : slice(text, 0, at) + slice(text, at + SCOPE.length);
}

export function hidePrefix(fn: object): void {
  add(prefixed, fn);
}

/** For a session's context, before its first run. */
export function installPrefixHiding(): void {
  tripWire(Function.prototype, 'toString', (original, self) => {
    const text: string = apply(original, self, []);
    return has(prefixed, self) ? withoutPrefix(text) : text;
  });
}
