/** One snippet run, as the host knows it: its inputs, its logs and host calls, and its one result. The dispatcher owns its state. */
import { AsyncResource } from 'node:async_hooks';
import { Reply } from '../../protocol/host-calls.js';
import { MIB } from '../../protocol/limits.js';
import type { Engine, LogLine, SnippetResult } from '../../protocol/types.js';
import { lengthOf, type Wire } from '../../protocol/value/format.js';
import { HostCalls } from '../host-calls.js';
import type { SnippetRequest } from '../options.js';
import { baseResult, setOutput } from '../result.js';
import { type Cause, RunScope } from '../run-scope.js';
import { CutLogs } from './cut-logs.js';
import { DecodeQueue } from './decode-queue.js';
import { currentRun, HostFunctions } from './host-functions.js';
import { encodeInputs, encoderFor, type Inputs, NO_INPUTS } from './inputs.js';
import { type Outcome, readOutcome } from './outcome.js';
import type { SessionState } from './session-state.js';
import { CallTimer } from './stall-clock.js';

/** Empty lines cost no output, but each costs the host memory. */
const MAX_LOG_LINES = 1_000_000;

/** docs/architecture.md has the diagram. */
export type RunState =
  /** An earlier run of its session has not ended. */
  | 'waiting-turn'
  /** Its network is opening, or its packages are being bundled. */
  | 'preparing'
  | 'queued'
  /** A worker has it. Most runs go from here to their result. */
  | 'sent'
  /** Its worker has said that it did not end at once. */
  | 'started'
  /** Its result has come, and is being read. */
  | 'decoding'
  | 'done';

export interface Usage {
  durationMs: number;
  cpuMs: number;
  memoryBytes: number;
}

/** A value or an exception as a worker sent it. */
export interface Encoded {
  untrustedWire: Wire;
  untrustedOutput: string;
}

/** Where the replies to a run's host calls go. */
export type ReplyTo = (call: number, kind: Reply, tookMs: number, wire: Wire) => void;

export interface RunTerms {
  /** The one that is likely to run it. */
  engine: Engine;
  session?: SessionState;
  /** Look for syntax errors, and run nothing. */
  isCheck?: boolean;
}

interface Settlers {
  resolve(result: SnippetResult | Promise<SnippetResult>): void;
  reject(error: unknown): void;
}

export class Run {
  readonly request: SnippetRequest;
  readonly tenant: string | undefined;
  readonly source: string;
  /** Who shares a core fairly with whom: its session, or else its tenant. */
  readonly party: number | string | undefined;
  readonly session: SessionState | undefined;
  readonly isCheck: boolean;
  /** A host function started it, and waits for it. */
  readonly isNested = currentRun() !== undefined;
  readonly scope: RunScope;

  #state: RunState = 'waiting-turn';
  /**
   * A run lets go of its inputs and its result as soon as it can. The Maps and Sets that it has left keep it until the
   * next full collection, in tables that V8 has replaced, and every collection before that would copy all that it holds.
   */
  #inputs: Inputs;
  #result: Promise<SnippetResult> | undefined;
  #settlers: Settlers | undefined;
  #restarts = 0;
  #returns = 0;
  #hasSideEffects = false;
  #largestMessage: number;
  #roomBytes: number;
  #logs: LogLine[] = [];
  /** With the option `cutOutput`, it takes the lines in place of `#logs`. */
  #cutLogs: CutLogs | undefined;
  #provisional: Encoded | undefined;
  #replyTo: ReplyTo | undefined;
  #callTimer: CallTimer | undefined;
  #onDone: (() => void)[] = [];
  readonly #calls: HostCalls;
  /** The caller's async context, for `onLog`, which would otherwise get that of whoever started the worker. */
  readonly #caller: AsyncResource | undefined;
  readonly #decoding = new DecodeQueue();

  /** `inCalls` runs a function in the async context that the run's host functions are to have. */
  constructor(
    request: SnippetRequest,
    { engine, session, isCheck = false }: RunTerms,
    inCalls = <T>(make: () => T) => make(),
  ) {
    this.request = request;
    this.tenant = request.tenant;
    this.source = request.code;
    this.party = session?.id ?? request.tenant;
    this.session = session;
    this.isCheck = isCheck;
    // The functions that a session is opened with last as long as it does.
    const functions = session?.isOpening ? session.functions : new HostFunctions(session?.functions);
    const encoder = encoderFor(engine, request);
    this.#inputs = encodeInputs(request, functions, encoder);
    this.#calls = inCalls(
      () =>
        new HostCalls(functions, {
          id: request.runId,
          tenant: this.tenant,
          limit: request.hostCallLimit ?? Number.POSITIVE_INFINITY,
          encoder,
          network: () => this.scope.network,
          reply: (call, kind, wire) => this.#reply(call, kind, wire),
          overLimit: () => this.scope.stop({ status: 'error', limit: 'hostCallLimit' }),
        }),
    );
    this.#largestMessage = this.#inputs.reduce((sum, wire) => sum + lengthOf(wire), 0);
    this.#roomBytes = request.outputLimit;
    this.#caller = request.onLog ? new AsyncResource('Glovebox') : undefined;
    this.#result = new Promise((resolve, reject) => {
      this.#settlers = { resolve, reject };
    });
    this.scope = new RunScope(request.signal);
    this.#checkSize();
  }

  /** For whoever made the run, once. */
  takeResult(): Promise<SnippetResult> {
    const result = this.#result as Promise<SnippetResult>;
    this.#result = undefined;
    return result;
  }

  get inputs(): Inputs {
    return this.#inputs;
  }

  get state(): RunState {
    return this.#state;
  }

  /** For the dispatcher alone. `replyTo` comes with the state `sent`. */
  moveTo(state: 'preparing' | 'queued' | 'sent' | 'started', replyTo = this.#replyTo): void {
    this.#state = state;
    this.#replyTo = replyTo;
  }

  /** It has called the host or `onLog`, so it cannot be started again. */
  get hasSideEffects(): boolean {
    return this.#hasSideEffects;
  }

  /** How many workers have died under it, and how many times one has handed it back. */
  get restarts(): number {
    return this.#restarts;
  }

  get returns(): number {
    return this.#returns;
  }

  /** The longest message that crossed into its guest. */
  get largestMessage(): number {
    return this.#largestMessage;
  }

  /** The size of what its worker has sent and the host has yet to read. */
  get unreadLength(): number {
    return this.#decoding.backlog;
  }

  /** How long its oldest unanswered host call has taken. */
  get longestCallMs(): number {
    return this.#callTimer?.longestMs ?? 0;
  }

  whenDone(listener: () => void): void {
    if (this.#state === 'done') listener();
    else this.#onDone.push(listener);
  }

  /** Forgets an attempt that had no effect. */
  rewind(why: 'returned' | 'restarted'): void {
    if (why === 'returned') this.#returns++;
    else this.#restarts++;
    this.#logs = [];
    this.#cutLogs = undefined;
    this.#roomBytes = this.request.outputLimit;
    this.#provisional = undefined;
  }

  /** The run is being stopped: its host functions hear so, and no more of them are called. */
  closeCalls(): void {
    this.#calls.close();
  }

  log(level: LogLine['level'], text: string): void {
    if (this.scope.cause) return;
    if (!this.request.cutOutput) this.#roomBytes -= Buffer.byteLength(text);
    if (this.#roomBytes < 0 || this.#logs.length === MAX_LOG_LINES) this.scope.stop({ status: 'output' });
    else this.#addLog({ level, text });
  }

  /** Throws only if the worker has broken the protocol. */
  call(call: number, untrustedFunction: number, untrustedArgs: Wire): void {
    if (this.scope.cause) return;
    const steps = this.#calls.answer(call, untrustedFunction, untrustedArgs);
    this.#hasSideEffects = true;
    this.#callTimer ??= new CallTimer();
    this.#callTimer.begin(call);
    this.#decoding.add(untrustedArgs, this.#callTimer.watch(steps));
  }

  /** Keeps a value that has settled while host calls go on. It stands if the deadline comes first. */
  settle(value: Encoded): void {
    this.#provisional ??= value;
  }

  /** Ends with what the worker has sent, after the calls before it. Gives a promise unless that is done already. */
  conclude(claimed: Cause, encoded: Encoded | undefined, engine: Engine, usage: Usage): Promise<void> | undefined {
    this.#state = 'decoding';
    const { cause } = this.scope;
    const { status } = cause ?? claimed;
    if (status === 'timeout' && this.#provisional) {
      this.#addLog({ level: 'warn', text: this.#calls.cutOffWarning() });
      this.#calls.close();
      return this.#decode('ok', this.#provisional, engine, usage);
    }
    if (!cause && encoded && (status === 'ok' || status === 'error'))
      return this.#decode(status, encoded, engine, usage);
    return void this.finish(cause ?? claimed, engine, usage);
  }

  finish({ status, limit, error, value, output = '', exception }: Outcome, engine: Engine, usage?: Usage): void {
    if (this.#state === 'done') return;
    const ending = { status, limit, error, ...usage, hostCalls: this.#calls.count };
    const settlers = this.#settlers;
    try {
      const listening = this.#close();
      const result = baseResult(ending, '', this.request, this.scope.network?.traffic) as SnippetResult;
      setOutput(result, output);
      result.value = value;
      result.logs = this.#cutLogs?.lines ?? this.#logs;
      result.exception = exception;
      result.engine = engine;
      settlers?.resolve(listening?.then(() => result) ?? result);
    } catch (thrownByListener) {
      settlers?.reject(thrownByListener);
    }
  }

  /** For a run that no worker has had. */
  reject(error: unknown): void {
    if (this.#state === 'done') return;
    this.#settlers?.reject(error);
    this.#close();
  }

  #close(): Promise<void> | undefined {
    this.#state = 'done';
    this.#inputs = NO_INPUTS;
    this.#settlers = undefined;
    this.#decoding.stop();
    this.#calls.close();
    for (const listener of this.#onDone) listener();
    return this.scope.end(this.request.timeout);
  }

  #decode(status: 'ok' | 'error', encoded: Encoded, engine: Engine, usage: Usage): Promise<void> | undefined {
    const { untrustedWire, untrustedOutput } = encoded;
    const outcome = readOutcome(status, untrustedWire, untrustedOutput, this.#roomBytes, this.request.outputLimit);
    return this.#decoding.add(untrustedWire, this.#finishWith(outcome, engine, usage));
  }

  *#finishWith(outcome: Generator<void, Outcome>, engine: Engine, usage: Usage): Generator<void, void> {
    this.finish(yield* outcome, engine, usage);
  }

  #addLog(line: LogLine): void {
    const { onLog, cutOutput } = this.request;
    if (cutOutput) this.#cutLogs ??= new CutLogs(cutOutput);
    (this.#cutLogs ?? this.#logs).push(line);
    if (!onLog) return;
    this.#hasSideEffects = true;
    this.#caller?.runInAsyncScope(() => this.scope.notify(onLog, this.#cutLogs?.alone(line) ?? line));
  }

  /** What crosses into a guest counts as its memory. */
  #checkSize(): void {
    if (this.#largestMessage > this.request.memoryLimit * MIB) this.scope.stop({ status: 'memory' });
  }

  #reply(call: number, kind: Reply, wire: Wire): void {
    const tookMs = this.#callTimer?.tookMs(call, kind !== Reply.Pending) ?? 0;
    this.#largestMessage = Math.max(this.#largestMessage, lengthOf(wire));
    this.#checkSize();
    if (!this.scope.cause && this.#state !== 'decoding') this.#replyTo?.(call, kind, tookMs, wire);
  }
}
