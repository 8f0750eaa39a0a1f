/** What the guest's `crypto` sends to the worker's. */

/** Bytes, or a text and its encoding. A text crosses as it is, so hashing one needs no Buffer in the guest. */
export type Piece = Uint8Array | [text: string, encoding: string | null];

/** Something that takes data piece by piece: the number of one that is open, or how to start one. */
export type Sink =
  | number
  | [kind: 'hash', algorithm: string, outputLength: number | null]
  | [kind: 'hmac', algorithm: string, key: Piece]
  /** The data itself, to sign or verify. */
  | [kind: 'message'];

/** An asymmetric key as its user gave it, with the options that may stand beside it. */
export interface KeyInput {
  /** For the format `jwk`, the text is JSON. */
  key: Piece;
  format?: string;
  type?: string;
  passphrase?: Piece;
  padding?: number;
  saltLength?: number;
  dsaEncoding?: string;
  oaepHash?: string;
  oaepLabel?: Piece;
}

export type KeyKind = 'private' | 'public';

/** An algorithm of Web Crypto with its parameters, as plain data. */
export interface WebAlgorithm extends Record<string, unknown> {
  name: string;
}

/** A `CryptoKey`. The guest holds it, and the worker imports it again for each use. */
export interface WebKey {
  type: KeyKind | 'secret';
  algorithm: WebAlgorithm;
  usages: string[];
  format: string;
  /** For the format `jwk`, JSON. */
  data: Uint8Array | string;
}

const RSA = 'RSASSA-PKCS1-v1_5 RSA-PSS';
const SIGNATURES = `${RSA} ECDSA Ed25519 Ed448 HMAC`;
const CIPHERS = 'RSA-OAEP AES-CTR AES-CBC AES-GCM';
const AGREEMENTS = 'ECDH X25519 X448';

/** The algorithms of each operation. A newer Node has more, such as Argon2, whose cost nothing here would bound. */
const WEB_ALGORITHMS = {
  digest: 'SHA-1 SHA-256 SHA-384 SHA-512',
  sign: SIGNATURES,
  encrypt: CIPHERS,
  wrap: `${CIPHERS} AES-KW`,
  derive: `${AGREEMENTS} HKDF PBKDF2`,
  derived: 'AES-CTR AES-CBC AES-GCM AES-KW HMAC HKDF PBKDF2',
  generate: `${SIGNATURES} ${CIPHERS} AES-KW ${AGREEMENTS}`,
  import: `${SIGNATURES} ${CIPHERS} AES-KW ${AGREEMENTS} HKDF PBKDF2`,
};

export type WebOperation = keyof typeof WEB_ALGORITHMS;

/** The standard's spelling of a name that may be in any letter case, if the operation has that algorithm. */
export const webAlgorithmName = (operation: WebOperation, name: unknown): string | undefined =>
  WEB_ALGORITHMS[operation].split(' ').find((known) => known.toLowerCase() === `${name}`.toLowerCase());
