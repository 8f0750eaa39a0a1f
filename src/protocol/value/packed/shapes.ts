/** Numbers the shapes that a packer meets, so that each is written once. It runs in guests too. */
import { mapGet, mapSet, SafeMap } from '../../primordials.js';
import { privateList, type Writer, writeShape } from './writer.js';

/** A node of a trie, which stands for the keys on the way to it. */
export interface Keys {
  key: string;
  parent: Keys | undefined;
  count: number;
  /** Of the shape that ends here, or -1. */
  number: number;
  /** The child that was taken last, which is nearly always the next one too. */
  latest: Keys | undefined;
  /** All of its children, once it has had two. */
  children: Map<string, Keys> | undefined;
}

export const newKeys = (parent?: Keys, key = ''): Keys => ({
  key,
  parent,
  count: parent ? parent.count + 1 : 0,
  number: -1,
  latest: undefined,
  children: undefined,
});

function otherChild(keys: Keys, key: string): Keys {
  const { latest } = keys;
  let child = keys.children && mapGet(keys.children, key);
  if (!child) {
    child = newKeys(keys, key);
    if (latest) {
      keys.children ??= new SafeMap();
      mapSet(keys.children, latest.key, latest);
      mapSet(keys.children, key, child);
    }
  }
  keys.latest = child;
  return child;
}

export function withKey(keys: Keys, key: string): Keys {
  const { latest } = keys;
  return latest !== undefined && latest.key === key ? latest : otherChild(keys, key);
}

/** Writes a shape that is new, and gives its number. */
export function addShape(out: Writer, keys: Keys): number {
  const lastFirst = privateList<string>();
  for (let node = keys; node.parent; node = node.parent) lastFirst[lastFirst.length] = node.key;
  keys.number = writeShape(out, lastFirst);
  return keys.number;
}
