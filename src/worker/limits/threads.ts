/** What Linux counts for each thread of this process. Elsewhere `hasThreadCounts` is false, and nothing else applies. */
import { openSync, readdirSync, readFileSync, readSync } from 'node:fs';

export interface ThreadStatus {
  name: string;
  /** It is on a core, or waiting for one. */
  isRunnable: boolean;
  pageFaults: number;
}

const TASKS = '/proc/self/task';
const NANOSECONDS_PER_MS = 1e6;

/** Undefined once the thread has exited. */
function read(thread: number, file: string): string | undefined {
  try {
    return readFileSync(`${TASKS}/${thread}/${file}`, 'utf8');
  } catch {
    return undefined;
  }
}

/** The thread's time on a core. It lags by up to one tick of the kernel's clock while the thread runs. */
export function cpuMsOf(thread: number): number | undefined {
  const schedstat = read(thread, 'schedstat');
  return schedstat ? Number.parseInt(schedstat, 10) / NANOSECONDS_PER_MS : undefined;
}

/** The fields of proc_pid_stat(5) from the third on, and the name before them. */
function statOf(thread: number): [name: string, fields: string[]] | undefined {
  const stat = read(thread, 'stat');
  if (!stat) return undefined;
  const nameEnd = stat.lastIndexOf(')');
  return [stat.slice(stat.indexOf('(') + 1, nameEnd), stat.slice(nameEnd + 2).split(' ', 22)];
}

export function statusOf(thread: number): ThreadStatus | undefined {
  const [name, fields] = statOf(thread) ?? [];
  if (name === undefined || !fields) return undefined;
  return {
    name,
    isRunnable: fields[0] === 'R' || fields[0] === 'D',
    pageFaults: Number(fields[7]) + Number(fields[9]),
  };
}

/** A kernel that is built without these counts, or an emulated one, gives no file or zero. */
export const hasThreadCounts = Boolean(cpuMsOf(process.pid));

const listThreads = (): number[] => (hasThreadCounts ? readdirSync(TASKS).map(Number) : []);

function findPageBytes(): number {
  const pages = Number(statOf(process.pid)?.[1][21]);
  if (pages > 0) return 2 ** Math.round(Math.log2(process.memoryUsage.rss() / pages));
  return process.platform === 'darwin' && process.arch === 'arm64' ? 16_384 : 4096;
}

export const PAGE_BYTES = findPageBytes();

const ownSchedstat = hasThreadCounts ? openSync(`${TASKS}/${process.pid}/schedstat`, 'r') : undefined;
const line = Buffer.alloc(96);

/**
 * Work shorter than this is charged its wall time. It has hardly been preempted, and asking the kernel would add a
 * tenth to its cost.
 */
const BRIEF_MS = 0.25;
let ownWaitMs = 0;

/** How long the worker's own thread has waited for a core since the last call. Each tick calls it. */
export function takeOwnWaitMs(): number {
  if (ownSchedstat === undefined) return 0;
  const length = readSync(ownSchedstat, line, 0, line.length, 0);
  const before = ownWaitMs;
  ownWaitMs = Number.parseInt(line.toString('latin1', line.indexOf(32) + 1, length), 10) / NANOSECONDS_PER_MS;
  return ownWaitMs - before;
}

/** The CPU time of synchronous work that has just taken `wallMs` on the worker's own thread. */
export const ownCpuMsIn = (wallMs: number): number =>
  wallMs < BRIEF_MS ? wallMs : Math.max(BRIEF_MS, wallMs - takeOwnWaitMs());

/** The threads that existed before any isolate did. */
const nodesOwn = new Set(listThreads());
const mainName = statusOf(process.pid)?.name;
let isPooledById = new Map<number, boolean>();

/**
 * Splits the threads into isolated-vm's pool, on which V8 guests run, and all the others. Node and libuv name the
 * threads that they start. isolated-vm does not, so its threads keep the name of the main thread, which starts them.
 */
export function threadsByKind(): { pooled: number[]; others: number[] } {
  const known = isPooledById;
  isPooledById = new Map();
  const kinds = { pooled: [] as number[], others: [] as number[] };
  for (const thread of listThreads()) {
    // A thread names itself a moment after it starts, so only a different name is remembered.
    const isPooled = known.get(thread) !== false && !nodesOwn.has(thread) && statusOf(thread)?.name === mainName;
    isPooledById.set(thread, isPooled);
    (isPooled ? kinds.pooled : kinds.others).push(thread);
  }
  return kinds;
}
