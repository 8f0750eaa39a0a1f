/**
 * Keeps jobs from filling Redis. Taking a job is a write too, so a Redis that is full of waiting jobs refuses
 * every worker, and stays full for ever.
 */
import type { Redis } from 'ioredis';
import type { Log } from '../log.js';
import { PREFIX } from './format.js';

/**
 * Two fractions of Redis's `maxmemory`, for requests and for results. Any tenant may store until Redis is as full as
 * the first. From there to the second, only tenants that have lately stored less than an equal share of that room may.
 * Results have the higher marks, so that a queue that is full of requests can still drain.
 */
const MARKS = { request: [0.5, 0.75], result: [0.8, 0.9] } as const;
/** About what BullMQ stores beside the text. */
const JOB_BYTES = 1024;
const FRESH_MS = 100;

const field = (info: string, name: string): string | undefined => new RegExp(`^${name}:(\\S+)`, 'm').exec(info)?.[1];

export class Room {
  readonly #redis: Redis;
  readonly #log: Log;
  readonly #periodMs: number;
  #maxBytes = 0;
  #usedBytes = 0;
  #reading: Promise<void> | undefined;
  #readAt = Number.NEGATIVE_INFINITY;
  #warning: string | undefined;

  constructor(redis: Redis, keepSeconds: number, log: Log) {
    this.#redis = redis;
    this.#periodMs = Math.max(keepSeconds, 60) * 1000;
    this.#log = log;
  }

  /** Says whether a tenant may store so many bytes, and if so counts them. */
  async take(tenant: string | undefined, what: keyof typeof MARKS, textBytes: number): Promise<boolean> {
    if (performance.now() - this.#readAt > FRESH_MS) this.refresh();
    await this.#reading;
    if (this.#maxBytes === 0) return true;
    const [open, reserved] = MARKS[what].map((mark) => mark * this.#maxBytes) as [number, number];
    const bytes = textBytes + JOB_BYTES;
    const name = tenant ?? '';
    // Each period has a hash of what each tenant stored in it. A job is kept for one period, so two cover it.
    const period = Math.floor(Date.now() / this.#periodMs);
    const [current, previous] = [period, period - 1].map((each) => `${PREFIX}:stored:${each}`) as [string, string];
    if (this.#usedBytes + bytes > open) {
      const [stored, storedBefore, tenants] = await Promise.all([
        this.#redis.hget(current, name),
        this.#redis.hget(previous, name),
        this.#redis.hlen(current),
      ]);
      const share = (reserved - open) / (tenants + (stored ? 0 : 1));
      if (this.#usedBytes + bytes > reserved || Number(stored) + Number(storedBefore) + bytes > share) return false;
    }
    this.#usedBytes += bytes;
    await Promise.all([this.#redis.hincrby(current, name, bytes), this.#redis.pexpire(current, 2 * this.#periodMs)]);
    return true;
  }

  refresh(): void {
    this.#readAt = performance.now();
    this.#reading = this.#redis.info('memory').then(
      (info) => {
        const max = Number(field(info, 'maxmemory') ?? 0);
        const policy = field(info, 'maxmemory_policy') ?? 'noeviction';
        this.#maxBytes = max;
        this.#usedBytes = Number(field(info, 'used_memory'));
        if (max > 0 && policy !== 'noeviction')
          this.#warn('Redis may drop jobs. Set its maxmemory-policy to noeviction.');
      },
      ({ message }: Error) => {
        this.#maxBytes = 0;
        if (this.#redis.status === 'ready') this.#warn('Redis refuses INFO, so jobs may fill its memory', message);
      },
    );
  }

  #warn(warning: string, reason?: string): void {
    if (warning !== this.#warning) this.#log.warn({ reason }, warning);
    this.#warning = warning;
  }
}
