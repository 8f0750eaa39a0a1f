/**
 * Values as JSON. What JSON can hold stays as it is, and anything else becomes
 * `{ "$glovebox": type, "value": ... }`. docs/service.md lists the types.
 */

export const TAG = '$glovebox';
/** About what a tag adds to the JSON text. */
const TAG_CHARS = 32;
const UNDEFINED = { [TAG]: 'undefined' };

export type Fields = Record<string, unknown>;

export const base64 = ({ buffer, byteOffset, byteLength }: ArrayBufferView): string =>
  Buffer.from(buffer, byteOffset, byteLength).toString('base64');

/** Decimal costs more than its length, on the thread that serves everyone, so a long BigInt goes as hexadecimal. */
export const MAX_DECIMAL_DIGITS = 1000;
const TOO_LONG = 10n ** BigInt(MAX_DECIMAL_DIGITS);

function bigintText(value: bigint): string {
  if (value < 0n) return `-${bigintText(-value)}`;
  return value < TOO_LONG ? String(value) : `0x${value.toString(16)}`;
}

/** An object that appears twice is written twice, so a small value can have an enormous text. */
export class TooMuchText extends Error {}

export class Encoder {
  /** The containers around the value in hand. There are few, so a search is quicker than a Map. */
  readonly #open: object[] = [];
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
        return this.#tag('bigint', bigintText(value));
      case 'undefined':
        this.#spend(TAG_CHARS);
        return UNDEFINED;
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

  #tag(type: string, value: unknown): Fields {
    this.#spend(TAG_CHARS + (typeof value === 'string' ? value.length : 0));
    return { [TAG]: type, value };
  }

  #object(value: object): unknown {
    const depth = this.#open.indexOf(value);
    if (depth >= 0) return this.#tag('cycle', this.#open.length - depth);
    this.#spend(8);
    this.#open.push(value);
    const encoded = this.#contents(value);
    this.#open.pop();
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
      if (Buffer.isBuffer(value)) return { ...this.#tag('bytes', base64(value)), class: 'Buffer' };
      if (value instanceof Uint8Array) return this.#tag('bytes', base64(value));
      if (ArrayBuffer.isView(value)) return this.#tag(value.constructor.name, base64(value));
      if (value instanceof ArrayBuffer) return this.#tag('ArrayBuffer', base64(new Uint8Array(value)));
      if (value instanceof Error) {
        const { name, message, stack, cause, errors } = value as AggregateError;
        const hidden = { name, message, stack, ...(cause !== undefined && { cause }), ...(errors && { errors }) };
        return this.#tag('Error', this.#fields({ ...(value as object), ...hidden }));
      }
      if ([Number, String, Boolean, BigInt].some((box) => value instanceof box)) return this.encode(value.valueOf());
    }
    const fields = this.#fields(value as Fields);
    return Object.hasOwn(value, TAG) ? this.#tag('object', fields) : fields;
  }

  #items(items: unknown[]): unknown[] {
    // An array of holes is cheap to send here, however long it is.
    if (items.length * 2 > this.#charsLeft) throw new TooMuchText();
    let copy = items;
    for (let index = 0; index < items.length; index++) {
      const encoded = this.encode(items[index]);
      if (encoded === items[index]) continue;
      if (copy === items) copy = Array.from(items);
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
