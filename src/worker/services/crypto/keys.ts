/** Asymmetric keys and what is done with them. A guest holds only the text of a key, and sends it with each call. */
import * as crypto from 'node:crypto';
import { promisify } from 'node:util';
import type { KeyInput, KeyKind, Piece, Sink } from '../../../protocol/crypto-calls.js';
import type { Run } from '../../run.js';
import { overLimit } from '../arguments.js';
import { handlesOf } from '../handles.js';
import { onThreadPool } from '../thread-pool.js';
import { bytesOf, name } from './pieces.js';
import { MAX_JWK_BYTES, screenDer, screenNewRsaKey, screenPem, unsupportedKey } from './screen.js';
import { messageOf } from './sinks.js';

/** Room for a chain of certificates. */
const MAX_TEXT_BYTES = 32 * 1024;
const KEPT_KEYS = 8;
const TYPES = ['rsa', 'rsa-pss', 'ec', 'ed25519', 'ed448', 'x25519', 'x448'];
/** Node can encrypt with RSA only on the worker's own thread. */
const MAX_CIPHER_BITS = 4096;

function screened(bytes: Buffer, format: string, type: string | undefined): unknown {
  if (format === 'jwk') return JSON.parse(bytes.toString());
  if (format !== 'der') return screenPem(bytes.toString('latin1'));
  if (type !== 'spki') screenDer(bytes);
  return bytes;
}

function load(run: Run, kind: KeyKind, input: KeyInput): crypto.KeyObject {
  const format = name(input.format ?? 'pem');
  const type = input.type === undefined ? undefined : name(input.type);
  const bytes = bytesOf(input.key, 'A key', format === 'jwk' ? MAX_JWK_BYTES : MAX_TEXT_BYTES);
  const passphrase = input.passphrase && bytesOf(input.passphrase, 'A passphrase', 1024);
  const { keys } = handlesOf(run);
  const id = JSON.stringify([kind === 'private', format, type, passphrase?.toString('hex'), bytes.toString('latin1')]);
  let key = keys.get(id);
  if (!key) {
    const create = kind === 'private' ? crypto.createPrivateKey : crypto.createPublicKey;
    key = create({ key: screened(bytes, format, type), format, type, passphrase } as never);
    if (!TYPES.includes(`${key.asymmetricKeyType}`)) throw unsupportedKey();
    if (keys.size === KEPT_KEYS) keys.clear();
    keys.set(id, key);
  }
  return key;
}

function withOptions(
  key: crypto.KeyObject,
  { padding, saltLength, dsaEncoding, oaepHash, oaepLabel }: KeyInput,
): never {
  return {
    key,
    padding,
    saltLength,
    dsaEncoding,
    oaepHash,
    oaepLabel: oaepLabel && bytesOf(oaepLabel, 'A label'),
  } as never;
}

export function describeKey(run: Run, kind: KeyKind, input: KeyInput): [type: unknown, details: unknown] {
  const { asymmetricKeyType, asymmetricKeyDetails } = load(run, kind, input);
  return [asymmetricKeyType, asymmetricKeyDetails];
}

export function exportKey(
  run: Run,
  kind: KeyKind,
  input: KeyInput,
  options: Omit<KeyInput, 'key'> & { cipher?: string },
): unknown {
  const { format, type, cipher, passphrase } = options;
  return load(run, kind, input).export({
    format,
    type,
    cipher,
    passphrase: passphrase && bytesOf(passphrase, 'A passphrase'),
  } as never);
}

export function sign(
  run: Run,
  sink: Sink,
  pieces: Piece[],
  algorithm: string | null,
  input: KeyInput,
): Promise<Buffer> {
  const message = messageOf(run, sink, pieces);
  const key = withOptions(load(run, 'private', input), input);
  return promisify(crypto.sign)(algorithm && name(algorithm), message, key);
}

export function verify(
  run: Run,
  sink: Sink,
  pieces: Piece[],
  algorithm: string | null,
  input: KeyInput,
  signature: Piece,
): Promise<boolean> {
  const message = messageOf(run, sink, pieces);
  const key = withOptions(load(run, 'public', input), input);
  return promisify(crypto.verify)(algorithm && name(algorithm), message, key, bytesOf(signature, 'A signature'));
}

const RSA_CIPHERS = new Map<string, [KeyKind, (key: never, data: Buffer) => Buffer]>([
  ['publicEncrypt', ['public', crypto.publicEncrypt]],
  ['publicDecrypt', ['public', crypto.publicDecrypt]],
  ['privateEncrypt', ['private', crypto.privateEncrypt]],
  ['privateDecrypt', ['private', crypto.privateDecrypt]],
]);

export function rsaCipher(run: Run, operation: string, input: KeyInput, data: Piece): Buffer {
  const [kind, cipher] = RSA_CIPHERS.get(operation) ?? [];
  if (!kind || !cipher) throw new TypeError('No such operation');
  const key = load(run, kind, input);
  if (key.asymmetricKeyType === 'rsa') {
    // The primes and exponents set the cost, and a made-up key can have any beside a short modulus.
    const { n, e, d, kty: _kty, ...halves } = key.export({ format: 'jwk' });
    const longest = (parts: unknown[]): number =>
      Math.max(0, ...parts.map((part) => Buffer.byteLength(`${part ?? ''}`, 'base64')));
    if (Math.max(longest([n, e, d]), 2 * longest(Object.values(halves))) * 8 > MAX_CIPHER_BITS) {
      throw overLimit(`The key of ${operation}`, `${MAX_CIPHER_BITS} bits`);
    }
  }
  return cipher(withOptions(key, input), bytesOf(data, 'The data'));
}

/** Gives the private key's PEM, from which the guest has the rest. */
export async function generateKey(
  run: Run,
  type: string,
  { modulusLength, publicExponent, namedCurve }: Record<string, unknown>,
): Promise<unknown> {
  if (!TYPES.includes(type)) throw unsupportedKey();
  screenNewRsaKey(modulusLength, publicExponent);
  const options = { modulusLength, publicExponent, namedCurve } as crypto.RSAKeyPairKeyObjectOptions;
  const pair = await onThreadPool(run, () => promisify(crypto.generateKeyPair)(type as 'rsa', options));
  return pair?.privateKey.export({ format: 'pem', type: 'pkcs8' });
}

export const diffieHellman = (run: Run, own: KeyInput, other: KeyInput): Buffer =>
  crypto.diffieHellman({ privateKey: load(run, 'private', own), publicKey: load(run, 'public', other) });

/** Gives the private key, which is new if none is given, its public key, and the secret that it shares with `other`. */
export function ecdh(_run: Run, curve: unknown, own: Piece | null, format: never, other: Piece | null): unknown[] {
  const pair = crypto.createECDH(name(curve));
  if (own) pair.setPrivateKey(bytesOf(own, 'A key', 1024));
  else pair.generateKeys();
  return [
    pair.getPrivateKey(),
    pair.getPublicKey(null, format),
    other && pair.computeSecret(bytesOf(other, 'A key', 1024)),
  ];
}
