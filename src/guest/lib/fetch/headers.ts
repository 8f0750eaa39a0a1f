/** The Fetch standard's `Headers`. */
import { isToken } from '../../../protocol/http-syntax.js';
import { needArguments } from '../shared/errors.js';
import { iterateOverPairs, nameInterface } from '../shared/interface.js';
import { INSPECT, type Inspect } from '../shared/platform.js';

export type HeadersInit = Iterable<Iterable<unknown>> | Record<string, unknown>;

function checkedName(args: unknown[]): string {
  needArguments(args.length, 'name');
  const name = `${args[0]}`;
  if (!isToken(name)) throw new TypeError(`${JSON.stringify(name)} is not a valid header name`);
  return name.toLowerCase();
}

function checkedValue(args: unknown[]): string {
  needArguments(args.length, 'name', 'value');
  const value = `${args[1]}`.replace(/^[\t\n\r ]+|(?<![\t\n\r ])[\t\n\r ]+$/g, '');
  if (/[\0\n\r\u0100-\uffff]/.test(value)) {
    throw new TypeError(`The value of the header "${args[0]}" is not one line of Latin-1 text`);
  }
  return value;
}

export class Headers {
  /** By lower-case name. */
  readonly #values = new Map<string, string[]>();
  /** What an iterator goes through, until the next change. */
  #sorted: [string, string][] | undefined;

  static {
    nameInterface(Headers, 'Headers');
    iterateOverPairs(Headers, 'Headers', (headers) => headers.#pairs());
  }

  declare [Symbol.iterator]: () => IteratorObject<[string, string]>;

  constructor(init: HeadersInit = []) {
    if (Object(init) !== init) throw new TypeError('Headers must be an object, or a list of pairs');
    for (const entry of Symbol.iterator in init ? init : Object.entries(init)) {
      const pair = typeof entry === 'object' ? [...entry] : [];
      if (pair.length !== 2) throw new TypeError('Each header must be a pair of a name and a value');
      this.append(pair[0], pair[1]);
    }
  }

  append(...args: unknown[]): void {
    const name = checkedName(args);
    const value = checkedValue(args);
    const known = this.#values.get(name);
    if (known) known.push(value);
    else this.#values.set(name, [value]);
    this.#sorted = undefined;
  }

  set(...args: unknown[]): void {
    this.#values.set(checkedName(args), [checkedValue(args)]);
    this.#sorted = undefined;
  }

  delete(...args: unknown[]): void {
    this.#values.delete(checkedName(args));
    this.#sorted = undefined;
  }

  get(...args: unknown[]): string | null {
    const name = checkedName(args);
    return this.#values.get(name)?.join(name === 'cookie' ? '; ' : ', ') ?? null;
  }

  getSetCookie(): string[] {
    return [...(this.#values.get('set-cookie') ?? [])];
  }

  has(...args: unknown[]): boolean {
    return this.#values.has(checkedName(args));
  }

  /** Sorted by name. Cookies stay apart, since a comma can be part of one. */
  #pairs(): [string, string][] {
    this.#sorted ??= [...this.#values.keys()].sort().flatMap((name) => {
      const values = name === 'set-cookie' ? this.getSetCookie() : [this.get(name) as string];
      return values.map((value): [string, string] => [name, value]);
    });
    return this.#sorted;
  }

  [INSPECT](_depth: number, options: object, inspect: Inspect): string {
    return `Headers ${inspect(Object.fromEntries([...this.#values.keys()].map((name) => [name, this.get(name)])), options)}`;
  }
}
