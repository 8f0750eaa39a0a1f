/**
 * Values as JSON. What JSON can hold stays as it is, and anything else becomes
 * `{ "$glovebox": type, "value": ... }`. docs/service.md lists the types.
 */
import { invalid } from './refusal.js';

export const TAG = '$glovebox';
const MAX_DEPTH = 1000;
/** About what a tag adds to the JSON text. */
const TAG_CHARS = 32;

type Fields = Record<string, unknown>;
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
  ].map((view) => [view.name, view]),
);

export const base64 = ({ buffer, byteOffset, byteLength }: ArrayBufferView): string =>
  Buffer.from(buffer, byteOffset, byteLength).toString('base64');

/** An object that appears twice is written twice, so a small value can have an enormous text. */
export class TooMuchText extends Error {}

export class Encoder {
  /** The containers around the value in hand, and their depths. */
  readonly #open = new Map<object, number>();
  #charsLeft: number;

  constructor(maxChars: number) {
    this.#charsLeft = maxChars;
  }

  /** Gives what `JSON.stringify` can write without loss. Parts that need no change are not copied. */
  encode(value: unknown): unknown {
    switch (typeof value) {
      case 'string':
        this.#spend(value.length + 2);
        return value;
      case 'number':
        if (Object.is(value, -0)) return this.#tag('number', '-0');
        if (!Number.isFinite(value)) return this.#tag('number', String(value));
        break;
      case 'bigint':
        return this.#tag('bigint', String(value));
      case 'undefined':
        return this.#tag('undefined');
      case 'object':
        if (value !== null) return this.#object(value);
    }
    this.#spend(2);
    return value;
  }

  #spend(chars: number): void {
    this.#charsLeft -= chars;
    if (this.#charsLeft < 0) throw new TooMuchText();
  }

  #tag(type: string, value?: unknown): Fields {
    this.#spend(TAG_CHARS + (typeof value === 'string' ? value.length : 0));
    return { [TAG]: type, value };
  }

  #object(value: object): unknown {
    const depth = this.#open.get(value);
    if (depth !== undefined) return this.#tag('cycle', this.#open.size - depth);
    this.#spend(8);
    this.#open.set(value, this.#open.size);
    const encoded = this.#contents(value);
    this.#open.delete(value);
    return encoded;
  }

  #contents(value: object): unknown {
    if (Array.isArray(value)) return this.#items(value);
    if (Object.getPrototypeOf(value) !== Object.prototype) {
      if (value instanceof Date) return this.#tag('Date', value.toJSON());
      if (value instanceof RegExp) return this.#tag('RegExp', String(value));
      if (value instanceof Set) return this.#tag('Set', this.#items([...value]));
      if (value instanceof Map) {
        const pairs = Array.from(value, (pair) => this.#items(pair));
        return this.#tag('Map', pairs);
      }
      if (value instanceof Uint8Array) return this.#tag('bytes', base64(value));
      if (ArrayBuffer.isView(value)) return this.#tag(value.constructor.name, base64(value));
      if (value instanceof ArrayBuffer) return this.#tag('ArrayBuffer', base64(new Uint8Array(value)));
      if (value instanceof Error) {
        const { name, message, stack, cause } = value;
        return this.#tag(
          'Error',
          this.#fields({ ...(value as object), name, message, stack, ...(cause !== undefined && { cause }) }),
        );
      }
      if ([Number, String, Boolean, BigInt].some((box) => value instanceof box)) return this.encode(value.valueOf());
    }
    const fields = this.#fields(value as Fields);
    return Object.hasOwn(value, TAG) ? this.#tag('object', fields) : fields;
  }

  #items(items: unknown[]): unknown[] {
    // An array of holes is cheap to send here, however long it is.
    if (items.length > this.#charsLeft) throw new TooMuchText();
    let copy = items;
    for (let index = 0; index < items.length; index++) {
      const encoded = this.encode(items[index]);
      if (encoded === items[index]) continue;
      if (copy === items) copy = items.slice();
      copy[index] = encoded;
    }
    return copy;
  }

  #fields(fields: Fields): Fields {
    let copy = fields;
    for (const key in fields) {
      this.#spend(key.length);
      const encoded = this.encode(fields[key]);
      if (encoded === fields[key]) continue;
      // The spread makes every key an own one, so that assigning `__proto__` sets no prototype.
      if (copy === fields) copy = { ...fields };
      copy[key] = encoded;
    }
    return copy;
  }
}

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
export function fromBase64(text: string): Uint8Array<ArrayBuffer> | undefined {
  return /^[\w+/\s-]*(={1,2}\s*)?$/.test(text) ? new Uint8Array(Buffer.from(text, 'base64')) : undefined;
}

/** Undefined if the text is not one of that type. */
function fromText(type: unknown, text: string): unknown {
  try {
    switch (type) {
      case 'number':
        return ['NaN', 'Infinity', '-Infinity', '-0'].includes(text) ? Number(text) : undefined;
      case 'bigint':
        // Reading digits costs more than their count, on the thread that serves everyone.
        return /^-?\d{1,100000}$/.test(text) ? BigInt(text) : undefined;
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
