/** One run, as its worker knows it. */
import { LOG_LEVELS, RunFlag, type RunHead, ToHost } from '../protocol/messages.js';
import { Flavour } from '../protocol/turns.js';
import type { LogLine, Status } from '../protocol/types.js';
import { encode } from '../protocol/value/encode.js';
import { lengthOf, lengthOfPart, type Part, type Wire } from '../protocol/value/format.js';
import type { Compiled } from './compile/compiled.js';
import { passed } from './garbage.js';
import { send } from './outbox.js';
import { type Source, sourceById } from './sources.js';

/** How a run ended: its status, and the bodies of the `Done` message. */
export interface Ending {
  status: Status;
  wire?: Wire;
  output?: string;
  /** Its tenant, or else its source, should be kept apart from now on. */
  harmedOthers?: boolean;
  /** Called with true in place of ending the run, once its code has stopped; with false if it is stuck, and has ended. */
  detained?: (isDetained: boolean) => void;
}

export const failure = (exception: { name: string; message: string; stack: string; code?: string }): Ending => ({
  status: 'error',
  wire: encode(exception, { name: 'exception' }),
});

export class Run {
  readonly id: number;
  readonly source: Source;
  readonly tenant: string | undefined;
  readonly timeoutMs: number;
  readonly cpuTimeoutMs: number;
  readonly memoryLimitMib: number;
  readonly outputLimit: number;
  readonly flags: number;
  readonly name: string;
  readonly lineOffset: number;
  readonly columnOffset: number;
  readonly modules: [name: string, source: number][];
  readonly moduleSources: Source[];
  readonly packages: [name: string, source: number][];
  readonly packageSources: Source[];
  readonly entry: string | null;
  readonly session: number;
  /** The wires of params, globals and ocpvars. */
  readonly inputs: Part[];

  readonly flavour: number;
  /** Runs with the same key may follow one another in an isolate. */
  readonly isolateKey: string;
  /** Runs with the same key may follow one another in a context. */
  readonly contextKey: string;

  /** What services key a guest's handles on. A session's runs share one, which lasts as long as its context. */
  owner: object = this;
  compiled: Compiled | undefined;
  /** When its clock began to run, by `performance.now`; undefined while it is stopped. */
  #startedAt: number | undefined;
  #earlierMs = 0;
  /** CPU time spent for it outside its isolate, and inside. */
  workerCpuMs = 0;
  isolateCpuMs = 0;
  memoryBytes = 0;
  /** The longest message that crossed for it. Copies of it are not the guest's memory. */
  largestMessage = 0;
  /** What a thread that works for it takes, before it has done any work. */
  threadBytes = 0;
  /** What the host has been told of it. */
  announced: 'nothing' | 'busy' | 'waiting' = 'nothing';
  /** It has logged or called the host, so it cannot be started again. */
  visible = false;
  /** The host has asked to stop it. */
  aborted = false;
  deadline: NodeJS.Timeout | undefined;
  #abort: AbortController | undefined;

  constructor(head: RunHead, inputs: Part[]) {
    this.id = head[1];
    this.source = sourceById(head[2]);
    this.tenant = head[3] ?? undefined;
    this.timeoutMs = head[4];
    this.cpuTimeoutMs = head[5];
    this.memoryLimitMib = head[6];
    this.outputLimit = head[7];
    this.flags = head[8];
    this.name = head[9];
    this.lineOffset = head[10];
    this.columnOffset = head[11];
    this.modules = head[12];
    this.moduleSources = this.modules.map(([, id]) => sourceById(id));
    this.session = head[13];
    this.entry = head[14];
    this.packages = head[15];
    this.packageSources = this.packages.map(([, id]) => sourceById(id));
    this.inputs = inputs;
    for (const input of inputs) this.crossed(lengthOfPart(input));

    this.flavour =
      (this.has(RunFlag.AllowEval) ? Flavour.AllowEval : 0) | (this.has(RunFlag.Miniapps) ? Flavour.Miniapps : 0);
    this.isolateKey = `${this.memoryLimitMib} ${this.tenant ?? ''}`;
    const code =
      this.tenant === undefined ? [this.source, ...this.moduleSources, ...this.packageSources].map(({ id }) => id) : '';
    this.contextKey = `${this.flavour} ${code} ${this.isolateKey}`;
  }

  has(flag: RunFlag): boolean {
    return (this.flags & flag) !== 0;
  }

  crossed(length: number): void {
    this.largestMessage = Math.max(this.largestMessage, length);
    passed(length);
  }

  log(untrustedLevel: string, line: Wire): void {
    const level = LOG_LEVELS.includes(untrustedLevel) ? (untrustedLevel as LogLine['level']) : 'log';
    this.visible = true;
    this.crossed(lengthOf(line));
    send([ToHost.Log, this.id, level], line.tail);
  }

  callHost(call: number, fn: number, args: Wire): void {
    this.visible = true;
    this.crossed(lengthOf(args));
    send([ToHost.Call, this.id, call, fn], args.head, args.tail);
  }

  startClock(): void {
    this.#startedAt ??= performance.now();
  }

  /** `keep` is false for a run that turned out not to have begun. */
  stopClock(keep = true): void {
    if (keep) this.#earlierMs = this.elapsedMs;
    this.#startedAt = undefined;
  }

  /** Does work for a run whose own code has not started, with its clocks running. */
  charge<T>(work: () => T): T {
    if (this.#startedAt !== undefined) return work();
    this.startClock();
    const stop = (): void => {
      this.stopClock();
      this.workerCpuMs = this.#earlierMs;
    };
    let result: T | undefined;
    try {
      result = work();
      return result;
    } finally {
      if (result instanceof Promise) result.then(stop, stop);
      else stop();
    }
  }

  get elapsedMs(): number {
    return this.#earlierMs + (this.#startedAt === undefined ? 0 : performance.now() - this.#startedAt);
  }

  get cpuMs(): number {
    return this.workerCpuMs + this.isolateCpuMs;
  }

  get isOverTime(): boolean {
    return this.elapsedMs > this.timeoutMs || this.cpuMs > this.cpuTimeoutMs;
  }

  /** Aborts when the run ends. Work done on its behalf stops then. */
  get signal(): AbortSignal {
    this.#abort ??= new AbortController();
    return this.#abort.signal;
  }

  /** Stops all that was started on its behalf. */
  release(): void {
    clearTimeout(this.deadline);
    this.#abort?.abort();
  }
}
