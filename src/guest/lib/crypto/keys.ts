/** `KeyObject`. It holds a key as it was given, and the worker reads that for each use. */
import type { KeyInput, KeyKind, Piece } from '../../../protocol/crypto-calls.js';
import { DATA_SLICE } from '../../../protocol/library-limits.js';
import { coded, integer } from '../shared/errors.js';
import { platform } from '../shared/platform.js';
import { ask, asOutput, copyOf, toPiece } from './pieces.js';

type Fields = Record<string, unknown>;

let materialOf: (key: KeyObject) => KeyInput;

const bufferOf = (piece: Piece) =>
  piece instanceof Uint8Array ? platform.Buffer.from(piece) : platform.Buffer.from(...piece);
const optional = (value: unknown, name: string): Piece | undefined =>
  value === undefined || value === null ? undefined : toPiece(value, name);

const wrongType = (actual: string, expected: string): Error =>
  coded(
    new TypeError(`Invalid key object type ${actual}, expected ${expected}.`),
    'ERR_CRYPTO_INVALID_KEY_OBJECT_TYPE',
  );

export class KeyObject {
  readonly #type: KeyKind | 'secret';
  readonly #input: KeyInput;
  readonly #facts: [type?: string, details?: object];

  static {
    materialOf = (key) => key.#input;
  }

  constructor(type: KeyKind | 'secret', input: KeyInput) {
    this.#type = type;
    this.#input = { ...input, key: copyOf(input.key) };
    this.#facts = type === 'secret' ? [] : ask('describeKey', type, input);
  }

  get type(): string {
    return this.#type;
  }

  get asymmetricKeyType(): string | undefined {
    return this.#facts[0];
  }

  get asymmetricKeyDetails(): object | undefined {
    return this.#facts[1];
  }

  get symmetricKeySize(): number | undefined {
    return this.#type === 'secret' ? bufferOf(this.#input.key).length : undefined;
  }

  export({ format, type, cipher, passphrase }: Fields = {}): unknown {
    if (this.#type === 'secret') {
      const bytes = bufferOf(this.#input.key);
      return format === 'jwk' ? { kty: 'oct', k: bytes.toString('base64url') } : bytes;
    }
    const options = { format, type, cipher, passphrase: optional(passphrase, 'passphrase') };
    const exported = ask<string | Uint8Array>('exportKey', this.#type, this.#input, options);
    return format === 'jwk' ? exported : asOutput(exported);
  }

  equals(other: KeyObject): boolean {
    const options = {
      format: this.#type === 'secret' ? 'buffer' : 'der',
      type: this.#type === 'public' ? 'spki' : 'pkcs8',
    };
    return this.#type === other.#type && platform.Buffer.compare(this.export(options), other.export(options)) === 0;
  }

  get [Symbol.toStringTag](): string {
    return 'KeyObject';
  }
}

export function secretOf(key: unknown, name: string, encoding?: unknown): Piece {
  if (!(key instanceof KeyObject)) return toPiece(key, name, encoding);
  if (key.type !== 'secret') throw wrongType(key.type, 'secret');
  return materialOf(key).key;
}

/** From a PEM, a KeyObject, or an object that has either as its `key`. */
export function keyInput(given: unknown, kind: KeyKind): KeyInput {
  const fields = (Object(given) === given && 'key' in (given as object) ? given : { key: given }) as Fields;
  const { key, format, type, encoding, padding, saltLength, dsaEncoding, oaepHash } = fields;
  const options = { padding, saltLength, dsaEncoding, oaepHash, oaepLabel: optional(fields.oaepLabel, 'oaepLabel') };
  if (key instanceof KeyObject) {
    if (key.type !== 'private' && key.type !== kind)
      throw wrongType(key.type, kind === 'private' ? kind : 'private or public');
    return { ...materialOf(key), ...options } as KeyInput;
  }
  const piece = toPiece(format === 'jwk' ? JSON.stringify(key) : key, 'key', encoding);
  return { key: piece, format, type, passphrase: optional(fields.passphrase, 'passphrase'), ...options } as KeyInput;
}

function createKey(kind: KeyKind, given: unknown): KeyObject {
  // A JWT library tries every secret as a key first. Without its header it is no PEM, and the worker need not be asked.
  if (typeof given === 'string' && !given.includes('-----BEGIN')) {
    throw coded(new Error('error:1E08010C:DECODER routines::unsupported'), 'ERR_OSSL_UNSUPPORTED');
  }
  return new KeyObject(kind, keyInput(given, kind));
}

export const createPrivateKey = (key: unknown): KeyObject => createKey('private', key);
export const createPublicKey = (key: unknown): KeyObject => createKey('public', key);
export const createSecretKey = (key: unknown, encoding?: unknown): KeyObject =>
  new KeyObject('secret', { key: toPiece(key, 'key', encoding) });

export function generateKeySync(type: unknown, { length }: Fields = {}): KeyObject {
  const bits = integer(length, 'options.length', 8, 8 * DATA_SLICE);
  if (type !== 'hmac' && !(type === 'aes' && [128, 192, 256].includes(bits))) {
    throw coded(new TypeError("A secret key is 'hmac', or 'aes' of 128, 192 or 256 bits"), 'ERR_INVALID_ARG_VALUE');
  }
  return createSecretKey(ask('random', bits >> 3));
}

export function generateKeyPairSync(type: unknown, options: Fields = {}): { publicKey: unknown; privateKey: unknown } {
  const { modulusLength, publicExponent, namedCurve } = options;
  const pem = ask('generateKey', type, { modulusLength, publicExponent, namedCurve });
  const encoded = (key: KeyObject, encoding: unknown): unknown => (encoding ? key.export(encoding as Fields) : key);
  return {
    publicKey: encoded(createPublicKey(pem), options.publicKeyEncoding),
    privateKey: encoded(createPrivateKey(pem), options.privateKeyEncoding),
  };
}
