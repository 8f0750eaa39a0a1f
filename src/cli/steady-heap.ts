/**
 * Keeps the heap of a long-lived command near the size of what it holds. Requests that wait in the queue outlive
 * collections, and V8 answers that by growing both generations, which are then mostly garbage.
 */
import { setFlagsFromString } from 'node:v8';

/** From Node 24 the young generation grows to 128 MiB. This makes it 16. */
const YOUNG = '--max-semi-space-size=8';
/** V8 otherwise collects the old generation only when it is up to four times the size of what is live. */
const OLD = '--heap-growing-percent=50';

function isChosen(flag: string): boolean {
  const name = flag.slice(0, flag.indexOf('='));
  return [...process.execArgv, process.env.NODE_OPTIONS ?? ''].some((text) => text.replaceAll('_', '-').includes(name));
}

/** Call it before any work, since it may replace the process with another of the same id and streams. */
export function steadyHeap(): void {
  const { execPath, execArgv, argv, env } = process;
  // V8 reads YOUNG only at its start, so the process is replaced. A channel to the parent, such as a cluster's, would
  // not survive that.
  if (!isChosen(YOUNG) && !process.channel && process.platform !== 'win32') {
    process.execve?.(execPath, [execPath, YOUNG, ...execArgv, ...argv.slice(1)], env);
  }
  if (!isChosen(OLD)) setFlagsFromString(OLD);
}
