/**
 * Key derivation, whose cost the guest chooses. Once OpenSSL has begun nothing can stop it, so the cost is estimated
 * first, from a timing on this machine, and work that would outlast its run's time is never begun.
 */
import * as crypto from 'node:crypto';
import { promisify } from 'node:util';
import type { Piece } from '../../../protocol/crypto-calls.js';
import type { Run } from '../../run.js';
import { outOfMemory, overLimit } from '../arguments.js';
import { onThreadPool } from '../thread-pool.js';
import { bytesOf, name, size } from './pieces.js';

/** Work this short is done on the worker's own thread. */
const QUICK_MS = 2;
/** The longest that one call may be expected to take, and so the longest that it can outlive an aborted run. */
const MAX_MS = 3000;
const TRIALS = 3;
/** A hash takes its input in blocks of at least this size. */
const BLOCK_BYTES = 64;

const unitCosts = new Map<string, number>();

/** The best of a few trials, so that a busy moment does not make work look dearer than it is. */
function msPerUnit(kind: string, units: number, trial: () => unknown): number {
  let cost = unitCosts.get(kind);
  if (cost === undefined) {
    const times = Array.from({ length: TRIALS }, () => {
      const startedAt = performance.now();
      trial();
      return performance.now() - startedAt;
    });
    cost = Math.min(...times) / units;
    unitCosts.set(kind, cost);
  }
  return cost;
}

/** Begins work of about `ms` on the thread pool, if the run has that much time left. */
export function ifAffordable<Result>(run: Run, ms: number, begin: () => Promise<Result>): Promise<Result> {
  const fits = (): boolean => !(ms > run.clock.leftMs);
  // The run ends as if the work had begun and been stopped at the limit: it is charged all that it has left.
  const timeOut = (): Promise<Result> => {
    run.clock.chargeCpu(run.clock.leftMs + 1);
    return new Promise(() => {});
  };
  if (!fits()) return timeOut();
  if (ms > MAX_MS) throw overLimit(`A key derivation of about ${Math.round(ms)} ms`, `${MAX_MS} ms`);
  return onThreadPool(run, () => (fits() ? begin() : undefined)).then((result) => result ?? timeOut());
}

function within<Args extends unknown[]>(
  run: Run,
  ms: number,
  now: (...args: Args) => Buffer,
  later: (...args: Args) => Promise<Buffer>,
  ...args: Args
): Buffer | Promise<Buffer> {
  // Arguments that are no numbers give NaN, and Node refuses them.
  return ms > QUICK_MS ? ifAffordable(run, ms, () => later(...args)) : now(...args);
}

export function pbkdf2Ms(digest: string, saltBytes: number, iterations: number, keyBytes: number): number {
  const perIteration = msPerUnit(`pbkdf2 ${digest}`, 1000, () => crypto.pbkdf2Sync('', '', 1000, 1, digest));
  const blocks = Math.ceil(size(keyBytes, 'A derived key') / crypto.createHash(digest).digest().length);
  return blocks * (iterations + saltBytes / BLOCK_BYTES) * perIteration;
}

export function pbkdf2(
  run: Run,
  password: Piece,
  givenSalt: Piece,
  iterations: number,
  length: number,
  hash: unknown,
): Buffer | Promise<Buffer> {
  const digest = name(hash).toLowerCase();
  const salt = bytesOf(givenSalt, 'A salt');
  const ms = pbkdf2Ms(digest, salt.length, iterations === (iterations | 0) ? iterations : Number.NaN, length);
  const later = promisify(crypto.pbkdf2);
  return within(run, ms, crypto.pbkdf2Sync, later, bytesOf(password, 'A password'), salt, iterations, length, digest);
}

export function scrypt(
  run: Run,
  password: Piece,
  givenSalt: Piece,
  length: number,
  given: crypto.ScryptOptions,
): Buffer | Promise<Buffer> {
  const salt = bytesOf(givenSalt, 'A salt');
  // As in Node, zero means the default.
  const N = given.N || 16384;
  const r = given.r || 8;
  const p = given.p || 1;
  const maxmem = given.maxmem || 32 * 2 ** 20;
  const options = { N, r, p, maxmem };
  const bytes = 128 * r * (N + 2 + p);
  if (bytes <= maxmem && bytes > run.memoryLimitMib * 2 ** 20) throw outOfMemory();
  const perBlock = msPerUnit('scrypt', 256 * 8, () => crypto.scryptSync('', '', 1, { N: 256, r: 8 }));
  // Besides the mixing, each of the 4rp blocks hashes the salt, and each 32 bytes of the key hash all the blocks.
  const units = r * p * (N + 4 + (4 * salt.length) / BLOCK_BYTES + size(length, 'A derived key') / 16);
  const later = promisify<Buffer, Buffer, number, object, Buffer>(crypto.scrypt);
  const ms = bytes > maxmem ? 0 : units * perBlock;
  return within<[Buffer, Buffer, number, object]>(
    run,
    ms,
    crypto.scryptSync,
    later,
    bytesOf(password, 'A password'),
    salt,
    length,
    options,
  );
}

/** Its own limits keep it quick. */
export const hkdf = (_run: Run, hash: unknown, key: Piece, salt: Piece, info: Piece, length: number): ArrayBuffer =>
  crypto.hkdfSync(name(hash), bytesOf(key, 'A key'), bytesOf(salt, 'A salt'), bytesOf(info, 'The info'), length);
