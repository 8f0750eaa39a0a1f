/**
 * `Math.random` with a seed of its own for each run. The engine's generator runs on from one run to the next, and
 * can be run backwards from its output: the next run would learn this one's numbers.
 */
import { setOwn } from '../protocol/primordials.js';

const { imul } = Math;
/** xoshiro128**. A typed array, so that stepping it allocates nothing. */
const s = new Int32Array(4) as unknown as [number, number, number, number];

export function seedRandom(seed: readonly number[]): void {
  s[0] = (seed[0] as number) | 1;
  s[1] = seed[1] as number;
  s[2] = seed[2] as number;
  s[3] = seed[3] as number;
}

function next(): number {
  const scaled = imul(s[1], 5);
  const shifted = s[1] << 9;
  s[2] ^= s[0];
  s[3] ^= s[1];
  s[1] ^= s[2];
  s[0] ^= s[3];
  s[2] ^= shifted;
  s[3] = (s[3] << 11) | (s[3] >>> 21);
  return imul((scaled << 7) | (scaled >>> 25), 9);
}

export const random = (): number => ((next() >>> 5) * 2 ** 26 + (next() >>> 6)) / 2 ** 53;

export function installRandom(): void {
  const named = { random: (): number => random() };
  setOwn(Math, 'random', named.random, false);
}
