/**
 * Makes tenants take turns in a queue that BullMQ orders by priority, lowest first.
 *
 * A job's priority is its round. The current round is that of the first waiting job. A tenant's next job goes in the
 * round after its last one, or in the current round if it has none waiting. So each round holds one job for each
 * tenant, and the rounds up to a tenant's last count its waiting jobs. Workers keep no count that a crash could spoil.
 */
import { PRIORITY_LIMIT, type Queue } from 'bullmq';
import type { Redis } from 'ioredis';
import { BUSY } from '../refusal.js';

/** BullMQ scores a job as its priority times 2^32, plus a counter. Jobs with no priority wait in a list. */
const NEXT_ROUND = `
local prioritized, unprioritized, lastRounds = unpack(KEYS)
local tenant, maxWaiting = ARGV[1], tonumber(ARGV[2])
local first = redis.call('ZRANGE', prioritized, 0, 0, 'WITHSCORES')[2]
local current = first and math.floor(first / 2^32) or 1
redis.call('ZREMRANGEBYSCORE', lastRounds, '-inf', first and current - 1 or '+inf')
local last = redis.call('ZSCORE', lastRounds, tenant)
local round = last and last + 1 or current
local waiting = redis.call('ZCARD', prioritized) + redis.call('LLEN', unprioritized)
if waiting >= maxWaiting then
  local tenants = redis.call('ZCARD', lastRounds) + (last and 0 or 1)
  if round - current >= maxWaiting / tenants or waiting >= 2 * maxWaiting then return 0 end
end
redis.call('ZADD', lastRounds, round, tenant)
return round`;

type WithScript = Redis & { nextRound(...keysAndArguments: (string | number)[]): Promise<number> };

export class Turns {
  readonly #redis: WithScript;
  readonly #keys: string[];
  readonly #maxWaiting: number;

  constructor(redis: Redis, queue: Pick<Queue, 'toKey'>, maxWaiting: number) {
    redis.defineCommand('nextRound', { numberOfKeys: 3, lua: NEXT_ROUND });
    this.#redis = redis as WithScript;
    this.#keys = ['prioritized', 'wait', 'last-rounds'].map((name) => queue.toKey(name));
    this.#maxWaiting = maxWaiting;
  }

  /**
   * The priority of a tenant's next job. Past `maxWaiting`, it throws the refusal of a full queue unless the tenant has
   * less than an equal share. Rounds start again whenever the queue is empty.
   */
  async take(tenant: string | undefined): Promise<number> {
    const round = await this.#redis.nextRound(...this.#keys, tenant ?? '', this.#maxWaiting);
    if (round === 0) throw BUSY;
    return Math.min(round, PRIORITY_LIMIT);
  }
}
