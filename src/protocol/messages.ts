/** What the host and a worker say to each other. A value takes two bodies: its wire's head and tail. */
import type { Reply } from './host-calls.js';
import type { Engine, LimitName, LogLine, Status } from './types.js';

export enum ToWorker {
  Source,
  Forget,
  Run,
  Reply,
  Waited,
  Stop,
  CloseSession,
  Grant,
  Trim,
  WarmUp,
}

/** All that a worker is told of a run. To add a field, write it in `describe` in host/snippets/description.ts. */
export interface RunDescription {
  id: number;
  /** The number of its code, from a `Source` message. */
  source: number;
  tenant?: string;
  timeout: number;
  cpuTimeout: number;
  memoryLimit: number;
  outputLimit: number;
  cutOutput?: number;
  flags: number;
  /** `tenant/filename`. */
  name: string;
  lineOffset?: number;
  columnOffset?: number;
  modules?: [name: string, source: number][];
  packages?: [name: string, source: number][];
  /** The export to call. */
  entry?: string;
  session?: number;
}

export enum RunFlag {
  TypeScript = 1,
  AllowEval = 2,
  Miniapps = 4,
  Network = 8,
  /** Look for syntax errors and run nothing. */
  CheckOnly = 16,
  /** The first run of its session. */
  OpensSession = 32,
  /** A host function started it. Its caller waits for it, so it must not wait for its caller's memory. */
  Nested = 64,
}

export type HostMessage =
  /** Body: the text. It crosses once, and runs name it by number. */
  | [type: ToWorker.Source, source: number]
  | [type: ToWorker.Forget, source: number]
  /** Bodies: params, globals, ocpvars. */
  | [type: ToWorker.Run, run: RunDescription]
  /** Bodies: the value or the error. `tookMs` is the function's own time, without the host's stalls. */
  | [type: ToWorker.Reply, run: number, call: number, kind: Reply, tookMs: number]
  /** Answers `Overdue`: how long the run's oldest unanswered call has taken so far, counted in the same way. */
  | [type: ToWorker.Waited, run: number, tookMs: number]
  | [type: ToWorker.Stop, run: number]
  | [type: ToWorker.CloseSession, session: number]
  /** Answers `Request`, or comes before the first: the worker's share of the memory budget has grown. */
  | [type: ToWorker.Grant, bytes: number]
  /** The budget is short. Give back what is unused, and this much of the idle isolates. */
  | [type: ToWorker.Trim, bytes: number]
  /** It is kept for a session that has not been opened yet. */
  | [type: ToWorker.WarmUp];

export enum ToHost {
  Ready,
  Alive,
  Request,
  Resize,
  Started,
  Returned,
  Log,
  Call,
  Overdue,
  Provisional,
  Stuck,
  Done,
}

/** What a worker says of itself. */
export type WorkerNews =
  /** `whyNotV8` is empty when the engine is V8 or was chosen by name. */
  | [type: ToHost.Ready, engine: Engine, whyNotV8: string]
  | [type: ToHost.Alive]
  /**
   * Asks for a larger share of the memory budget. It replaces the last request, and with no bytes only withdraws that.
   * `isWorking` says whether any of the worker's runs can go on meanwhile. A request that crosses a grant is void.
   */
  | [
      type: ToHost.Request,
      grantsHeard: number,
      bytes: number,
      tenantBytes: number,
      isUnderWay: boolean,
      isWorking: boolean,
    ]
  /** The worker has given back part of its share, or has measured that it holds more. */
  | [type: ToHost.Resize, givenBackBytes: number, overdrawnBytes: number, residentBytes: number];

/** What a worker says of a run that it holds. */
export type RunNews =
  /** The run did not end at once. It is `busy` while it holds a core, and otherwise waits. */
  | [type: ToHost.Started, run: number, elapsedMs: number, busy: boolean]
  /** The run has not begun, and the host may know of a worker that can start it sooner. */
  | [type: ToHost.Returned, run: number]
  /** Body: the text. */
  | [type: ToHost.Log, run: number, level: LogLine['level']]
  /** Bodies: the arguments. */
  | [type: ToHost.Call, run: number, call: number, fn: number]
  /** The run's time is up, unless the host has been stalled while the run waited for it. */
  | [type: ToHost.Overdue, run: number]
  /** Bodies: as for `Done`. The value has settled, and stands even if the deadline comes before the host calls end. */
  | [type: ToHost.Provisional, run: number]
  /** The guest's thread cannot be stopped short of killing the worker. `Done` follows. */
  | [type: ToHost.Stuck, run: number]
  /** Bodies: the value or the exception; the output, if the value's wire does not give it. */
  | [
      type: ToHost.Done,
      run: number,
      status: Status,
      limit: LimitName | null,
      durationMs: number,
      cpuMs: number,
      memoryBytes: number,
      sessionLost: boolean,
    ];

export type WorkerMessage = WorkerNews | RunNews;

export const isRunNews = (message: WorkerMessage): message is RunNews => message[0] >= ToHost.Started;

/** How a worker's stderr starts when it lacks the engine that was asked for. */
export const NO_ENGINE = 'No engine: ';

export const LOG_LEVELS: readonly unknown[] = ['log', 'info', 'warn', 'error', 'debug'] satisfies LogLine['level'][];
const STATUSES: readonly unknown[] = ['ok', 'error', 'timeout', 'memory', 'output', 'aborted', 'crashed'];

type Test = (value: unknown) => boolean;
const amount: Test = (value) => typeof value === 'number' && value >= 0 && value <= Number.MAX_SAFE_INTEGER;
const flag: Test = (value) => typeof value === 'boolean';
const status: Test = (value) => STATUSES.includes(value);
const limit: Test = (value) => value === null || value === 'timeout' || value === 'cpuTimeout';

const FIELDS = new Map<unknown, Test[]>([
  [ToHost.Ready, [(value) => value === 'v8' || value === 'quickjs', (value) => typeof value === 'string']],
  [ToHost.Alive, []],
  [ToHost.Request, [amount, amount, amount, flag, flag]],
  [ToHost.Resize, [amount, amount, amount]],
  [ToHost.Started, [amount, amount, flag]],
  [ToHost.Returned, [amount]],
  [ToHost.Log, [amount, (value) => LOG_LEVELS.includes(value)]],
  [ToHost.Call, [amount, amount, amount]],
  [ToHost.Overdue, [amount]],
  [ToHost.Provisional, [amount]],
  [ToHost.Stuck, [amount]],
  [ToHost.Done, [amount, status, limit, amount, amount, amount, flag]],
]);

export function parseWorkerMessage(untrusted: unknown[]): WorkerMessage {
  const fields = FIELDS.get(untrusted[0]);
  if (!fields?.every((test, index) => test(untrusted[index + 1]))) throw new Error('Malformed message');
  return untrusted as WorkerMessage;
}
