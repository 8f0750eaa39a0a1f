/**
 * Keeps jobs from filling Redis. Taking a job is a write too, so a Redis that is full of waiting jobs refuses
 * every worker, and stays full for ever.
 */
import type { Redis } from 'ioredis';
import type { Log } from '../log.js';
import { BUSY } from '../refusal.js';

/** Of `maxmemory`. The rest is for results, and for what other services are adding meanwhile. */
const SHARE = 0.75;
/** About what BullMQ stores beside the request. */
const JOB_BYTES = 1024;
const FRESH_MS = 100;

const field = (info: string, name: string): string | undefined => new RegExp(`^${name}:(\\S+)`, 'm').exec(info)?.[1];

export class Room {
  readonly #redis: Redis;
  readonly #log: Log;
  #freeBytes = Number.POSITIVE_INFINITY;
  #reading: Promise<void> | undefined;
  #readAt = Number.NEGATIVE_INFINITY;
  #warning: string | undefined;

  constructor(redis: Redis, log: Log) {
    this.#redis = redis;
    this.#log = log;
  }

  /** Counts a request against what is free, or throws the refusal of a full queue. */
  async take(request: string): Promise<void> {
    if (performance.now() - this.#readAt > FRESH_MS) this.refresh();
    await this.#reading;
    const bytes = Buffer.byteLength(request) + JOB_BYTES;
    if (bytes > this.#freeBytes) throw BUSY;
    this.#freeBytes -= bytes;
  }

  refresh(): void {
    this.#readAt = performance.now();
    this.#reading = this.#redis.info('memory').then(
      (info) => {
        const max = Number(field(info, 'maxmemory'));
        const policy = field(info, 'maxmemory_policy') ?? 'noeviction';
        this.#freeBytes = max > 0 ? SHARE * max - Number(field(info, 'used_memory')) : Number.POSITIVE_INFINITY;
        if (max > 0 && policy !== 'noeviction')
          this.#warn('Redis may drop jobs. Set its maxmemory-policy to noeviction.');
      },
      ({ message }: Error) => {
        this.#freeBytes = Number.POSITIVE_INFINITY;
        if (this.#redis.status === 'ready') this.#warn('Redis refuses INFO, so jobs may fill its memory', message);
      },
    );
  }

  #warn(warning: string, reason?: string): void {
    if (warning !== this.#warning) this.#log.warn({ reason }, warning);
    this.#warning = warning;
  }
}
