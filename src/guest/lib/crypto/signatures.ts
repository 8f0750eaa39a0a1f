/** What is done with an asymmetric key. */
import type { Bytes } from '../buffer/bytes.js';
import { coded, string } from '../shared/errors.js';
import { Feed } from './feed.js';
import { keyInput } from './keys.js';
import { asBuffer, ask, isCommonHash, toPiece } from './pieces.js';

const message = (): Feed => new Feed(['message']);

const signFeed = (feed: Feed, algorithm: unknown, key: unknown): Bytes =>
  asBuffer(feed.finish('sign', algorithm ?? null, keyInput(key, 'private')));

const verifyFeed = (feed: Feed, algorithm: unknown, key: unknown, signature: unknown, encoding?: unknown): boolean =>
  feed.finish('verify', algorithm ?? null, keyInput(key, 'public'), toPiece(signature, 'signature', encoding));

export const sign = (algorithm: unknown, data: unknown, key: unknown): Bytes =>
  signFeed(message().add(data, null), algorithm, key);

export const verify = (algorithm: unknown, data: unknown, key: unknown, signature: unknown): boolean =>
  verifyFeed(message().add(data, null), algorithm, key, signature);

class Signing {
  readonly #algorithm: string;
  readonly #feed = message();

  constructor(given: unknown) {
    const algorithm = string(given, 'algorithm');
    const isIt = (name: string): boolean => name.toLowerCase() === algorithm.toLowerCase();
    if (!isCommonHash(algorithm) && !/^sha-\d+$/i.test(algorithm) && !ask<string[]>('getHashes').some(isIt)) {
      throw coded(new TypeError('Invalid digest'), 'ERR_CRYPTO_INVALID_DIGEST');
    }
    this.#algorithm = algorithm;
  }

  update(data: unknown, encoding?: unknown): this {
    this.#feed.add(data, encoding);
    return this;
  }

  /** Node's is a stream, and its manual feeds it this way. */
  write(data: unknown, encoding?: unknown): boolean {
    this.update(data, encoding);
    return true;
  }

  end(data?: unknown, encoding?: unknown): this {
    return data === undefined ? this : this.update(data, encoding);
  }

  protected finish<Result>(use: (feed: Feed, algorithm: string) => Result): Result {
    return use(this.#feed, this.#algorithm);
  }
}

export class Sign extends Signing {
  sign(key: unknown, encoding?: string): string | Bytes {
    const signature = this.finish((feed, algorithm) => signFeed(feed, algorithm, key));
    return encoding && encoding !== 'buffer' ? signature.toString(encoding) : signature;
  }
}

export class Verify extends Signing {
  verify(key: unknown, signature: unknown, encoding?: unknown): boolean {
    return this.finish((feed, algorithm) => verifyFeed(feed, algorithm, key, signature, encoding));
  }
}

export const rsaCipher =
  (operation: string) =>
  (key: unknown, data: unknown): Bytes =>
    asBuffer(
      ask(
        'rsaCipher',
        operation,
        keyInput(key, operation.startsWith('public') ? 'public' : 'private'),
        toPiece(data, 'buffer'),
      ),
    );
