import type { QueueOptions } from 'bullmq';
import { Redis, type RedisOptions } from 'ioredis';
import type { Log } from '../log.js';
import { PREFIX } from './format.js';

export const queueOptions = (connection: Redis): QueueOptions => ({
  connection,
  prefix: PREFIX,
  // It is one INFO at the start, which an ACL may refuse. BullMQ then never tries again, and does no work.
  skipVersionCheck: true,
});

/** A client that reconnects for ever, and logs each outage once. The URL may hold a password, so it is never shown. */
export function connect(
  url: string,
  log: Log,
  options: Pick<RedisOptions, 'maxRetriesPerRequest' | 'enableOfflineQueue'>,
): Redis {
  if (!/^rediss?:\/\//.test(url) || !URL.canParse(url)) {
    throw new Error('The Redis URL must look like redis://127.0.0.1:6379, or rediss:// for TLS');
  }
  const redis = new Redis(url, { ...options, retryStrategy: (attempt) => Math.min(attempt * 100, 1000) });
  let down = false;
  redis.on('error', (error: NodeJS.ErrnoException) => {
    if (!down) log.warn({ reason: error.message || error.code }, 'Redis does not answer');
    down = true;
  });
  redis.on('ready', () => {
    log.info('Redis is connected');
    down = false;
  });
  return redis;
}
