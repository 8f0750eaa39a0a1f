/** One run, as its worker knows it. The scheduler owns its state. */
import { free } from '../protocol/free.js';
import { LOG_LEVELS, type RunDescription, RunFlag, ToHost } from '../protocol/messages.js';
import { ContextFlag } from '../protocol/turns.js';
import type { LogLine, Status } from '../protocol/types.js';
import { encode } from '../protocol/value/encode.js';
import { lengthOf, lengthOfPart, type Part } from '../protocol/value/format.js';
import type { Compiled } from './compile/compiled.js';
import { passed } from './garbage.js';
import { Clock, type TimeLimit } from './limits/clock.js';
import { WorkMeter } from './limits/work-meter.js';
import { send } from './outbox.js';
import type { PostedWire } from './posted-text.js';
import { type Source, sourceById } from './sources.js';

/** How a run ended: its status, and the bodies of the `Done` message. */
export interface Ending {
  status: Status;
  limit?: TimeLimit;
  wire?: PostedWire;
  output?: string;
}

export const failure = (exception: { name: string; message: string; stack: string; code?: string }): Ending => ({
  status: 'error',
  wire: encode(exception, { name: 'exception' }),
});

/** docs/architecture.md has the diagram. */
export type RunState =
  /** It has not begun, and is in the ready queue. */
  | 'queued'
  /** Its source is being parsed on a helper thread. */
  | 'compiling'
  /** Its turns are on its isolate, perhaps behind those of others in its batch. */
  | 'computing'
  /** Its guest waits for a reply or a timer, and has no thread. */
  | 'waiting'
  /** Its guest's thread sleeps in a synchronous call. */
  | 'blocked'
  /** What it waited for has come, and it is in the ready queue. */
  | 'ready'
  /** Its isolate has been disposed of, and its guest's code has yet to stop. */
  | 'stopping'
  | 'done';

const NO_ROWS: [name: string, source: number][] = [];

export class Run {
  readonly id: number;
  readonly source: Source;
  readonly tenant: string | undefined;
  readonly memoryLimitMib: number;
  readonly outputLimit: number;
  readonly cutOutput: number | undefined;
  readonly flags: number;
  readonly name: string;
  readonly lineOffset: number;
  readonly columnOffset: number;
  readonly modules: [name: string, source: number][];
  readonly moduleSources: Source[];
  readonly packages: [name: string, source: number][];
  readonly packageSources: Source[];
  readonly entry: string | null;
  /** 0 for none. */
  readonly session: number;
  /** The wires of params, globals and ocpvars. */
  readonly inputs: Part[];

  readonly contextFlags: number;
  /** Runs with the same key may follow one another in an isolate. */
  readonly isolateKey: string;
  /** Runs with the same key may follow one another in a context. */
  readonly contextKey: string;
  /** Who shares a core fairly with whom: its session, or else its tenant. */
  readonly party: number | string | undefined;
  readonly clock: Clock;

  /** What services key a guest's handles on. A session's runs share one, which lasts as long as its context. */
  owner: object = this;
  compiled: Compiled | undefined;

  #state: RunState = 'queued';
  #cause: Ending | undefined;
  /** What the host has been told of it. */
  #announced: 'nothing' | 'busy' | 'resting' = 'nothing';
  #memoryBytes = 0;
  #largestMessage = 0;
  #callsInFlight = 0;
  #work: WorkMeter | undefined;
  #deadline: NodeJS.Timeout | undefined;
  #abort: AbortController | undefined;

  constructor(description: RunDescription, inputs: Part[]) {
    this.id = description.id;
    this.source = sourceById(description.source);
    this.tenant = description.tenant;
    this.memoryLimitMib = description.memoryLimit;
    this.outputLimit = description.outputLimit;
    this.cutOutput = description.cutOutput;
    this.flags = description.flags;
    this.name = description.name;
    this.lineOffset = description.lineOffset ?? 0;
    this.columnOffset = description.columnOffset ?? 0;
    this.modules = description.modules ?? NO_ROWS;
    this.moduleSources = this.modules.map(([, id]) => sourceById(id));
    this.packages = description.packages ?? NO_ROWS;
    this.packageSources = this.packages.map(([, id]) => sourceById(id));
    this.entry = description.entry ?? null;
    this.session = description.session ?? 0;
    this.clock = new Clock(description.timeout, description.cpuTimeout);
    this.inputs = inputs;
    for (const input of inputs) this.crossed(lengthOfPart(input));

    this.contextFlags =
      (this.has(RunFlag.AllowEval) ? ContextFlag.AllowEval : 0) |
      (this.has(RunFlag.Miniapps) ? ContextFlag.Miniapps : 0);
    this.isolateKey = `${this.memoryLimitMib} ${this.tenant ?? ''}`;
    const code =
      this.tenant === undefined ? [this.source, ...this.moduleSources, ...this.packageSources].map(({ id }) => id) : '';
    this.contextKey = `${this.contextFlags} ${code} ${this.isolateKey}`;
    this.party = this.session || this.tenant;
  }

  has(flag: RunFlag): boolean {
    return (this.flags & flag) !== 0;
  }

  get state(): RunState {
    return this.#state;
  }

  /** For the scheduler alone. Once the run is being stopped, all that was started on its behalf stops too. */
  moveTo(state: RunState): void {
    this.#state = state;
    this.clock.endWait();
    if (state !== 'stopping' && state !== 'done') return;
    clearTimeout(this.#deadline);
    this.#work?.close();
    this.#abort?.abort();
    if (state === 'done') for (const input of this.inputs.splice(0)) free(input);
  }

  /** Why it must end. The first cause wins, and the run sends the host nothing more. */
  get cause(): Ending | undefined {
    return this.#cause;
  }

  setCause(ending: Ending): Ending {
    this.#cause ??= ending;
    return this.#cause;
  }

  /** The ending for a time limit that it has passed. */
  get overtime(): Ending | undefined {
    const limit = this.clock.passedLimit;
    return limit && { status: 'timeout', limit };
  }

  /** Calls `onDeadline` once, no later than its `timeout` can come. While a timer is set, it sets no other. */
  watchDeadline(onDeadline: (run: Run) => void): void {
    this.#deadline ??= setTimeout(
      () => {
        this.#deadline = undefined;
        onDeadline(this);
      },
      Math.ceil(this.clock.timeoutMs - this.clock.elapsedMs),
    );
  }

  /** Whether the host counts it as begun, so that it cannot be handed back. */
  get isAnnounced(): boolean {
    return this.#announced !== 'nothing';
  }

  /** Tells the host that the run has not ended at once, or that it has taken or left a core. */
  announce(isBusy: boolean): void {
    const news = isBusy ? 'busy' : 'resting';
    if (this.#announced !== news) send([ToHost.Started, this.id, this.clock.elapsedMs, isBusy]);
    this.#announced = news;
  }

  get memoryBytes(): number {
    return this.#memoryBytes;
  }

  recordMemory(bytes: number): void {
    this.#memoryBytes = Math.max(this.#memoryBytes, Math.round(bytes));
  }

  /** The longest message that crossed for it. Copies of it are not the guest's memory. */
  get largestMessage(): number {
    return this.#largestMessage;
  }

  crossed(length: number): void {
    this.#largestMessage = Math.max(this.#largestMessage, length);
    passed(length);
  }

  log(untrustedLevel: string, line: PostedWire): void {
    const level = LOG_LEVELS.includes(untrustedLevel) ? (untrustedLevel as LogLine['level']) : 'log';
    this.crossed(lengthOf(line));
    if (!this.#cause) send([ToHost.Log, this.id, level], line.tail);
  }

  get waitsForHost(): boolean {
    return this.#callsInFlight > 0;
  }

  callHost(call: number, fn: number, args: PostedWire): void {
    this.#callsInFlight++;
    this.crossed(lengthOf(args));
    if (!this.#cause) send([ToHost.Call, this.id, call, fn], args.head, args.tail);
  }

  /** A call has had its last reply. */
  answered(): void {
    this.#callsInFlight--;
  }

  /** Gives the host the value that stands if the deadline comes before the run's host calls have ended. */
  settle(value: PostedWire, output: string): void {
    this.crossed(lengthOf(value));
    if (!this.#cause) send([ToHost.Provisional, this.id], value.head, value.tail, output);
  }

  /** Does work for the run outside its isolate, and charges it. For a promise, that is what helper threads compute. */
  charge<T>(work: () => T): T {
    if (this.#state === 'stopping' || this.#state === 'done') return work();
    this.#work ??= new WorkMeter(this.clock);
    return this.#work.charge(work);
  }

  /** Up to `maxMs` of the CPU time that is spent for the run before the returned function is called is not charged. */
  excuse(maxMs: number): () => void {
    this.#work ??= new WorkMeter(this.clock);
    return this.#work.excuse(maxMs);
  }

  /** Aborts when the run ends. Work done on its behalf stops then. */
  get signal(): AbortSignal {
    this.#abort ??= new AbortController();
    if (this.#state === 'stopping' || this.#state === 'done') this.#abort.abort();
    return this.#abort.signal;
  }
}
