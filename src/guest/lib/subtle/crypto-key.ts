import type { WebKey } from '../../../protocol/crypto-calls.js';
import { illegalConstructor, invalidType } from '../shared/errors.js';
import { nameInterface } from '../shared/interface.js';

/** Only this library can make a key. */
const OURS = Symbol();

/** The key as the worker takes it. Throws if the argument is no key. */
export let webKeyOf: (key: unknown, name: string) => WebKey;

export class CryptoKey {
  readonly #key: WebKey;
  readonly #isExtractable: boolean;
  /** Copies, so that a snippet which changes them does not change what the key can do. */
  readonly #algorithm: object;
  readonly #usages: string[];

  static {
    webKeyOf = (key, name) => {
      if (!(#key in Object(key))) throw invalidType(name, 'an instance of CryptoKey', key);
      return (key as CryptoKey).#key;
    };
    nameInterface(CryptoKey, 'CryptoKey', ['type', 'extractable', 'algorithm', 'usages']);
  }

  constructor(proof: symbol, key: WebKey, isExtractable: boolean) {
    if (proof !== OURS) throw illegalConstructor();
    this.#key = key;
    this.#isExtractable = isExtractable;
    this.#algorithm = { ...key.algorithm };
    this.#usages = [...key.usages];
  }

  get type(): string {
    return this.#key.type;
  }

  get extractable(): boolean {
    return this.#isExtractable;
  }

  get algorithm(): object {
    return this.#algorithm;
  }

  get usages(): string[] {
    return this.#usages;
  }
}

export const makeKey = (key: WebKey, isExtractable: unknown): CryptoKey => new CryptoKey(OURS, key, !!isExtractable);
