/** The isolates that hold no run, by key, with the order in which they became idle. */
import { type CacheUse, evictions } from './reuse-policy.js';

interface Entry<Item> {
  item: Item;
  key: string;
  bytes: number;
  idleSince: number;
}

export class IdleCache<Item> implements CacheUse {
  readonly maxBytes: number;
  #usedBytes = 0;
  /** Longest idle first. */
  readonly #entries = new Map<Item, Entry<Item>>();
  readonly #byKey = new Map<string, Entry<Item>[]>();

  constructor(maxBytes: number) {
    this.maxBytes = maxBytes;
  }

  get usedBytes(): number {
    return this.#usedBytes;
  }

  has(item: Item): boolean {
    return this.#entries.has(item);
  }

  add(item: Item, key: string, bytes: number): void {
    const entry = { item, key, bytes, idleSince: performance.now() };
    this.#entries.set(item, entry);
    this.#usedBytes += bytes;
    const others = this.#byKey.get(key);
    if (others) others.push(entry);
    else this.#byKey.set(key, [entry]);
  }

  /** Takes the item with this key that was used last. */
  take(key: string): Item | undefined {
    const entry = this.#byKey.get(key)?.at(-1);
    if (entry) this.remove(entry.item);
    return entry?.item;
  }

  remove(item: Item): void {
    const entry = this.#entries.get(item);
    if (!entry) return;
    this.#entries.delete(item);
    this.#usedBytes -= entry.bytes;
    const others = this.#byKey.get(entry.key) as Entry<Item>[];
    others.splice(others.lastIndexOf(entry), 1);
    if (others.length === 0) this.#byKey.delete(entry.key);
  }

  /** The items that must go, for their age, for the cache's own bound, or to free `wantedBytes`. */
  toEvict(wantedBytes = 0): Item[] {
    const excessBytes = Math.max(wantedBytes, this.#usedBytes - this.maxBytes);
    return evictions(this.#entries.values(), excessBytes, performance.now()).map(({ item }) => item);
  }
}
