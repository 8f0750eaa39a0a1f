/** `glovebox serve` */

import { loadConfig } from '../service/config.js';
import { isLoopback } from '../service/http/access.js';
import { startServer } from '../service/http/server.js';
import { stopSignal, withRunner } from '../service/lifetime.js';
import { openLog } from '../service/log.js';
import { parseFlags } from './flags.js';

const HELP = `Usage: glovebox serve [options]

Runs code for HTTP clients, and serves a playground at /.

  --port N        the port; 0 takes a free one (default 8080)
  --host ADDRESS  the address (default 127.0.0.1); any but loopback needs API keys
  --config FILE   API keys, limits, network and host functions, as JSON or a JavaScript module
  --redis URL     also accept jobs, for "glovebox worker" to run

Examples:
  glovebox serve
  curl localhost:8080/v1/run -d '{"code": "params.a * 7", "params": {"a": 6}}'
  glovebox serve --host 0.0.0.0 --config glovebox.config.mjs --redis redis://127.0.0.1:6379`;

const FLAGS = {
  port: { type: 'string', default: '8080' },
  host: { type: 'string', default: '127.0.0.1' },
  config: { type: 'string' },
  redis: { type: 'string' },
} as const;

export default async function serve(args: string[]): Promise<number> {
  const flags = parseFlags(args, FLAGS, HELP);
  if (!flags) return 0;
  const { host } = flags;
  const port = Number(flags.port);
  if (!/^\d+$/.test(flags.port) || port > 65535) throw new Error('--port must be a number from 0 to 65535');
  const config = await loadConfig(flags.config);
  if (!isLoopback(host) && Object.keys(config.keys).length === 0) {
    throw new Error(`Anyone who reaches "${host}" could run code. Add "keys" to a --config file, or leave out --host.`);
  }
  const redis = flags.redis ?? config.redis;

  return withRunner(config, async (runner) => {
    const log = openLog(runner);
    const jobs =
      redis === undefined
        ? undefined
        : await (await import('../service/jobs/queue.js')).JobQueue.open(redis, config.jobs, log);
    try {
      const server = await startServer(runner, log, { host, port, jobs });
      const stopped = stopSignal();
      const { engine, backend } = runner.probe;
      // At any log level, since a caller who asked for port 0 has no other way to learn it.
      log.child({}, { level: 'info' }).info({ url: server.url, engine, backend }, 'listening');
      if (process.stderr.isTTY) console.error(`The playground is at ${server.url}/ (Ctrl-C stops it)`);
      await stopped;
      log.info('stopping');
      await server.close();
    } finally {
      await jobs?.close();
    }
  });
}
