/** One snippet run, as the host knows it: its inputs, its logs and host calls, and its one result. */
import { AsyncResource } from 'node:async_hooks';
import { Reply } from '../../protocol/host-calls.js';
import { MAX_CALLS_IN_FLIGHT, MAX_LENGTH_IN_FLIGHT, MIB } from '../../protocol/limits.js';
import type { Engine, LogLine, SnippetResult, Status } from '../../protocol/types.js';
import { lengthOf, type Wire } from '../../protocol/value/format.js';
import type { RunNetwork } from '../gateway/run-network.js';
import { HostCalls } from '../host-calls.js';
import type { SnippetRequest } from '../options.js';
import { baseResult } from '../result.js';
import { currentRun, HostFunctions } from './host-functions.js';
import { encodeInputs, type Inputs } from './inputs.js';
import { type Outcome, readOutcome } from './outcome.js';
import { Reading } from './reading.js';
import type { SessionState } from './session.js';
import type { Worker } from './worker.js';

/** Empty lines cost no output, but each costs the host memory. */
const MAX_LOG_LINES = 1_000_000;

export interface Usage {
  durationMs: number;
  cpuMs: number;
  memoryBytes: number;
}

export class Job {
  readonly request: SnippetRequest;
  readonly tenant: string | undefined;
  readonly source: string;
  readonly inputs: Inputs;
  readonly session: SessionState | undefined;
  readonly result: Promise<SnippetResult>;
  /** A host function started it. */
  readonly nested = currentRun() !== undefined;
  checkOnly = false;
  network: RunNetwork | undefined;

  /** Where it is now, and its number there. */
  worker: Worker | undefined;
  id = 0;
  /** When it was given to its worker. */
  sentAt = 0;
  /** When it began by the host's clock, once the worker has said so. */
  startedAt: number | undefined;
  /** Why the host is stopping it, and since when. The first cause wins. */
  cause: { status: Status; at: number } | undefined;
  /** It has had an effect outside, so it cannot be started again. */
  visible = false;
  /** It must run where it has no company. */
  apart = false;
  restarts = 0;
  returns = 0;
  /** The longest message that crossed for it. */
  largestMessage: number;
  roomBytes: number;
  onEnd: (() => void) | undefined;

  readonly #calls: HostCalls;
  /** The caller's async context, for its callbacks. They would otherwise get that of whoever started the worker. */
  readonly #caller: AsyncResource | undefined;
  readonly #reading = new Reading();
  #logs: LogLine[] = [];
  #callbackFailure: { thrown: unknown } | undefined;
  #isOver = false;
  #resolve!: (result: SnippetResult) => void;
  #reject!: (error: unknown) => void;

  constructor(request: SnippetRequest, session?: SessionState) {
    this.request = request;
    this.tenant = request.tenant;
    this.source = request.code;
    this.session = session;
    const functions = session?.functions ?? new HostFunctions();
    this.inputs = encodeInputs(request, functions);
    this.#calls = new HostCalls(functions, {
      tenant: this.tenant,
      limit: Number.POSITIVE_INFINITY,
      network: () => this.network,
      reply: (call, kind, wire) => this.#reply(call, kind, wire),
      overLimit: () => this.worker?.stop(this, 'error'),
    });
    this.largestMessage = this.inputs.reduce((sum, wire) => sum + lengthOf(wire), 0);
    this.roomBytes = request.outputLimit;
    this.#caller = request.onLog ? new AsyncResource('Glovebox') : undefined;
    this.result = new Promise((resolve, reject) => {
      this.#resolve = resolve;
      this.#reject = reject;
    });
  }

  /** Whether what crosses into the guest could not fit there. */
  get isTooLarge(): boolean {
    return this.largestMessage > this.request.memoryLimit * MIB;
  }

  get unreadLength(): number {
    return this.#reading.backlog;
  }

  /** Forgets an attempt that had no effect. */
  rewind(): void {
    this.#logs = [];
    this.roomBytes = this.request.outputLimit;
    this.startedAt = undefined;
  }

  log(level: LogLine['level'], text: string): void {
    if (this.cause) return;
    this.roomBytes -= Buffer.byteLength(text);
    if (this.roomBytes < 0 || this.#logs.length === MAX_LOG_LINES) {
      this.worker?.stop(this, 'output');
      return;
    }
    const line = { level, text };
    this.#logs.push(line);
    const { onLog } = this.request;
    if (!onLog) return;
    this.visible = true;
    try {
      this.#caller?.runInAsyncScope(onLog, undefined, line);
    } catch (thrown) {
      this.#callbackFailure = { thrown };
      this.worker?.stop(this, 'aborted');
    }
  }

  /** Throws only if the worker has broken the protocol. */
  call(call: number, untrustedFunction: number, untrustedArgs: Wire): void {
    if (this.cause) return;
    const isTooMuch = this.#reading.backlog > MAX_LENGTH_IN_FLIGHT + MAX_CALLS_IN_FLIGHT;
    if (isTooMuch) throw new Error('Too many host calls');
    this.visible = true;
    this.#reading.add(untrustedArgs, this.#calls.answer(call, untrustedFunction, untrustedArgs));
  }

  /** Finishes with what the worker has sent, after the calls before it. Gives a promise unless that is done already. */
  conclude(
    status: Status,
    untrustedWire: Wire,
    untrustedOutput: string,
    engine: Engine,
    usage: Usage,
  ): Promise<void> | undefined {
    if (status !== 'ok' && status !== 'error') return void this.finish({ status }, engine, usage);
    const outcome = readOutcome(status, untrustedWire, untrustedOutput, this);
    return this.#reading.add(untrustedWire, this.#finishWith(outcome, engine, usage));
  }

  finish({ status, error, value, output = '', exception }: Outcome, engine: Engine, usage?: Usage): void {
    if (!this.#close()) return;
    if (this.#callbackFailure) {
      this.#reject(this.#callbackFailure.thrown);
      return;
    }
    const durationMs = usage?.durationMs ?? (this.startedAt === undefined ? 0 : performance.now() - this.startedAt);
    const ending = { status, error, durationMs, cpuMs: usage?.cpuMs, memoryBytes: usage?.memoryBytes };
    const result = baseResult(ending, output, this.request, this.network?.traffic) as SnippetResult;
    result.value = value;
    result.logs = this.#logs;
    result.exception = exception;
    result.engine = engine;
    this.#resolve(result);
  }

  reject(error: unknown): void {
    if (this.#close()) this.#reject(error);
  }

  #close(): boolean {
    if (this.#isOver) return false;
    this.#isOver = true;
    this.#reading.stop();
    this.onEnd?.();
    this.network?.close();
    this.#calls.close();
    return true;
  }

  *#finishWith(outcome: Generator<void, Outcome>, engine: Engine, usage: Usage): Generator<void, void> {
    this.finish(yield* outcome, engine, usage);
  }

  #reply(call: number, kind: Reply, wire: Wire): void {
    if (this.cause || kind === Reply.Pending) return;
    this.largestMessage = Math.max(this.largestMessage, lengthOf(wire));
    if (this.isTooLarge) this.worker?.stop(this, 'memory');
    else this.worker?.reply(this, call, kind === Reply.Value, wire);
  }
}
