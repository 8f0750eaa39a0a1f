/**
 * Runs a tool: a parser or compiler that works on a guest's text. Each file of tools/ is one, and is loaded when
 * first wanted. Hostile text can make a tool slow, and the worker must keep time for its other runs. So a tool gets
 * only a short time here, and otherwise starts again on a thread that ends with the run.
 */
import { join } from 'node:path';
import { createContext, Script } from 'node:vm';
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

const THREAD = `
  const { parentPort, workerData: [file, job, text, options] } = require('node:worker_threads');
  const tool = require(file);
  parentPort.postMessage('loaded');
  parentPort.postMessage(tool[job](text, options));`;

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

function onThread(run: Run, workerData: unknown[]): Promise<unknown> {
  const { Worker } = require('node:worker_threads') as typeof import('node:worker_threads');
  const resourceLimits = { maxOldGenerationSizeMb: run.memoryLimitMib + THREAD_MIB };
  const thread = new Worker(THREAD, { eval: true, workerData, resourceLimits, stdout: true, stderr: true });
  const stop = (): void => void thread.terminate();
  run.signal.addEventListener('abort', stop);
  run.threadBytes = THREAD_MIB * 2 ** 20;
  const result: Promise<unknown> = new Promise((resolve, reject) => {
    thread.once('error', reject).once('exit', reject);
    // The first message says that the tool is loaded.
    thread.once('message', () => {
      thread.once('message', resolve);
      run.charge(() => result);
    });
  }).finally(() => run.signal.removeEventListener('abort', stop));
  return result;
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
  return onThread(run, [fileOf(name), job, text, options]) as Promise<Result>;
}
