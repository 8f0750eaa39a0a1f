/**
 * The guest's `crypto`, on Node's. Each export is a service (see services/service.ts): it is quick for any arguments,
 * or it runs on another thread and its cost is bounded before it begins.
 */
import * as crypto from 'node:crypto';
import { size } from '../services/crypto/pieces.js';

export * from '../services/crypto/ciphers.js';
export * from '../services/crypto/derive.js';
export * from '../services/crypto/keys.js';
export { absorb, copyHash, digest } from '../services/crypto/sinks.js';

export const random = (_run: unknown, length: unknown): Buffer => crypto.randomBytes(size(length, 'One call'));

export const constants = (): object => ({ ...crypto.constants });
export const getHashes = (): string[] => crypto.getHashes();
export const getCiphers = (): string[] => crypto.getCiphers();
export const getCurves = (): string[] => crypto.getCurves();
