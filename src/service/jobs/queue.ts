/** The side of the job queue that `serve` holds: it submits jobs and reads their results. */
import { hash, randomBytes } from 'node:crypto';
import { isDeepStrictEqual } from 'node:util';
import { Queue } from 'bullmq';
import type { Redis } from 'ioredis';
import { parseJson } from '../../protocol/value/json.js';
import type { Config } from '../config.js';
import type { Log } from '../log.js';
import { BUSY, Refusal } from '../refusal.js';
import {
  cancelKey,
  checkVersion,
  type JobKind,
  jobName,
  QUEUE,
  type StoredJob,
  type StoredOutcome,
  versionFor,
} from './format.js';
import { connect, queueOptions, REDIS_PATIENCE_MS } from './redis.js';
import { Room } from './room.js';
import { Turns } from './turns.js';

export interface JobView extends Omit<StoredOutcome, 'version'> {
  id: string;
  state: 'queued' | 'running' | 'done' | 'failed' | 'cancelled';
  expiresAt?: string;
}

export interface NewJob extends Pick<StoredJob, 'kind' | 'request'> {
  /** Default: one made from `key`, or at random. */
  id?: string;
  /** The API key's tenant, who alone can read the job. */
  tenant: string | undefined;
  /** The tenant whose turn and room it takes. Without keys, that is the one that the request names. */
  turnOf: string | undefined;
  /** The idempotency key. */
  key?: string | undefined;
}

/** How many times a job is tried, if its runs end through a fault of ours. */
const ATTEMPTS = 3;
const SWEEP_BATCH = 1000;
/** BullMQ builds a key from the id, so any other text could name one of its own keys. */
const JOB_ID = /^job_[0-9a-f]{32}$/;

const UNAVAILABLE = new Refusal('GLOVEBOX_REDIS_UNAVAILABLE', 'Redis does not answer. Try again later.');
const NOT_FOUND = new Refusal('GLOVEBOX_NOT_FOUND', 'No such job, or its result has expired');
const LOST = new Refusal('GLOVEBOX_JOB_LOST', 'No worker could finish the job');

export class JobQueue {
  readonly #redis: Redis;
  readonly #queue: Queue<StoredJob, StoredOutcome, string>;
  readonly #room: Room;
  readonly #turns: Turns;
  readonly #settings: Config['jobs'];
  readonly #log: Log;
  readonly #sweeper: NodeJS.Timeout;

  /** A service whose Redis is down still starts. */
  static async open(url: string, settings: Config['jobs'], log: Log): Promise<JobQueue> {
    // A client is waiting, so a command fails rather than waits for the connection to come back.
    return new JobQueue(await connect(url, log, { enableOfflineQueue: false, maxRetriesPerRequest: 0 }), settings, log);
  }

  private constructor(redis: Redis, settings: Config['jobs'], log: Log) {
    this.#settings = settings;
    this.#log = log;
    this.#redis = redis;
    this.#queue = new Queue(QUEUE, {
      ...queueOptions(this.#redis),
      // BullMQ copies each result into a stream of events, which nothing here reads.
      streams: { events: { maxLen: 0 } },
    });
    this.#room = new Room(redis, settings.keepSeconds, log);
    this.#turns = new Turns(redis, this.#queue, settings.maxWaiting);
    const setUp = (): void => {
      this.#room.refresh();
      // BullMQ stores that bound only once, and this Redis may have come back empty.
      redis.hset(this.#queue.toKey('meta'), this.#queue.metaValues).catch(() => {});
    };
    redis.on('ready', setUp);
    if (redis.status === 'ready') setUp();
    // These are the client's own errors, which are logged there.
    this.#queue.on('error', () => {});
    this.#sweeper = setInterval(() => this.#sweep().catch(() => {}), Math.min(settings.keepSeconds, 60) * 1000);
  }

  /** With a key, the same request gives the same job for as long as that job is kept. */
  submit({ id: given, kind, request, tenant, turnOf, key }: NewJob): Promise<JobView> {
    const unique = key === undefined ? randomBytes(16).toString('hex') : hash('sha256', JSON.stringify([tenant, key]));
    const id = given ?? `job_${unique.slice(0, 32)}`;
    return this.#withRedis(async (): Promise<JobView> => {
      const [found, isCancelled] = key
        ? await Promise.all([this.#queue.getJob(id), this.#redis.exists(cancelKey(id))])
        : [];
      if (isCancelled) return { id, state: 'cancelled' };
      const earlier = found && !this.#hasExpired(found.finishedOn) && found;
      if (!earlier) {
        // Not `found.remove()`, which could remove a new job that has taken the id in the meantime.
        if (found) await this.#sweep();
        if (!(await this.#room.take(turnOf, 'request', Buffer.byteLength(request)))) throw BUSY;
        const keep = { age: this.#settings.keepSeconds };
        await this.#queue.add(
          jobName(tenant, kind),
          { version: versionFor(kind), tenant, kind, request },
          {
            jobId: id,
            priority: await this.#turns.take(turnOf),
            attempts: ATTEMPTS,
            backoff: { type: 'exponential', delay: 500 },
            removeOnComplete: keep,
            removeOnFail: keep,
          },
        );
      }
      // BullMQ ignores an id that exists, so of two submissions at once only the stored job tells which won.
      const stored = earlier || (key && (await this.#queue.getJob(id)));
      if (!stored) return { id, state: 'queued' };
      checkVersion(stored.data);
      if (stored.data.request === request || isDeepStrictEqual(parseJson(stored.data.request), parseJson(request))) {
        return earlier ? this.#view(id, tenant, kind) : { id, state: 'queued' };
      }
      throw new Refusal('GLOVEBOX_IDEMPOTENCY_CONFLICT', 'This Idempotency-Key was used for another request');
    });
  }

  /** Another tenant's job is answered exactly as one that does not exist. */
  find(id: string, tenant: string | undefined, kind?: JobKind): Promise<JobView> {
    return this.#withRedis(() => this.#view(id, tenant, kind));
  }

  /** For a job that `find` has just shown to be the asker's. */
  requestOf(id: string): Promise<string> {
    return this.#withRedis(async () => {
      const job = await this.#queue.getJob(id);
      if (!job) throw NOT_FOUND;
      return job.data.request;
    });
  }

  /** A job that has finished stays as it is. */
  cancel(id: string, tenant: string | undefined, kind?: JobKind): Promise<JobView> {
    return this.#withRedis(async (): Promise<JobView> => {
      const job = await this.#view(id, tenant, kind);
      if (job.state !== 'queued' && job.state !== 'running') return job;
      await this.#redis.set(cancelKey(id), jobName(tenant, kind), 'EX', this.#settings.keepSeconds);
      // This does nothing to a job that a worker holds. That worker sees the key, and aborts the run.
      await this.#queue.remove(id);
      return { id, state: 'cancelled' };
    });
  }

  async close(): Promise<void> {
    clearInterval(this.#sweeper);
    this.#redis.disconnect();
    await this.#queue.close();
  }

  /** BullMQ removes old jobs only when another finishes, so expiry is checked here, and swept for. */
  #hasExpired(finishedOn: number | undefined): boolean {
    return !!finishedOn && this.#expiry(finishedOn) < Date.now();
  }

  async #sweep(): Promise<void> {
    if (this.#redis.status !== 'ready') return;
    // BullMQ's own trimming is approximate, and leaves the last results behind.
    await this.#redis.del(this.#queue.toKey('events'));
    // Each on its own: a full Redis refuses a clean that finds nothing to remove.
    await Promise.all([this.#clean('completed'), this.#clean('failed')]);
  }

  async #clean(state: 'completed' | 'failed'): Promise<void> {
    let removed: string[];
    do removed = await this.#queue.clean(this.#settings.keepSeconds * 1000, SWEEP_BATCH, state);
    while (removed.length === SWEEP_BATCH);
  }

  #expiry(finishedOn: number): number {
    return finishedOn + this.#settings.keepSeconds * 1000;
  }

  /** Not by `getJob`, which would fetch and parse the whole request at each poll. */
  async #view(id: string, tenant: string | undefined, kind?: JobKind): Promise<JobView> {
    if (!JOB_ID.test(id)) throw NOT_FOUND;
    const key = this.#queue.toKey(id);
    // The lease first: if the job ends between the two, it is then seen as finished and not as queued.
    const [leased, [name, finishedOn, returned], cancelled] = await Promise.all([
      this.#redis.exists(`${key}:lock`),
      this.#redis.hmget(key, 'name', 'finishedOn', 'returnvalue'),
      this.#redis.get(cancelKey(id)),
    ]);
    if (cancelled === jobName(tenant, kind)) return { id, state: 'cancelled' };
    if (name !== jobName(tenant, kind) || this.#hasExpired(Number(finishedOn))) throw NOT_FOUND;
    if (!finishedOn) return { id, state: leased ? 'running' : 'queued' };
    const outcome: StoredOutcome = returned
      ? (parseJson(returned) as StoredOutcome)
      : { version: versionFor(kind), error: LOST.body };
    checkVersion(outcome);
    const expiresAt = new Date(this.#expiry(Number(finishedOn))).toISOString();
    return { id, state: outcome.result ? 'done' : 'failed', result: outcome.result, error: outcome.error, expiresAt };
  }

  /** A Redis that is down, loading, full or frozen gives a prompt refusal. */
  async #withRedis<Answer>(work: () => Promise<Answer>): Promise<Answer> {
    if (this.#redis.status !== 'ready') throw UNAVAILABLE;
    let timer: NodeJS.Timeout | undefined;
    const late = new Promise<never>((_resolve, reject) => {
      timer = setTimeout(reject, REDIS_PATIENCE_MS, new Error('No answer in time'));
    });
    try {
      return await Promise.race([work(), late]);
    } catch (error) {
      if (error instanceof Refusal) throw error;
      // Only the message: ioredis hangs the command's arguments, and so the job, on its errors.
      this.#log.warn({ reason: (error as Error).message }, 'A Redis command failed');
      throw UNAVAILABLE;
    } finally {
      clearTimeout(timer);
    }
  }
}
