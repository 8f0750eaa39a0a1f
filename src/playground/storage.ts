/** The browser's storage, as JSON. It may be full or switched off, and then even `window.localStorage` throws. */
const PREFIX = 'glovebox.';

class Store {
  readonly #area: 'localStorage' | 'sessionStorage';

  constructor(area: 'localStorage' | 'sessionStorage') {
    this.#area = area;
  }

  read<Value>(key: string): Value | undefined {
    return this.#attempt((storage) => JSON.parse(storage.getItem(PREFIX + key) ?? 'null') ?? undefined);
  }

  /** False if the browser did not keep it. `undefined` removes the key. */
  write(key: string, value: unknown): boolean {
    const kept = this.#attempt((storage) => {
      if (value === undefined) storage.removeItem(PREFIX + key);
      else storage.setItem(PREFIX + key, JSON.stringify(value));
      return true;
    });
    return kept ?? false;
  }

  keys(start: string): string[] {
    const all = this.#attempt((storage) => Object.keys(storage)) ?? [];
    return all.filter((key) => key.startsWith(PREFIX + start)).map((key) => key.slice(PREFIX.length));
  }

  #attempt<Value>(work: (storage: Storage) => Value): Value | undefined {
    try {
      return work(window[this.#area]);
    } catch {
      return undefined;
    }
  }
}

/** Shared by all tabs, and kept when they close. */
export const browserStore = new Store('localStorage');
/** This tab's own. It outlasts a reload, and has its own quota. */
export const tabStore = new Store('sessionStorage');
