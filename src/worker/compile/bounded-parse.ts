/**
 * Runs a parser on a guest's text. Hostile text can make any parser slow, and the worker must keep time for its other
 * runs. So a parser gets only a short time on the worker's own thread, and otherwise starts again on a thread that is
 * stopped once no run is waiting for it.
 */
import { isDeepStrictEqual } from 'node:util';
import { createContext, Script } from 'node:vm';
import { bundleOf, loadBundle } from '../on-demand.js';
import type { Run } from '../run.js';
import { cancel, submit, type ThreadJob } from './parser-threads.js';

export interface Parser {
  /** Its on-demand bundle, whose exports take a text and options, and give a result that can be cloned. */
  bundle: string;
  /** It is too large to load on the worker's thread, or keeps state that being interrupted would corrupt. */
  needsThread?: boolean;
  /** A text longer than `length` needs at least this heap, whatever the run's memory limit. */
  longText?: { length: number; heapMib: number };
}

type Bundle = Record<string, (text: string, options: unknown) => unknown> & {
  /** Texts up to this long are always quick, and need no timer. */
  QUICK_LENGTH?: number;
};

const SLICE_MS = 20;
/** A longer text would not be done within the slice. */
const MAX_INLINE_LENGTH = 64 * 1024;
/** A thread's heap is fixed when it starts. Runs whose memory limit is this or less share threads. */
const MIN_HEAP_MIB = 128;
/** How long a job goes on after its last run has ended. It usually finishes, and its result and its thread are kept. */
const AFTER_LAST_RUN_MS = 1000;

let timed: { script: Script; context: { work?: () => unknown } } | undefined;

function withinSlice(work: () => unknown): unknown {
  timed ??= { script: new Script('work()'), context: createContext({}) };
  timed.context.work = work;
  try {
    return timed.script.runInContext(timed.context, { timeout: SLICE_MS });
  } finally {
    timed.context.work = undefined;
  }
}

type Work = Pick<ThreadJob, 'file' | 'heapMib' | 'isLarge' | 'tenant' | 'message'>;

/** Runs of one source often arrive together, and all wait for one job. */
class SharedJob {
  static readonly #unfinished = new Set<SharedJob>();

  readonly started: Promise<void>;
  readonly result: Promise<unknown>;
  readonly #work: Work;
  readonly #job: ThreadJob;
  #runs = 0;
  #cancelling: NodeJS.Timeout | undefined;

  static of(work: Work): SharedJob {
    return [...SharedJob.#unfinished].find((job) => isDeepStrictEqual(job.#work, work)) ?? new SharedJob(work);
  }

  private constructor(work: Work) {
    this.#work = work;
    const job = { ...work } as ThreadJob;
    this.#job = job;
    this.result = new Promise((onResult, onError) => Object.assign(job, { onResult, onError })).finally(() => {
      clearTimeout(this.#cancelling);
      SharedJob.#unfinished.delete(this);
    });
    this.started = new Promise((onStart, onError) => {
      job.onStart = onStart;
      this.result.catch(onError);
    });
    SharedJob.#unfinished.add(this);
    submit(job);
  }

  /** Keeps the job going until the signal aborts. */
  join(signal: AbortSignal): void {
    this.#runs++;
    clearTimeout(this.#cancelling);
    const leave = (): void => {
      if (--this.#runs > 0 || !SharedJob.#unfinished.has(this)) return;
      this.#cancelling = setTimeout(() => {
        cancel(this.#job);
        this.#job.onError(signal.reason);
      }, AFTER_LAST_RUN_MS).unref();
    };
    if (signal.aborted) leave();
    else signal.addEventListener('abort', leave);
  }
}

async function onThread(run: Run, { bundle, longText }: Parser, message: Work['message']): Promise<unknown> {
  const ownMib = Math.max(run.memoryLimitMib, MIN_HEAP_MIB);
  const heapMib = Math.max(ownMib, longText && message[1].length > longText.length ? longText.heapMib : 0);
  const job = SharedJob.of({ file: bundleOf(bundle), heapMib, isLarge: heapMib > ownMib, tenant: run.tenant, message });
  job.join(run.signal);
  // The threads are busy with other runs' texts until then, or are loading.
  await job.started.finally(run.excuse(Number.POSITIVE_INFINITY));
  return run.charge(() => job.result);
}

/** Throws or rejects with what the parser threw. All of its time but the loading is charged to the run. */
export function parseBounded<Result>(
  run: Run,
  parser: Parser,
  task: string,
  text: string,
  options?: unknown,
): Result | Promise<Result> {
  if (!parser.needsThread && text.length <= MAX_INLINE_LENGTH) {
    const bundle = loadBundle<Bundle>(parser.bundle);
    const work = (): unknown => bundle[task]?.(text, options);
    try {
      return run.charge(text.length <= (bundle.QUICK_LENGTH ?? 0) ? work : () => withinSlice(work)) as Result;
    } catch (thrown) {
      if ((thrown as { code?: unknown } | undefined)?.code !== 'ERR_SCRIPT_EXECUTION_TIMEOUT') throw thrown;
    }
  }
  return onThread(run, parser, [task, text, options]) as Promise<Result>;
}

export const JAVASCRIPT: Parser = { bundle: 'compile/parsers/javascript' };
export const TYPESCRIPT: Parser = {
  bundle: 'compile/parsers/typescript',
  needsThread: true,
  // The emitter holds up to 300 bytes for each character of source, so this heap takes more than a megabyte of it.
  longText: { length: 384 * 1024, heapMib: 384 },
};
