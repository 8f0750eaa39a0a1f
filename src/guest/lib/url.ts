/** `URL` and `URLSearchParams`. The worker's own URL class does the parsing; a URL here is its answer. */
import { coded, needArguments } from './shared/errors.js';
import { wellFormed } from './shared/interface.js';
import { INSPECT, type Inspect } from './shared/platform.js';
import { follow, URLSearchParams } from './url/search-params.js';

export { URLSearchParams };

/** In the order in which a log shows them. */
const NAMES = 'href origin protocol username password host hostname port pathname search searchParams hash'.split(' ');

type Parts = Record<string, string> & { href: string; search: string; hash: string };

function parse(args: unknown[]): Parts | undefined {
  needArguments(args.length, 'url');
  return libraryHost.call('parse-url', wellFormed(args[0]), args[1] === undefined ? null : wellFormed(args[1]));
}

export class URL {
  #parts: Parts;
  #params: URLSearchParams | undefined;
  /** The parameters have changed since the parts were read. */
  #stale = false;

  constructor(...args: [url?: unknown, base?: unknown]) {
    const parts = parse(args);
    if (!parts) throw Object.assign(coded(new TypeError('Invalid URL'), 'ERR_INVALID_URL'), { input: `${args[0]}` });
    this.#parts = parts;
  }

  static canParse(...args: unknown[]): boolean {
    return parse(args) !== undefined;
  }

  static parse(...args: unknown[]): URL | null {
    const parts = parse(args);
    return parts ? new URL(parts.href) : null;
  }

  #current(): Parts {
    if (this.#stale) {
      this.#stale = false;
      const parts = this.#parts;
      const query = `${this.#params}`;
      // Parameters are written with nothing in them that a parser would change.
      parts.search = query && `?${query}`;
      parts.href = parts.href.replace(/^([^?#]*)[^#]*/, (_all, start) => start + parts.search);
    }
    return this.#parts;
  }

  #follow(params: URLSearchParams): URLSearchParams {
    follow(params, this.#parts.search, () => {
      this.#stale = true;
    });
    return params;
  }

  #set(name: string, value: unknown): void {
    const text = wellFormed(value);
    this.#parts =
      name === 'href' ? new URL(text).#parts : libraryHost.call('change-url', this.#current().href, name, text);
    this.#stale = false;
    if (this.#params && (name === 'href' || name === 'search')) this.#follow(this.#params);
  }

  static {
    for (const name of NAMES) {
      const isFixed = name === 'origin' || name === 'searchParams';
      Object.defineProperty(URL.prototype, name, {
        enumerable: true,
        configurable: true,
        get(this: URL) {
          if (name !== 'searchParams') return this.#current()[name];
          this.#params ??= this.#follow(new URLSearchParams());
          return this.#params;
        },
        set: isFixed
          ? undefined
          : function (this: URL, value: unknown) {
              this.#set(name, value);
            },
      });
    }
  }

  toString(): string {
    return this.#current().href;
  }

  toJSON(): string {
    return this.#current().href;
  }

  get [Symbol.toStringTag](): string {
    return 'URL';
  }

  [INSPECT](depth: number, options: object, inspect: Inspect): string {
    if (depth < 0) return this.toString();
    return `URL ${inspect(Object.fromEntries(NAMES.map((name) => [name, Reflect.get(this, name)])), options)}`;
  }
}
