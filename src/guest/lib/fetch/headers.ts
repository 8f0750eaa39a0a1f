/** The Fetch standard's `Headers`. */
import { isHeaderValue, isToken } from '../../../protocol/http-syntax.js';

export type HeadersInit = Iterable<Iterable<unknown>> | Record<string, unknown>;

function checkedName(given: unknown): string {
  const name = `${given}`;
  if (!isToken(name)) throw new TypeError(`${JSON.stringify(name)} is not a valid header name`);
  return name.toLowerCase();
}

function checkedValue(name: string, given: unknown): string {
  const value = `${given}`.replace(/^[\t\n\r ]+|(?<![\t\n\r ])[\t\n\r ]+$/g, '');
  if (!isHeaderValue(value)) throw new TypeError(`The value of the header "${name}" is not one line of Latin-1 text`);
  return value;
}

export class Headers {
  /** By lower-case name. */
  readonly #values = new Map<string, string[]>();

  constructor(init: HeadersInit = []) {
    if (typeof init !== 'object' || init === null) throw new TypeError('Headers must be an object, or a list of pairs');
    for (const entry of Symbol.iterator in init ? init : Object.entries(init)) {
      const pair = typeof entry === 'object' ? [...entry] : [];
      if (pair.length !== 2) throw new TypeError('Each header must be a pair of a name and a value');
      this.append(pair[0], pair[1]);
    }
  }

  append(name: unknown, value: unknown): void {
    const key = checkedName(name);
    const text = checkedValue(key, value);
    const known = this.#values.get(key);
    if (known) known.push(text);
    else this.#values.set(key, [text]);
  }

  set(name: unknown, value: unknown): void {
    const key = checkedName(name);
    this.#values.set(key, [checkedValue(key, value)]);
  }

  get(name: unknown): string | null {
    const key = checkedName(name);
    return this.#values.get(key)?.join(key === 'cookie' ? '; ' : ', ') ?? null;
  }

  getSetCookie(): string[] {
    return [...(this.#values.get('set-cookie') ?? [])];
  }

  has(name: unknown): boolean {
    return this.#values.has(checkedName(name));
  }

  delete(name: unknown): void {
    this.#values.delete(checkedName(name));
  }

  /** Sorted by name. Cookies stay apart, since a comma can be part of one. */
  entries(): IteratorObject<[string, string]> {
    const entries: [string, string][] = [];
    for (const name of [...this.#values.keys()].sort()) {
      for (const value of name === 'set-cookie' ? this.getSetCookie() : [this.get(name) as string]) {
        entries.push([name, value]);
      }
    }
    return entries.values();
  }

  *keys(): Generator<string> {
    for (const [name] of this) yield name;
  }

  *values(): Generator<string> {
    for (const [, value] of this) yield value;
  }

  forEach(visit: (value: string, name: string, headers: Headers) => void, self?: unknown): void {
    for (const [name, value] of this) visit.call(self, value, name, this);
  }

  [Symbol.iterator](): IteratorObject<[string, string]> {
    return this.entries();
  }

  get [Symbol.toStringTag](): string {
    return 'Headers';
  }

  [Symbol.for('nodejs.util.inspect.custom')](): Record<string, string> {
    return Object.fromEntries(this);
  }
}
