interface Link<Item> {
  item: Item;
  line: Line<Item>;
  previous: Link<Item> | undefined;
  next: Link<Item> | undefined;
}

interface Line<Item> {
  tenant: string | undefined;
  first: Link<Item> | undefined;
  last: Link<Item> | undefined;
  length: number;
}

/** Runs that wait. Each tenant has a line of its own, and the lines take turns. */
export class FairQueue<Item> {
  /** In the order of their next turn. */
  readonly #lines = new Map<string | undefined, Line<Item>>();
  readonly #links = new Map<Item, Link<Item>>();

  get size(): number {
    return this.#links.size;
  }

  /** `atFront` is for an item that had its turn and could not use it. */
  add(item: Item, tenant: string | undefined, atFront = false): void {
    let line = this.#lines.get(tenant);
    if (!line) {
      line = { tenant, first: undefined, last: undefined, length: 0 };
      this.#lines.set(tenant, line);
    }
    const link = { item, line, previous: atFront ? undefined : line.last, next: atFront ? line.first : undefined };
    if (link.previous) link.previous.next = link;
    else line.first = link;
    if (link.next) link.next.previous = link;
    else line.last = link;
    line.length++;
    this.#links.set(item, link);
  }

  /** Says whether the item was waiting. */
  remove(item: Item): boolean {
    const link = this.#links.get(item);
    if (!link) return false;
    this.#links.delete(item);
    const { line, previous, next } = link;
    if (previous) previous.next = next;
    else line.first = next;
    if (next) next.previous = previous;
    else line.last = previous;
    if (--line.length === 0) this.#lines.delete(line.tenant);
    return true;
  }

  /** Every item, the oldest first. */
  items(): IterableIterator<Item> {
    return this.#links.keys();
  }

  /** The first item of one line. */
  firstOf(tenant: string | undefined): Item | undefined {
    return this.#lines.get(tenant)?.first?.item;
  }

  /** Asks about the first item of each line, in the order of their turns, until `choose` gives something. */
  find<Choice>(choose: (item: Item) => Choice | undefined | false): [Item, Choice] | undefined {
    for (const line of this.#lines.values()) {
      const { item } = line.first as Link<Item>;
      const choice = choose(item);
      if (choice) return [item, choice];
    }
    return undefined;
  }

  /** Removes an item that has had its turn, and sends its line to the back. */
  serve(item: Item): void {
    const { line } = this.#links.get(item) as Link<Item>;
    this.remove(item);
    if (line.length === 0 || this.#lines.size === 1) return;
    this.#lines.delete(line.tenant);
    this.#lines.set(line.tenant, line);
  }

  /** Takes the first item of the first line whose turn it is and which `canStart`. */
  take(canStart: (item: Item) => boolean = () => true): Item | undefined {
    const [item] = this.find(canStart) ?? [];
    if (item !== undefined) this.serve(item);
    return item;
  }

  /**
   * Takes the item to refuse when the queue is over its bound: the newest of the longest line, so that one
   * tenant's flood does not shut out the others. `newcomer`, the item just added, loses a tie.
   */
  shed(newcomer: Item): Item {
    let longest = (this.#links.get(newcomer) as Link<Item>).line;
    for (const line of this.#lines.values()) if (line.length > longest.length) longest = line;
    const { item } = longest.last as Link<Item>;
    this.remove(item);
    return item;
  }
}
