import { callable, coded, needArguments } from '../shared/errors.js';
import { wellFormed } from '../shared/interface.js';
import { INSPECT, type Inspect, platform } from '../shared/platform.js';

type Pair = [name: string, value: string];

const encode = (text: string): string =>
  encodeURIComponent(text).replace(/%20|[!'()~]/g, (found) =>
    found === '%20' ? '+' : `%${found.charCodeAt(0).toString(16).toUpperCase()}`,
  );

function decode(given: string): string {
  const text = given.replace(/\+/g, ' ');
  try {
    return decodeURIComponent(text);
  } catch {
    // A stray % stays, and bytes that are not UTF-8 become U+FFFD.
    return text.replace(/(?:%[0-9a-f]{2})+/gi, (run) => platform.Buffer.from(run.replace(/%/g, ''), 'hex').toString());
  }
}

function pairsOfQuery(query: string): Pair[] {
  const fields = query.replace(/^\?/, '').split('&');
  return fields
    .filter((field) => field !== '')
    .map((field) => {
      const at = field.indexOf('=');
      return at < 0 ? [decode(field), ''] : [decode(field.slice(0, at)), decode(field.slice(at + 1))];
    });
}

function pairsOf(init: unknown): Pair[] {
  if (Object(init) !== init) return pairsOfQuery(wellFormed(init));
  const source = init as Iterable<Iterable<unknown>>;
  const rows = source[Symbol.iterator]
    ? source
    : new Map(Object.entries(source).map(([name, value]) => [wellFormed(name), value]));
  return Array.from(rows, (row) => {
    const pair = Object(row) === row && row[Symbol.iterator] ? Array.from(row, wellFormed) : [];
    if (pair.length === 2) return pair as Pair;
    throw coded(new TypeError('Each query pair must be an iterable [name, value] tuple'), 'ERR_INVALID_TUPLE');
  });
}

/** Gives the parameters a URL's query, and tells that URL of each change. */
export let follow: (params: URLSearchParams, query: string, onChange: () => void) => void;

export class URLSearchParams {
  #pairs: Pair[];
  #onChange: (() => void) | undefined;

  static {
    follow = (params, query, onChange) => {
      params.#pairs = pairsOfQuery(query);
      params.#onChange = onChange;
    };
  }

  constructor(init?: unknown) {
    this.#pairs = pairsOf(init ?? '');
  }

  #matcher(args: unknown[]): (pair: Pair) => boolean {
    needArguments(args.length, 'name');
    const name = wellFormed(args[0]);
    const value = args[1] === undefined ? undefined : wellFormed(args[1]);
    return (pair) => pair[0] === name && (value === undefined || pair[1] === value);
  }

  get size(): number {
    return this.#pairs.length;
  }

  append(...args: unknown[]): void {
    needArguments(args.length, 'name', 'value');
    this.#pairs.push([wellFormed(args[0]), wellFormed(args[1])]);
    this.#onChange?.();
  }

  delete(...args: unknown[]): void {
    const matches = this.#matcher(args);
    this.#pairs = this.#pairs.filter((pair) => !matches(pair));
    this.#onChange?.();
  }

  get(...args: unknown[]): string | null {
    return this.#pairs.find(this.#matcher(args.slice(0, 1)))?.[1] ?? null;
  }

  getAll(...args: unknown[]): string[] {
    return this.#pairs.filter(this.#matcher(args.slice(0, 1))).map((pair) => pair[1]);
  }

  has(...args: unknown[]): boolean {
    return this.#pairs.some(this.#matcher(args));
  }

  set(...args: unknown[]): void {
    needArguments(args.length, 'name', 'value');
    const pair: Pair = [wellFormed(args[0]), wellFormed(args[1])];
    const first = this.#pairs.findIndex(([name]) => name === pair[0]);
    this.#pairs[first < 0 ? this.#pairs.length : first] = pair;
    if (first >= 0) this.#pairs = this.#pairs.filter((other) => other === pair || other[0] !== pair[0]);
    this.#onChange?.();
  }

  sort(): void {
    this.#pairs.sort(([a], [b]) => (a < b ? -1 : +(a > b)));
    this.#onChange?.();
  }

  forEach(visit: (value: string, name: string, params: this) => void, self?: unknown): void {
    callable(visit, 'callback');
    for (const [name, value] of this.entries()) visit.call(self, value, name, this);
  }

  *entries(): Generator<Pair> {
    for (let i = 0; i < this.#pairs.length; i++) yield [...(this.#pairs[i] as Pair)];
  }

  *keys(): Generator<string> {
    for (const [name] of this.entries()) yield name;
  }

  *values(): Generator<string> {
    for (const [, value] of this.entries()) yield value;
  }

  [Symbol.iterator](): Generator<Pair> {
    return this.entries();
  }

  toString(): string {
    return this.#pairs.map(([name, value]) => `${encode(name)}=${encode(value)}`).join('&');
  }

  get [Symbol.toStringTag](): string {
    return 'URLSearchParams';
  }

  [INSPECT](depth: number, options: { breakLength: number }, inspect: Inspect): string {
    if (depth < 0) return '[Object]';
    const items = this.#pairs.map(([name, value]) => `${inspect(name, options)} => ${inspect(value, options)}`);
    const line = items.join(', ');
    if (line.length > options.breakLength) return `URLSearchParams {\n  ${items.join(',\n  ')} }`;
    return line ? `URLSearchParams { ${line} }` : 'URLSearchParams {}';
  }
}
