import { once } from 'node:events';
import { isIP } from 'node:net';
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

/** How long a client of the service, or its start, waits for Redis. */
export const REDIS_PATIENCE_MS = 2000;

const NO_DATABASE = 'Redis does not have the database that its URL names';
const CLUSTER =
  'Redis Cluster is not supported: the keys of a queue must be on one server. Use a Redis without cluster mode.';

/** ioredis only reports this error, and would go on in database 0. */
const isFailedSelect = (error: Error): boolean => (error as { command?: { name: string } }).command?.name === 'select';

/** Why this Redis can never hold the queue, if that is so. */
async function whyUnusable(redis: Redis): Promise<string | undefined> {
  // These two keys are in different slots, which only a cluster minds.
  const error: Error | undefined = await redis.exists(`${PREFIX}:a`, `${PREFIX}:b`).then(
    () => undefined,
    (thrown) => thrown,
  );
  return /^(CROSSSLOT|CLUSTERDOWN|MOVED)/.test(error?.message ?? '') ? CLUSTER : undefined;
}

/**
 * A client that reconnects for ever, and logs each outage once. It waits for the first try, and rejects if that finds
 * a Redis that can never work: one that is only down may come back. The URL may hold a password, so it is never shown.
 */
export async function connect(
  url: string,
  log: Log,
  options: Pick<RedisOptions, 'maxRetriesPerRequest' | 'enableOfflineQueue'>,
): Promise<Redis> {
  const parsed = URL.parse(url);
  if (!parsed || !/^rediss?:\/\//.test(url) || !/^\/?\d*$/.test(parsed.pathname)) {
    throw new Error('The Redis URL must look like redis://127.0.0.1:6379/0, or rediss:// for TLS');
  }
  // Node sends no server name unless it is told to, and a router in front of several servers chooses by it.
  const hasName = parsed.protocol === 'rediss:' && !isIP(parsed.hostname.replace(/^\[|\]$/g, ''));
  const redis = new Redis(url, {
    ...options,
    ...(hasName && { tls: { servername: parsed.hostname } }),
    retryStrategy: (attempt) => Math.min(attempt * 100, 1000),
  });
  let down = false;
  let problemFound: Promise<string | undefined> | undefined;
  redis.on('error', (error: NodeJS.ErrnoException) => {
    if (isFailedSelect(error)) {
      problemFound = Promise.resolve(/cluster/i.test(error.message) ? CLUSTER : NO_DATABASE);
      redis.stream.destroy();
    }
    if (!down) log.warn({ reason: error.message || error.code }, 'Redis does not answer');
    down = true;
  });
  redis.on('ready', () => {
    log.info('Redis is connected');
    down = false;
    problemFound = whyUnusable(redis);
    void problemFound.then((problem) => problem && log.error(problem));
  });

  const signal = AbortSignal.timeout(REDIS_PATIENCE_MS);
  await once(redis, 'ready', { signal }).catch(() => {});
  const problem = await Promise.race([problemFound, signal.aborted || once(signal, 'abort')]);
  if (typeof problem !== 'string') return redis;
  redis.disconnect();
  throw new Error(problem);
}
