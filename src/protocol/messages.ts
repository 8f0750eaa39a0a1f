/**
 * What the host and a worker say to each other. A message is a tuple, so that renaming properties cannot change it.
 * A value takes two bodies: its wire's head and tail.
 */
import type { Engine, LogLine, Status } from './types.js';

export enum ToWorker {
  Source,
  Forget,
  Run,
  Reply,
  Stop,
  CloseSession,
}

export type RunHead = [
  type: ToWorker.Run,
  run: number,
  source: number,
  tenant: string | null,
  timeout: number,
  cpuTimeout: number,
  memoryLimit: number,
  outputLimit: number,
  flags: number,
  /** `tenant/filename`. */
  name: string,
  lineOffset: number,
  columnOffset: number,
  modules: [name: string, source: number][],
  /** 0 for none. */
  session: number,
  entry: string | null,
  packages: [name: string, source: number][],
];

export enum RunFlag {
  TypeScript = 1,
  AllowEval = 2,
  Miniapps = 4,
  Network = 8,
  /** Look for syntax errors and run nothing. */
  CheckOnly = 16,
  /** The first run of its session. */
  OpensSession = 32,
  /** It has been moved to the worker for suspects, so it cannot be moved again. */
  Apart = 64,
}

export type HostMessage =
  /** Body: the text. It crosses once, and runs name it by number. */
  | [type: ToWorker.Source, source: number]
  | [type: ToWorker.Forget, source: number]
  /** Bodies: params, globals, ocpvars. */
  | RunHead
  /** Bodies: the value, or `{ name, message, code }`. */
  | [type: ToWorker.Reply, run: number, call: number, ok: boolean]
  | [type: ToWorker.Stop, run: number]
  | [type: ToWorker.CloseSession, session: number];

export enum ToHost {
  Ready,
  Started,
  Returned,
  Log,
  Call,
  Done,
  Stuck,
}

export type WorkerMessage =
  /** `whyNotV8` is empty when the engine is V8 or was chosen by name. */
  | [type: ToHost.Ready, engine: Engine, whyNotV8: string]
  /** The run did not end at once. It is `busy` while it holds a core, and otherwise waits. */
  | [type: ToHost.Started, run: number, elapsedMs: number, busy: boolean]
  /** The worker gives the run back. `apart` asks for a worker where it has no company. */
  | [type: ToHost.Returned, run: number, apart: boolean]
  /** Body: the text. */
  | [type: ToHost.Log, run: number, level: LogLine['level']]
  /** Bodies: the arguments. */
  | [type: ToHost.Call, run: number, call: number, fn: number]
  /** Bodies: the value or the exception; the output, if the value's wire does not give it. */
  | [
      type: ToHost.Done,
      run: number,
      status: Status,
      durationMs: number,
      cpuMs: number,
      memoryBytes: number,
      sessionLost: boolean,
      harmedOthers: boolean,
    ]
  /** The run cannot be stopped short of killing the worker. */
  | [type: ToHost.Stuck, run: number, status: Status];

/** How a worker's stderr starts when it lacks the engine that was asked for. */
export const NO_ENGINE = 'No engine: ';

export const LOG_LEVELS: readonly unknown[] = ['log', 'info', 'warn', 'error', 'debug'] satisfies LogLine['level'][];
const ENDINGS: readonly unknown[] = ['ok', 'error', 'timeout', 'memory', 'output', 'aborted', 'crashed'];

type Test = (value: unknown) => boolean;
const amount: Test = (value) => typeof value === 'number' && value >= 0 && value <= Number.MAX_SAFE_INTEGER;
const flag: Test = (value) => typeof value === 'boolean';
const ending: Test = (value) => ENDINGS.includes(value);

const FIELDS = new Map<unknown, Test[]>([
  [ToHost.Ready, [(value) => value === 'v8' || value === 'quickjs', (value) => typeof value === 'string']],
  [ToHost.Started, [amount, amount, flag]],
  [ToHost.Returned, [amount, flag]],
  [ToHost.Log, [amount, (value) => LOG_LEVELS.includes(value)]],
  [ToHost.Call, [amount, amount, amount]],
  [ToHost.Done, [amount, ending, amount, amount, amount, flag, flag]],
  [ToHost.Stuck, [amount, ending]],
]);

export function parseWorkerMessage(untrusted: unknown[]): WorkerMessage {
  const fields = FIELDS.get(untrusted[0]);
  if (!fields?.every((test, index) => test(untrusted[index + 1]))) throw new Error('Malformed message');
  return untrusted as WorkerMessage;
}
