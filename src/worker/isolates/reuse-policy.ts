/** Which isolates are kept between runs, which get a recycled context, and which go first when room is short. */
import { MIB } from '../../protocol/limits.js';

/** What an isolate with one context takes, beyond the heap that the engine reports. */
const ISOLATE_OVERHEAD_BYTES = 0.5 * MIB;
/** First-time tenants get at most this much of the cache, so that a stream of them cannot evict the regular ones. */
const BYTES_FOR_NEWCOMERS = 256 * MIB;
/** When the cache is full, the share of new isolates that may push out an older one. */
const ADMITTED_WHEN_FULL = 0.1;
export const IDLE_MS = 20_000;
/** A recycled context takes as long to set up as this many new ones. */
export const RUNS_TO_PAY_OFF = 16;
/** When the cache is nearly full, only an isolate that is wanted again this soon is worth the memory of an audit. */
const SOON_MS = 500;
/** More memory than this outside the heap, or garbage on it, is not left to the next run. */
const MAX_LEFT_BYTES = 32 * MIB;

export interface CacheUse {
  usedBytes: number;
  maxBytes: number;
}

export const isolateBytes = (heapResidentBytes: number): number => heapResidentBytes + ISOLATE_OVERHEAD_BYTES;

/** Whether an isolate can serve another run. What a run leaves is garbage, or keys of `Symbol.for`, which are never freed. */
export const isReusable = (memoryLimitMib: number, heapBytes: number, offHeapBytes: number): boolean =>
  heapBytes <= Math.min(MAX_LEFT_BYTES, Math.max(4, memoryLimitMib / 4) * MIB) && offHeapBytes <= MAX_LEFT_BYTES;

/** Whether to cache an isolate after its first run. `chance` is random, from 0 to 1. */
export function isWorthKeeping(bytes: number, hasComeBack: boolean, cache: CacheUse, chance: number): boolean {
  if (!hasComeBack && cache.usedBytes > BYTES_FOR_NEWCOMERS) return false;
  // When more tenants take turns than there is room for, evicting the longest idle would evict each before its turn.
  return cache.usedBytes + bytes <= cache.maxBytes || chance < ADMITTED_WHEN_FULL;
}

/** Whether an isolate that was idle for `idleMs` may have the memory that a recycled context takes. */
export const hasRoomToRecycle = (idleMs: number, cache: CacheUse): boolean =>
  cache.usedBytes < 0.9 * cache.maxBytes || idleMs < SOON_MS;

/** The entries to evict so that `excessBytes` are freed, and none has been idle for longer than IDLE_MS. */
export function evictions<Entry extends { bytes: number; idleSince: number }>(
  longestIdleFirst: Iterable<Entry>,
  excessBytes: number,
  now: number,
): Entry[] {
  const evicted: Entry[] = [];
  let freedBytes = 0;
  for (const entry of longestIdleFirst) {
    if (freedBytes >= excessBytes && now - entry.idleSince < IDLE_MS) break;
    evicted.push(entry);
    freedBytes += entry.bytes;
  }
  return evicted;
}
