/** First in, first out. An array's own `shift` moves every item of a long array, so draining one takes quadratic time. */
export class Queue<Item> {
  #incoming: Item[] = [];
  /** The oldest items, with the very oldest last. */
  #outgoing: Item[] = [];

  push(item: Item): void {
    this.#incoming.push(item);
  }

  shift(): Item | undefined {
    if (this.#outgoing.length === 0) [this.#outgoing, this.#incoming] = [this.#incoming.reverse(), this.#outgoing];
    return this.#outgoing.pop();
  }
}
