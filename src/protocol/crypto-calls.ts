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
