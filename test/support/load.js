import { spawn } from 'node:child_process';
import { availableParallelism } from 'node:os';

/** Keeps every core busy from other processes, for `seconds` at most. `stop` ends them sooner. */
export function loadCores(seconds) {
  const spin = `const parent = process.ppid;
    for (const end = Date.now() + ${seconds * 1000}; Date.now() < end && process.ppid === parent; );`;
  const children = Array.from({ length: availableParallelism() }, () =>
    spawn(process.execPath, ['-e', spin], { stdio: 'ignore' }),
  );
  const exits = children.map((child) => new Promise((resolve) => child.once('exit', resolve)));
  return {
    pids: children.map(({ pid }) => pid),
    async stop() {
      for (const child of children) child.kill('SIGKILL');
      await Promise.all(exits);
    },
  };
}

/** Blocks this process's event loop. */
export const stall = (ms) => Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, ms);
