/**
 * Keeps the heap of a long-lived command near the size of what it holds. Requests that wait in the queue outlive
 * collections, and V8 answers that by doubling its young generation: from Node 24, up to 128 MiB of mostly garbage.
 */

const FLAG = '--max-semi-space-size';
const SEMI_SPACE_MIB = 8;

/** V8 reads the size only at its start, so this replaces the process: same id, same streams. Call it before any work. */
export function restartWithSteadyHeap(): void {
  const { execPath, execArgv, argv, env } = process;
  const isChosen = [...execArgv, env.NODE_OPTIONS ?? ''].some((text) => text.replaceAll('_', '-').includes(FLAG));
  // A channel to the parent, such as a cluster's, would not survive.
  if (isChosen || process.channel || process.platform === 'win32') return;
  process.execve?.(execPath, [execPath, `${FLAG}=${SEMI_SPACE_MIB}`, ...execArgv, ...argv.slice(1)], env);
}
