import { Queue } from 'bullmq';
import { Redis } from 'ioredis';
import { killAll, serve, startRedis, until, work } from './helpers.js';

/** Redis and a service, with `worker()` to add workers. Everything is killed after the test. */
export async function cluster(t, config) {
  t.after(killAll);
  const redis = await startRedis();
  const server = await serve(config, '--redis', redis.url);
  const read = (id, options) => server.send(`/v1/jobs/${id}`, undefined, options);
  const reaches = (state, id, options, ms) =>
    until(async () => {
      const { body } = await read(id, options);
      return body.state === state && body;
    }, ms);
  return {
    redis,
    server,
    read,
    reaches,
    submit: (...rest) => server.send('/v1/jobs', ...rest),
    worker: (own = config) => work(redis, own),
    serve: () => serve(config, '--redis', redis.url),
    async inspect(look) {
      const connection = new Redis(redis.url);
      const queue = new Queue('runs', { connection, prefix: 'glovebox', skipMetasUpdate: true });
      return look(queue, connection).finally(() => queue.close().then(() => connection.disconnect()));
    },
  };
}
