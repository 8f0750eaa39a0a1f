/**
 * Runs a tool: a parser or compiler that works on a guest's text. Each file of tools/ is one, and is loaded when
 * first wanted. Hostile text can make a tool slow, and the worker must keep time for its other runs. So a tool gets
 * only a short time here, and otherwise starts again on a thread, which is stopped if the run ends first.
 */

import { once } from 'node:events';
import { join } from 'node:path';
import { createContext, Script } from 'node:vm';
import type { Worker } from 'node:worker_threads';
import { MIB } from '../protocol/limits.js';
import type { Run } from './run.js';

/** A tool's exports take a text and options, and their results can be cloned. */
type Tool = Record<string, (text: string, options: unknown) => unknown> & {
  /** Texts up to this long are always quick, and need no timer. */
  QUICK_LENGTH?: number;
};

const SLICE_MS = 20;
/** A longer text would not be done within the slice. */
const MAX_INLINE_LENGTH = 64 * 1024;
/** What a thread needs before it has read any text. */
const THREAD_MIB = 32;
/** Node lets a thread pass its limit by 16 MiB while it stops. If more is promoted at once, V8 ends the whole worker. */
const YOUNG_MIB = 12;

/** How long a thread that has finished is kept. Starting one, and running its tool cold, costs more than most jobs. */
const SPARE_MS = 5000;

const THREAD = `
  const { parentPort, workerData } = require('node:worker_threads');
  const tool = require(workerData);
  parentPort.on('message', ([job, text, options]) => parentPort.postMessage(tool[job](text, options)));
  parentPort.postMessage('loaded');`;

let spare: { key: string; thread: Worker; expiry: NodeJS.Timeout } | undefined;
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

function dropSpare(): void {
  clearTimeout(spare?.expiry);
  void spare?.thread.terminate();
  spare = undefined;
}

function takeSpare(key: string): Worker | undefined {
  if (spare?.key !== key) return undefined;
  const { thread, expiry } = spare;
  clearTimeout(expiry);
  spare = undefined;
  return thread;
}

function startThread(file: string, memoryLimitMib: number): Worker {
  const threads = require('node:worker_threads') as typeof import('node:worker_threads');
  const resourceLimits = { maxOldGenerationSizeMb: memoryLimitMib + THREAD_MIB, maxYoungGenerationSizeMb: YOUNG_MIB };
  const thread = new threads.Worker(THREAD, {
    eval: true,
    workerData: file,
    resourceLimits,
    stdout: true,
    stderr: true,
  });
  // A job hears of its own errors. One that comes later must not end the worker.
  return thread.on('error', () => spare?.thread === thread && dropSpare());
}

async function onThread(run: Run, file: string, job: unknown[]): Promise<unknown> {
  const key = `${run.memoryLimitMib} ${file}`;
  const kept = takeSpare(key);
  const thread = kept ?? startThread(file, run.memoryLimitMib);
  const nextMessage = async (): Promise<unknown> => (await once(thread, 'message', { signal: run.signal }))[0];
  run.threadBytes = THREAD_MIB * MIB;
  try {
    if (!kept) await nextMessage();
    thread.postMessage(job);
    const result = await run.charge(nextMessage);
    dropSpare();
    spare = { key, thread, expiry: setTimeout(dropSpare, SPARE_MS).unref() };
    return result;
  } catch (thrown) {
    void thread.terminate();
    throw thrown;
  }
}

const fileOf = (tool: string): string => join(__dirname, 'tools', `${tool}.cjs`);

/** A tool's exports, for a service that bounds its own use of them. */
export const loadTool = <Exports>(name: string): Exports => require(fileOf(name));

/** Throws or rejects with what the tool threw. All of its time but the loading is charged to the run. */
export function useTool<Result>(
  run: Run,
  name: string,
  job: string,
  text: string,
  options?: unknown,
): Result | Promise<Result> {
  if (text.length <= MAX_INLINE_LENGTH) {
    const tool = loadTool<Tool>(name);
    const work = (): unknown => tool[job]?.(text, options);
    try {
      return run.charge(text.length <= (tool.QUICK_LENGTH ?? 0) ? work : () => withinSlice(work)) as Result;
    } catch (thrown) {
      if ((thrown as { code?: unknown } | undefined)?.code !== 'ERR_SCRIPT_EXECUTION_TIMEOUT') throw thrown;
    }
  }
  return onThread(run, fileOf(name), [job, text, options]) as Promise<Result>;
}
