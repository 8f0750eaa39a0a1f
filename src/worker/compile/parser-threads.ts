/**
 * The threads on which parsers run when they may be slow. A thread has a bounded heap and can be stopped, so no text
 * can hold up the worker or exhaust it. Starting one costs far more than most jobs do (the TypeScript compiler is
 * several megabytes of code), so jobs queue for a thread that is in use, and get another only if that one is slow.
 */
import type { Worker } from 'node:worker_threads';

/** What a thread needs before it has read any text. */
const THREAD_MIB = 48;
/** Node lets a thread pass its limit by 16 MiB while it stops. If more is promoted at once, V8 ends the whole worker. */
const YOUNG_MIB = 12;
/** Once a job has taken this long, those behind it get another thread. */
const SLOW_MS = 50;
const MAX_THREADS = 6;
/** One tenant's slow texts must leave threads for the others. */
const MAX_THREADS_OF_TENANT = 2;
const IDLE_MS = 30_000;

const THREAD_CODE = `
  const { parentPort, workerData } = require('node:worker_threads');
  const parser = require(workerData);
  parser.warmUp?.();
  parentPort.on('message', ([task, text, options]) => parentPort.postMessage(parser[task](text, options)));
  parentPort.postMessage('loaded');`;

export interface ThreadJob {
  /** The parser's bundle. */
  file: string;
  /** The heap that the job may use. */
  heapMib: number;
  /** That is more than its run's own limit. A worker runs one such job at a time, which bounds the memory lent out. */
  isLarge: boolean;
  tenant: string | undefined;
  /** The parser's export, and its arguments. */
  message: [task: string, text: string, options: unknown];
  onStart(): void;
  onResult(result: unknown): void;
  /** What the parser threw, or why its thread ended. */
  onError(error: unknown): void;
}

type State = { name: 'loading' } | { name: 'idle' } | { name: 'quick' | 'slow'; job: ThreadJob };

interface Thread extends Pick<ThreadJob, 'file' | 'heapMib'> {
  worker: Worker;
  state: State;
  /** Ends the state `quick`, or the state `idle`. */
  timer: NodeJS.Timeout | undefined;
}

const threads = new Set<Thread>();
const queue = new Set<ThreadJob>();

const jobOf = ({ state }: Thread): ThreadJob | undefined => ('job' in state ? state.job : undefined);
const suits = (thread: Thread, job: ThreadJob): boolean => thread.file === job.file && thread.heapMib === job.heapMib;

function enter(thread: Thread, state: State, afterMs?: number, then?: () => void): void {
  clearTimeout(thread.timer);
  thread.state = state;
  thread.timer = then && setTimeout(then, afterMs).unref();
}

function stop(thread: Thread): void {
  clearTimeout(thread.timer);
  threads.delete(thread);
  void thread.worker.terminate();
}

function start({ file, heapMib }: ThreadJob): void {
  const resourceLimits = { maxOldGenerationSizeMb: heapMib + THREAD_MIB, maxYoungGenerationSizeMb: YOUNG_MIB };
  const options = { eval: true, workerData: file, resourceLimits, stdout: true, stderr: true };
  const worker = new (process.getBuiltinModule('node:worker_threads').Worker)(THREAD_CODE, options);
  const thread: Thread = { file, heapMib, worker, state: { name: 'loading' }, timer: undefined };
  threads.add(thread);
  worker.on('message', (result) => {
    if (!threads.has(thread)) return;
    jobOf(thread)?.onResult(result);
    enter(thread, { name: 'idle' }, IDLE_MS, () => stop(thread));
    dispatch();
  });
  // A parser that has thrown may be in any state, so the exception is left to end its thread.
  worker.on('error', (error) => {
    if (!threads.has(thread)) return;
    stop(thread);
    const failed = thread.state.name === 'loading' ? [...queue].filter((job) => suits(thread, job)) : [];
    for (const job of failed) queue.delete(job);
    for (const job of [jobOf(thread), ...failed]) job?.onError(error);
    dispatch();
  });
}

function assign(thread: Thread, job: ThreadJob): void {
  queue.delete(job);
  enter(thread, { name: 'quick', job }, SLOW_MS, () => {
    enter(thread, { name: 'slow', job });
    dispatch();
  });
  job.onStart();
  thread.worker.postMessage(job.message);
}

function dispatch(): void {
  for (const job of queue) {
    const all = [...threads];
    const ofTenant = all.filter((thread) => 'job' in thread.state && thread.state.job.tenant === job.tenant);
    if (ofTenant.length >= MAX_THREADS_OF_TENANT) continue;
    if (job.isLarge && all.some((thread) => jobOf(thread)?.isLarge)) continue;
    const suitable = all.filter((thread) => suits(thread, job));
    const idle = suitable.find(({ state }) => state.name === 'idle');
    if (idle) assign(idle, job);
    else if (suitable.every(({ state }) => state.name === 'slow')) {
      const spare = threads.size >= MAX_THREADS && all.find(({ state }) => state.name === 'idle');
      if (spare) stop(spare);
      if (threads.size < MAX_THREADS) start(job);
    }
  }
}

export function submit(job: ThreadJob): void {
  queue.add(job);
  dispatch();
}

/** None of the job's callbacks is called afterwards. */
export function cancel(job: ThreadJob): void {
  queue.delete(job);
  for (const thread of threads) if (jobOf(thread) === job) stop(thread);
  dispatch();
}
