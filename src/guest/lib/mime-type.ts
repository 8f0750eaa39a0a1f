/** `util.MIMEType` and `util.MIMEParams`, by the WHATWG MIME Sniffing standard. */
import { coded } from './shared/errors.js';

const TOKEN = /^[\w!#$%&'*+.^`|~-]+$/;
const VALUE = /^[\t -~\x80-\xff]*$/;
/** A name, and then a quoted value with whatever trails it, or a bare value. */
const PARAMETER = /;[\t\n\r ]*([^;=]*)(?:=(?:"((?:[^"\\]|\\.?)*)[^;]*|([^;]*)))?/gs;

function trimEnd(text: string): string {
  let end = text.length;
  while (end > 0 && '\t\n\r '.includes(text[end - 1] as string)) end--;
  return text.slice(0, end);
}

function checked(text: string, syntax: RegExp, part: string, whole = text): string {
  if (syntax.test(text)) return text;
  throw coded(new TypeError(`The MIME syntax for a ${part} in "${whole}" is invalid`), 'ERR_INVALID_MIME_SYNTAX');
}

export class MIMEParams {
  readonly #values = new Map<string, string>();

  get(name: string): string | null {
    return this.#values.get(name) ?? null;
  }

  has(name: string): boolean {
    return this.#values.has(name);
  }

  set(name: unknown, value: unknown): void {
    this.#values.set(checked(`${name}`, TOKEN, 'parameter name'), checked(`${value}`, VALUE, 'parameter value'));
  }

  delete(name: string): void {
    this.#values.delete(name);
  }

  entries(): Iterator<[string, string]> {
    return this.#values.entries();
  }

  keys(): Iterator<string> {
    return this.#values.keys();
  }

  values(): Iterator<string> {
    return this.#values.values();
  }

  [Symbol.iterator](): Iterator<[string, string]> {
    return this.entries();
  }

  toString(): string {
    const written = (value: string): string => (TOKEN.test(value) ? value : `"${value.replace(/["\\]/g, '\\$&')}"`);
    return Array.from(this.#values, ([name, value]) => `${name}=${written(value)}`).join(';');
  }

  toJSON(): string {
    return this.toString();
  }
}

export class MIMEType {
  #type: string;
  #subtype: string;
  readonly #params = new MIMEParams();

  constructor(input: unknown) {
    const whole = `${input}`;
    const [, type = '', subtype = '', rest = ''] =
      /^[\t\n\r ]*(?![\t\n\r ])([^/]*)\/([^;]*)(.*)/s.exec(trimEnd(whole)) ?? [];
    this.#type = checked(type, TOKEN, 'type', whole).toLowerCase();
    this.#subtype = checked(trimEnd(subtype), TOKEN, 'subtype', whole).toLowerCase();
    // A parameter that is malformed, empty or repeated is skipped.
    for (const [, given = '', quoted, bare = ''] of rest.matchAll(PARAMETER)) {
      const name = given.toLowerCase();
      const value = quoted?.replace(/\\(.)/gs, '$1') ?? (trimEnd(bare) || undefined);
      if (value === undefined || this.#params.has(name)) continue;
      if (TOKEN.test(given) && VALUE.test(value)) this.#params.set(name, value);
    }
  }

  get type(): string {
    return this.#type;
  }

  set type(value: unknown) {
    this.#type = checked(`${value}`, TOKEN, 'type').toLowerCase();
  }

  get subtype(): string {
    return this.#subtype;
  }

  set subtype(value: unknown) {
    this.#subtype = checked(`${value}`, TOKEN, 'subtype').toLowerCase();
  }

  get essence(): string {
    return `${this.#type}/${this.#subtype}`;
  }

  get params(): MIMEParams {
    return this.#params;
  }

  toString(): string {
    const params = `${this.#params}`;
    return params ? `${this.essence};${params}` : this.essence;
  }

  toJSON(): string {
    return this.toString();
  }
}
