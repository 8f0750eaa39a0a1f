import type { Sink } from '../../../protocol/crypto-calls.js';
import type { Bytes } from '../buffer/bytes.js';
import { Feed } from './feed.js';
import { ask, asOutput, copyOf, isCommonHash, keyed, outputEncoding, string, toPiece } from './pieces.js';

type HashOptions = { outputLength?: number } | null | undefined;

function feedFor(sink: Sink & { 1: string }): Feed {
  const feed = new Feed(sink);
  if (!isCommonHash(sink[1])) feed.flush();
  return feed;
}

export class Hash {
  readonly #feed: Feed;

  constructor(feed: Feed) {
    this.#feed = feed;
  }

  update(data: unknown, encoding?: unknown): this {
    this.#feed.add(data, encoding);
    return this;
  }

  digest(encoding?: unknown): string | Bytes {
    return asOutput(this.#feed.finish('digest', outputEncoding(encoding)));
  }

  copy(options?: HashOptions): Hash {
    return new Hash(new Feed(ask<number>('copyHash', this.#feed.flush(), options?.outputLength ?? null)));
  }
}

export class Hmac {
  readonly #feed: Feed;

  constructor(feed: Feed) {
    this.#feed = feed;
  }

  update(data: unknown, encoding?: unknown): this {
    this.#feed.add(data, encoding);
    return this;
  }

  /** Unlike a hash, it gives nothing the second time. */
  digest(encoding?: unknown): string | Bytes {
    const name = outputEncoding(encoding);
    if (this.#feed.isFinished) return asOutput(name === 'buffer' ? new Uint8Array(0) : '');
    return asOutput(this.#feed.finish('digest', name));
  }
}

export const createHash = (algorithm: unknown, options?: HashOptions): Hash =>
  new Hash(feedFor(['hash', string(algorithm, 'algorithm'), options?.outputLength ?? null]));

export function createHmac(algorithm: unknown, key: unknown, options?: { encoding?: string } | null): Hmac {
  const mayBeKeyObject = typeof key === 'object' && !ArrayBuffer.isView(key);
  const secret = (mayBeKeyObject ? keyed().secretOf : toPiece)(key, 'key', options?.encoding);
  return new Hmac(feedFor(['hmac', string(algorithm, 'hmac'), copyOf(secret)]));
}

export const hash = (algorithm: unknown, data: unknown, encoding: unknown = 'hex'): string | Bytes =>
  createHash(algorithm).update(data).digest(encoding);
