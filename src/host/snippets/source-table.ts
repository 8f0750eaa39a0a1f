const MAX_SOURCES = 8192;
const MAX_CHARACTERS = 48 * 1024 * 1024;

/** The source texts that one worker holds, least recently used first. */
export class SourceTable {
  readonly #ids = new Map<string, number>();
  #characters = 0;
  #lastId = 0;
  #newestId = 0;

  /** The text's number. `define` is called if the worker does not have it yet. */
  idOf(text: string, define: (id: number, text: string) => void): number {
    let id = this.#ids.get(text);
    if (id === this.#newestId) return id;
    if (id === undefined) {
      id = ++this.#lastId;
      this.#characters += text.length;
      define(id, text);
    } else this.#ids.delete(text);
    this.#ids.set(text, id);
    this.#newestId = id;
    return id;
  }

  trim(forget: (id: number) => void): void {
    if (this.#ids.size <= MAX_SOURCES && this.#characters <= MAX_CHARACTERS) return;
    // A quarter at a time: a Map is slow to give its first key after many single deletions.
    for (const [text, id] of this.#ids) {
      if (this.#ids.size <= MAX_SOURCES * 0.75 && this.#characters <= MAX_CHARACTERS) return;
      this.#ids.delete(text);
      this.#characters -= text.length;
      forget(id);
    }
  }
}
