/** Key agreement. The guest holds the private key, and sends it with each call. */
import type { Piece } from '../../../protocol/crypto-calls.js';
import type { Bytes } from '../buffer/bytes.js';
import { coded, string } from '../shared/errors.js';
import { keyInput } from './keys.js';
import { asBuffer, ask, toPiece } from './pieces.js';

type Encoding = string | null | undefined;
type Answer = [privateKey: Uint8Array, publicKey: Uint8Array, secret: Uint8Array];

function encoded(bytes: Uint8Array, encoding: Encoding): string | Bytes {
  const buffer = asBuffer(bytes);
  return encoding && encoding !== 'buffer' ? buffer.toString(encoding) : buffer;
}

class ECDH {
  readonly #curve: string;
  #privateKey: Piece | undefined;

  constructor(curve: unknown) {
    this.#curve = string(curve, 'curve');
    if (!ask<string[]>('getCurves').includes(this.#curve)) {
      throw coded(new TypeError('Invalid EC curve name'), 'ERR_CRYPTO_INVALID_CURVE');
    }
  }

  #ask(format?: string, other?: Piece): Answer {
    if (!this.#privateKey)
      throw coded(new Error('Call generateKeys or setPrivateKey first'), 'ERR_CRYPTO_INVALID_KEYPAIR');
    return ask('ecdh', this.#curve, this.#privateKey, format, other);
  }

  generateKeys(encoding?: Encoding, format?: string): string | Bytes {
    const [privateKey, publicKey] = ask<Answer>('ecdh', this.#curve, null, format);
    this.#privateKey = privateKey;
    return encoded(publicKey, encoding);
  }

  setPrivateKey(key: unknown, encoding?: Encoding): this {
    [this.#privateKey] = ask<Answer>('ecdh', this.#curve, toPiece(key, 'key', encoding));
    return this;
  }

  getPrivateKey(encoding?: Encoding): string | Bytes {
    return encoded(this.#ask()[0], encoding);
  }

  getPublicKey(encoding?: Encoding, format?: string): string | Bytes {
    return encoded(this.#ask(format)[1], encoding);
  }

  computeSecret(other: unknown, inputEncoding?: Encoding, encoding?: Encoding): string | Bytes {
    return encoded(this.#ask(undefined, toPiece(other, 'key', inputEncoding))[2], encoding);
  }
}

export const createECDH = (curve: unknown): ECDH => new ECDH(curve);

export const diffieHellman = ({ privateKey, publicKey }: Record<string, unknown>): Bytes =>
  asBuffer(ask('diffieHellman', keyInput(privateKey, 'private'), keyInput(publicKey, 'public')));
