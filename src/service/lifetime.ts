/** How long `serve`, `worker` and `mcp` live. */
import type { Config } from './config.js';
import { openRunner, type Runner } from './runner.js';

/** Resolves at the next SIGTERM or SIGINT. The one after that has its usual effect, and ends the process at once. */
export function stopSignal(): Promise<void> {
  return new Promise((resolve) => {
    const stop = (): void => {
      process.off('SIGTERM', stop).off('SIGINT', stop);
      resolve();
    };
    process.on('SIGTERM', stop).on('SIGINT', stop);
  });
}

/** Gives `work` a verified sandbox, and closes it afterwards. Resolves to the exit code. */
export async function withRunner(config: Config, work: (runner: Runner) => Promise<void>): Promise<number> {
  const runner = await openRunner(config);
  try {
    await work(runner);
    return 0;
  } finally {
    await runner.close();
    // A config's host functions may hold sockets or timers, which nothing here can close.
    setTimeout(() => process.exit(), 500).unref();
  }
}
