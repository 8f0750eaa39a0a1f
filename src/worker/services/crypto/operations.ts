/**
 * The guest's `crypto`, on Node's. Each export is a service (see ../service.ts): it is quick for any arguments,
 * or it runs on another thread and its cost is bounded before it begins.
 */
import * as crypto from 'node:crypto';
import { size } from './pieces.js';

export * from './ciphers.js';
export { hkdf, pbkdf2, scrypt } from './derive.js';
export { describeKey, diffieHellman, ecdh, exportKey, generateKey, rsaCipher, sign, verify } from './keys.js';
export { absorb, copyHash, digest } from './sinks.js';
export * from './subtle.js';

export const random = (_run: unknown, length: unknown): Buffer => crypto.randomBytes(size(length, 'One call'));

export const constants = (): object => ({ ...crypto.constants });
export const getHashes = (): string[] => crypto.getHashes();
export const getCiphers = (): string[] => crypto.getCiphers();
export const getCurves = (): string[] => crypto.getCurves();
