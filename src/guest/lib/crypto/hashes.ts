import type { Sink } from '../../../protocol/crypto-calls.js';
import type { Bytes } from '../buffer/bytes.js';
import { string } from '../shared/errors.js';
import { Feed } from './feed.js';
import { type Done, LazyTransform } from './lazy-transform.js';
import { ask, asOutput, copyOf, isCommonHash, keyed, outputEncoding, toPiece } from './pieces.js';

type HashOptions = { outputLength?: number } | null | undefined;

/** A hash, or an HMAC. */
class Hash extends LazyTransform {
  readonly #feed: Feed;
  readonly #isHmac: boolean;
  /** As in Node, `digest` still answers once the stream has ended. */
  #streamed: Bytes | undefined;

  constructor(sink: Exclude<Sink, ['message']>) {
    super();
    this.#feed = new Feed(sink);
    this.#isHmac = typeof sink !== 'number' && sink[0] === 'hmac';
    if (typeof sink !== 'number' && !isCommonHash(sink[1])) this.#feed.flush();
  }

  update(data: unknown, encoding?: unknown): this {
    this.#feed.add(data, encoding);
    return this;
  }

  digest(encoding?: unknown): string | Bytes {
    const name = outputEncoding(encoding);
    if (this.#streamed) return name === 'buffer' ? this.#streamed : this.#streamed.toString(name);
    // The second time, a hash throws and an HMAC gives nothing.
    if (this.#isHmac && this.#feed.isFinished) return asOutput(name === 'buffer' ? new Uint8Array(0) : '');
    return asOutput(this.#feed.finish('digest', name));
  }

  _transform(chunk: Uint8Array, _encoding: string, done: Done): void {
    this.update(chunk);
    done();
  }

  _flush(done: Done): void {
    this.#streamed = this.digest() as Bytes;
    done(null, this.#streamed);
  }

  copy(options?: HashOptions): Hash {
    return new Hash(ask<number>('copyHash', this.#feed.flush(), options?.outputLength ?? null));
  }
}

export const createHash = (algorithm: unknown, options?: HashOptions): Hash =>
  new Hash(['hash', string(algorithm, 'algorithm'), options?.outputLength ?? null]);

export function createHmac(algorithm: unknown, key: unknown, options?: { encoding?: string } | null): Hash {
  const mayBeKeyObject = typeof key === 'object' && !ArrayBuffer.isView(key);
  const secret = (mayBeKeyObject ? keyed().secretOf : toPiece)(key, 'key', options?.encoding);
  return new Hash(['hmac', string(algorithm, 'hmac'), copyOf(secret)]);
}

export const hash = (algorithm: unknown, data: unknown, encoding: unknown = 'hex'): string | Bytes =>
  createHash(algorithm).update(data).digest(encoding);
