/**
 * The guest runtime's `JSON.stringify`. QuickJS's own keeps the objects that it is inside in an ordinary array, and
 * fills that by assignment. So once a snippet has put a setter or a read-only item on `Array.prototype`, it throws for
 * any object, and the runtime could not even report an error. JSON is then written here, with no array.
 */
import { ArrayPrototype, isArray, isObject, keys, stringify } from '../../protocol/primordials.js';

/** The runtime writes only plain data, so this calls no `toJSON`. A cycle overflows the stack. */
function write(value: unknown): string | undefined {
  if (!isObject(value)) return stringify(value);
  if (typeof value === 'function') return undefined;
  let text = '';
  if (isArray(value)) {
    for (let i = 0; i < value.length; i++) text += `${i > 0 ? ',' : ''}${write(value[i]) ?? 'null'}`;
    return `[${text}]`;
  }
  const names = keys(value);
  for (let i = 0; i < names.length; i++) {
    const member = write((value as Record<string, unknown>)[names[i] as string]);
    if (member !== undefined) text += `${text && ','}${stringify(names[i])}:${member}`;
  }
  return `{${text}}`;
}

/** `Array.prototype` is itself an array, so it has a length as soon as it has an item. */
export const runtimeStringify = (value: unknown): string | undefined =>
  ArrayPrototype.length === 0 ? stringify(value) : write(value);
