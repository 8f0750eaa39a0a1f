import type { Bytes } from '../buffer/bytes.js';
import { integer, string } from '../shared/errors.js';
import { secretOf } from './keys.js';
import { asBuffer, ask, toPiece } from './pieces.js';

const MAX_COUNT = 2 ** 31 - 1;

export function pbkdf2Sync(
  password: unknown,
  salt: unknown,
  iterations: unknown,
  length: unknown,
  digest: unknown,
): Bytes {
  const counts = [integer(iterations, 'iterations', 1, MAX_COUNT), integer(length, 'keylen', 0, MAX_COUNT)];
  return asBuffer(
    ask('pbkdf2', toPiece(password, 'password'), toPiece(salt, 'salt'), ...counts, string(digest, 'digest')),
  );
}

export function scryptSync(
  password: unknown,
  salt: unknown,
  length: unknown,
  options: Record<string, unknown> = {},
): Bytes {
  const { cost, blockSize, parallelization, N = cost, r = blockSize, p = parallelization, maxmem } = options;
  return asBuffer(ask('scrypt', toPiece(password, 'password'), toPiece(salt, 'salt'), length, { N, r, p, maxmem }));
}

export const hkdfSync = (digest: unknown, key: unknown, salt: unknown, info: unknown, length: unknown): ArrayBuffer =>
  ask('hkdf', string(digest, 'digest'), secretOf(key, 'ikm'), toPiece(salt, 'salt'), toPiece(info, 'info'), length);
