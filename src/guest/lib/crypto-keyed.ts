/** The part of `crypto` that a script which only hashes need not load. */
import { rsaCipher, Sign, Verify } from './crypto/signatures.js';

export { createECDH, diffieHellman } from './crypto/agreement.js';
export { createCipheriv, createDecipheriv } from './crypto/ciphers.js';
export { hkdfSync, pbkdf2Sync, scryptSync } from './crypto/derive.js';
export {
  createPrivateKey,
  createPublicKey,
  createSecretKey,
  generateKeyPairSync,
  generateKeySync,
  KeyObject,
  secretOf,
} from './crypto/keys.js';
export { sign, verify } from './crypto/signatures.js';

export const createSign = (algorithm: unknown): Sign => new Sign(algorithm);
export const createVerify = (algorithm: unknown): Verify => new Verify(algorithm);
export const publicEncrypt = rsaCipher('publicEncrypt');
export const publicDecrypt = rsaCipher('publicDecrypt');
export const privateEncrypt = rsaCipher('privateEncrypt');
export const privateDecrypt = rsaCipher('privateDecrypt');
