/** Reads what encode.ts writes, from a client who is not trusted. */
import { type Fields, MAX_DECIMAL_DIGITS, TAG } from './encode.js';
import { invalid } from './refusal.js';

const MAX_DEPTH = 1000;
const BIGINT = new RegExp(`^-?(\\d{1,${MAX_DECIMAL_DIGITS}}|0x[\\da-f]+)$`);

type View = new (buffer: ArrayBuffer) => ArrayBufferView;

const VIEWS = new Map<string, View>(
  [
    Int8Array,
    Uint8ClampedArray,
    Int16Array,
    Uint16Array,
    Int32Array,
    Uint32Array,
    Float32Array,
    Float64Array,
    BigInt64Array,
    BigUint64Array,
    DataView,
    // From Node 24.
    ...[(globalThis as { Float16Array?: View }).Float16Array ?? []].flat(),
  ].map((view) => [view.name, view]),
);

class Decoder {
  readonly #open: object[] = [];
  readonly #field: string;

  constructor(field: string) {
    this.#field = field;
  }

  decode(json: unknown): unknown {
    if (typeof json !== 'object' || json === null) return json;
    if (this.#open.length >= MAX_DEPTH) throw invalid(this.#field, `is nested more than ${MAX_DEPTH} levels deep`);
    if (!(TAG in json)) return this.#fill(json, json);
    const { [TAG]: type, value } = json as Fields;
    if (type === 'undefined') return undefined;
    const decoded = typeof value === 'string' ? fromText(type, value) : this.#container(type, value);
    if (decoded !== undefined) return decoded;
    throw invalid(this.#field, `holds a "${TAG}" object with an unknown type or a value that does not fit it`);
  }

  /** Decodes the members of `json` in place, as the contents of `container`. */
  #fill<Json extends object>(container: object, json: Json): Json {
    const members = json as Record<string | number, unknown>;
    this.#open.push(container);
    if (Array.isArray(json)) for (let index = 0; index < json.length; index++) this.#member(members, index);
    else for (const key in members) this.#member(members, key);
    this.#open.pop();
    return json;
  }

  #member(members: Record<string | number, unknown>, key: string | number): void {
    if (typeof members[key] === 'object') members[key] = this.decode(members[key]);
  }

  #container(type: unknown, value: unknown): unknown {
    if (type === 'cycle' && typeof value === 'number') return this.#open[this.#open.length - value];
    if (type === 'Date' && value === null) return new Date(Number.NaN);
    if (typeof value !== 'object' || value === null) return undefined;
    if (!Array.isArray(value)) {
      if (type === 'object') return this.#fill(value, value);
      if (type !== 'Error') return undefined;
      const error = new Error();
      // This one names the service's own files.
      error.stack = '';
      return Object.defineProperties(error, Object.getOwnPropertyDescriptors(this.#fill(error, value)));
    }
    if (type === 'Set') {
      const set = new Set();
      for (const item of this.#fill(set, value)) set.add(item);
      return set;
    }
    if (type !== 'Map' || !value.every((pair) => Array.isArray(pair) && pair.length === 2)) return undefined;
    const map = new Map();
    for (const pair of value) map.set(...this.#fill<[unknown, unknown]>(map, pair));
    return map;
  }
}

/** `Buffer.from` skips what it cannot read, which would turn a mistake into other bytes. */
function fromBase64(text: string): Uint8Array<ArrayBuffer> | undefined {
  return /^[\w+/\s-]*(={1,2}\s*)?$/.test(text) ? new Uint8Array(Buffer.from(text, 'base64')) : undefined;
}

/** Undefined if the text is not one of that type. */
function fromText(type: unknown, text: string): unknown {
  try {
    switch (type) {
      case 'number':
        return ['NaN', 'Infinity', '-Infinity', '-0'].includes(text) ? Number(text) : undefined;
      case 'bigint':
        if (!BIGINT.test(text)) return undefined;
        return text[0] === '-' ? -BigInt(text.slice(1)) : BigInt(text);
      case 'Date':
        return Number.isNaN(Date.parse(text)) ? undefined : new Date(text);
      case 'RegExp': {
        const end = text.lastIndexOf('/');
        return text[0] === '/' && end > 0 ? new RegExp(text.slice(1, end), text.slice(end + 1)) : undefined;
      }
      case 'bytes':
        return fromBase64(text);
      case 'ArrayBuffer':
        return fromBase64(text)?.buffer;
      default: {
        const View = VIEWS.get(type as string);
        const bytes = fromBase64(text);
        return View && bytes && new View(bytes.buffer);
      }
    }
  } catch {
    return undefined;
  }
}

/** Turns parsed JSON into the value that it stands for, in place. A mistake in it is blamed on `field`. */
export const decode = (json: unknown, field: string): unknown => new Decoder(field).decode(json);
