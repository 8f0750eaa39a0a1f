/** `TextEncoder` and `TextDecoder`. */
import { utf8fromStringLoose, utf8toString, utf8toStringLoose } from 'untyped/@exodus/bytes/utf8.js';
import { bytesOf } from './shared/bytes.js';
import { coded, invalidType } from './shared/errors.js';
import { INSPECT, type Inspect } from './shared/platform.js';
import type * as Legacy from './text-legacy.js';

/** Its tables take time to load, and plain UTF-8 needs none of them. */
const legacy = (): typeof Legacy => libraryHost.library('text-legacy');

export class TextEncoder {
  get encoding(): string {
    return 'utf-8';
  }

  encode(text: unknown = ''): Uint8Array {
    return utf8fromStringLoose(`${text}`);
  }

  encodeInto(text: string, target: Uint8Array): { read: number; written: number } {
    if (typeof text !== 'string') throw invalidType('src', 'of type string', text);
    if (!(target instanceof Uint8Array)) throw invalidType('dest', 'an instance of Uint8Array', target);
    return new (legacy().TextEncoder)().encodeInto(text, target);
  }

  get [Symbol.toStringTag](): string {
    return 'TextEncoder';
  }
}

export class TextDecoder {
  readonly #encoding: string;
  readonly #options: { fatal: boolean; ignoreBOM: boolean };
  /** For other encodings, and for streams. */
  #decoder: InstanceType<typeof Legacy.TextDecoder> | undefined;

  constructor(label: unknown = 'utf-8', options?: { fatal?: unknown; ignoreBOM?: unknown } | null) {
    const encoding = /^utf-?8$/i.test(`${label}`) ? 'utf-8' : legacy().normalizeEncoding(`${label}`);
    if (!encoding || encoding === 'replacement') {
      throw coded(new RangeError(`The "${label}" encoding is not supported`), 'ERR_ENCODING_NOT_SUPPORTED');
    }
    this.#encoding = encoding;
    this.#options = { fatal: !!options?.fatal, ignoreBOM: !!options?.ignoreBOM };
  }

  get encoding(): string {
    return this.#encoding;
  }

  get fatal(): boolean {
    return this.#options.fatal;
  }

  get ignoreBOM(): boolean {
    return this.#options.ignoreBOM;
  }

  decode(input: unknown = new Uint8Array(0), options?: { stream?: unknown } | null): string {
    const bytes = bytesOf(input);
    if (!bytes) throw invalidType('input', 'an instance of SharedArrayBuffer, ArrayBuffer or ArrayBufferView', input);
    const stream = !!options?.stream;
    if (stream || this.#encoding !== 'utf-8')
      this.#decoder ??= new (legacy().TextDecoder)(this.#encoding, this.#options);
    try {
      if (this.#decoder) return this.#decoder.decode(bytes, { stream });
      const text = this.fatal ? utf8toString(bytes) : utf8toStringLoose(bytes);
      return text[0] === '\ufeff' && !this.ignoreBOM ? text.slice(1) : text;
    } catch (thrown) {
      if (!(thrown instanceof TypeError)) throw thrown;
      const message = `The encoded data was not valid for encoding ${this.#encoding}`;
      throw coded(new TypeError(message), 'ERR_ENCODING_INVALID_ENCODED_DATA');
    }
  }

  get [Symbol.toStringTag](): string {
    return 'TextDecoder';
  }

  [INSPECT](_depth: number, options: object, inspect: Inspect): string {
    return inspect({ encoding: this.#encoding, ...this.#options }, options);
  }
}
