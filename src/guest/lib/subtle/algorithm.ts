/** Reads the algorithm that a method of `crypto.subtle` is given into plain data, which the worker checks in full. */
import { type WebAlgorithm, type WebOperation, webAlgorithmName } from '../../../protocol/crypto-calls.js';
import { bytesOf, joinBytes } from '../shared/bytes.js';
import { invalidType } from '../shared/errors.js';
import { platform } from '../shared/platform.js';
import { webKeyOf } from './crypto-key.js';

const BYTES = ['iv', 'counter', 'additionalData', 'label', 'salt', 'info', 'context', 'publicExponent'];
const SCALARS = ['length', 'tagLength', 'saltLength', 'iterations', 'modulusLength', 'namedCurve'];
const HASHED = /^(RSA|HMAC|HKDF|PBKDF2|ECDSA)/;

export const failure = (name: string, message: string): Error => new platform.DOMException(message, name);

export function bufferSource(value: unknown, name: string): Uint8Array {
  const bytes = bytesOf(value);
  if (!bytes) throw invalidType(name, 'an instance of ArrayBuffer, Buffer, TypedArray, or DataView', value);
  return bytes;
}

export function readAlgorithm(operation: WebOperation, given: unknown): WebAlgorithm {
  const members = (Object(given) === given ? given : { name: `${given}` }) as Record<string, unknown>;
  const spelt = members.name;
  if (spelt === undefined) throw new TypeError('The algorithm has no "name"');
  const name = webAlgorithmName(operation, spelt);
  // miniApps scripts have only digests and HMAC.
  if (!name || (libraryHost.miniapps && !/^(SHA|HMAC)/.test(name)))
    throw failure('NotSupportedError', 'Unrecognized algorithm name');
  const algorithm: WebAlgorithm = { name };
  if (operation === 'digest') return algorithm;
  for (const key of [...BYTES, ...SCALARS]) {
    const value = members[key];
    const bytes = bytesOf(value);
    if (value !== undefined) algorithm[key] = bytes ? joinBytes([bytes]) : Object(value) === value ? `${value}` : value;
  }
  // Only the keys of RSA and HMAC have a hash, and only the signatures of ECDSA.
  const hasHash = HASHED.test(name) && (operation === 'sign') === (name === 'ECDSA');
  if (hasHash && members.hash !== undefined) algorithm.hash = readAlgorithm('digest', members.hash);
  if (operation === 'derive' && !HASHED.test(name)) algorithm.public = webKeyOf(members.public, 'algorithm.public');
  return algorithm;
}

/** In bits. Null where the derived key takes all that the derivation gives. */
export function keyLengthOf({ name, length, hash }: WebAlgorithm): number | null {
  if (name.startsWith('AES')) {
    if (length === undefined) throw new TypeError('The derived key\'s algorithm has no "length"');
    if (![128, 192, 256].includes(Number(length))) throw failure('OperationError', 'Invalid key length');
  } else if (name !== 'HMAC') return null;
  if (length === undefined) return /384|512/.test(`${(hash as WebAlgorithm | undefined)?.name}`) ? 1024 : 512;
  return Number(length);
}
