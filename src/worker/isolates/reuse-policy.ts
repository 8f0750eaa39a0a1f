/** Which isolates are kept between runs, which get a recycled context, and which go first when room is short. */
import { MIB } from '../../protocol/limits.js';

/**
 * A first-time tenant's isolate is cached only while the cache holds less than BYTES_FOR_NEWCOMERS, so that a stream of
 * one-off tenants cannot fill it. A worker that is behind with its runs ignores that bound, since it can least afford
 * to make an isolate twice, until MAX_WASTED_NEWCOMERS such isolates have been evicted unused.
 */
const BYTES_FOR_NEWCOMERS = 128 * MIB;
const MAX_WASTED_NEWCOMERS = 64;
/** When the cache is full, the share of new isolates that may push out an older one. */
const ADMITTED_WHEN_FULL = 0.1;
export const IDLE_MS = 20_000;
/** A recycled context takes as long to set up as a new one, so one that serves fewer runs than this was not worth it. */
export const RUNS_TO_PAY_OFF = 3;
/** A worker's first recycled context takes ten times as long, so a worker that has few runs makes none. */
const CONTEXTS_BEFORE_RECYCLING = 8;
/** Inputs this long cost more than that in each new context, where V8 compiles the code that reads them all over again. */
const LONG_INPUT = MIB / 4;
/** A run may leave this share of its limit to the next, within these bounds in MiB. */
const LEFT_SHARE = 1 / 4;
const [MIN_LEFT_MIB, MAX_LEFT_MIB] = [4, 256];
/** The worker's own copies of a run's messages count as left outside the heap, so even a small limit allows this much there. */
const MIN_LEFT_OFF_HEAP_MIB = 32;

export interface CacheUse {
  usedBytes: number;
  maxBytes: number;
}

/** Whether an isolate can serve another run. What a run leaves is garbage, or keys of `Symbol.for`, which are never freed. */
export function isReusable(memoryLimitMib: number, heapBytes: number, offHeapBytes: number): boolean {
  const leftMib = Math.min(MAX_LEFT_MIB, Math.max(MIN_LEFT_MIB, LEFT_SHARE * memoryLimitMib));
  return heapBytes <= leftMib * MIB && offHeapBytes <= Math.max(MIN_LEFT_OFF_HEAP_MIB, leftMib) * MIB;
}

export interface Newcomer {
  bytes: number;
  /** Its tenant has had an isolate here before. */
  hasComeBack: boolean;
  /** Other runs wait for the worker. */
  isBehind: boolean;
  /** How many more isolates have lately been evicted after one run than were used again. */
  wastedNewcomers: number;
}

/** Whether to cache an isolate after its first run. `chance` is random, from 0 to 1. */
export function isWorthKeeping(newcomer: Newcomer, cache: CacheUse, chance: number): boolean {
  const { bytes, hasComeBack, isBehind, wastedNewcomers } = newcomer;
  const isTrusted = hasComeBack || (isBehind && wastedNewcomers < MAX_WASTED_NEWCOMERS);
  if (!isTrusted && cache.usedBytes > BYTES_FOR_NEWCOMERS) return false;
  // When more tenants take turns than there is room for, evicting the longest idle would evict each before its turn.
  return cache.usedBytes + bytes <= cache.maxBytes || chance < ADMITTED_WHEN_FULL;
}

/** How many runs with one context key get plain contexts before one is recycled. With no tenant, the key is a script's. */
export const runsBeforeRecycling = (hasTenant: boolean): number => (hasTenant ? 0 : 1);

export const isReadyToRecycle = (contextsMade: number, inputLength: number): boolean =>
  contextsMade >= CONTEXTS_BEFORE_RECYCLING || inputLength >= LONG_INPUT;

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
