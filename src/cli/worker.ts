/** `glovebox worker` */

import { availableParallelism } from 'node:os';
import { loadConfig } from '../service/config.js';
import { startWorker } from '../service/jobs/worker.js';
import { stopSignal, withRunner } from '../service/lifetime.js';
import { openLog } from '../service/log.js';
import { parseFlags } from './flags.js';

/** More jobs than cores, so that the trips to Redis overlap with the runs. */
const JOBS_PER_CORE = 8;

const HELP = `Usage: glovebox worker --redis URL [options]

Runs the jobs that "glovebox serve --redis" accepts. Start any number, on any machines.

  --redis URL      the Redis that holds the queue
  --config FILE    limits, network and host functions; give it the same file as the service
  --concurrency N  jobs in hand at once (default ${JOBS_PER_CORE} for each core)

Example:
  glovebox worker --redis redis://127.0.0.1:6379 --config glovebox.config.mjs`;

const FLAGS = {
  redis: { type: 'string' },
  config: { type: 'string' },
  concurrency: { type: 'string' },
} as const;

export default async function worker(args: string[]): Promise<number> {
  const flags = parseFlags(args, FLAGS, HELP);
  if (!flags) return 0;
  const config = await loadConfig(flags.config);
  const redis = flags.redis ?? config.redis;
  if (redis === undefined) throw new Error('Name the queue, as in: glovebox worker --redis redis://127.0.0.1:6379');
  if (!/^[1-9]\d{0,3}$/.test(flags.concurrency ?? '1'))
    throw new Error('--concurrency must be a number from 1 to 9999');
  const concurrency = Number(flags.concurrency ?? JOBS_PER_CORE * (config.sandbox.workers ?? availableParallelism()));
  // The jobs in hand are bounded already, and none of their runs should be turned away.
  config.sandbox.maxQueue = 1e9;

  return withRunner(config, async (runner) => {
    const log = openLog(runner);
    const stop = await startWorker(redis, concurrency, runner, log);
    const stopped = stopSignal();
    const { engine, backend } = runner.probe;
    log.info({ concurrency, engine, backend }, 'working');
    await stopped;
    log.info('stopping');
    await stop();
  });
}
