/** One task in one jail: sends the job, takes the output and the report, and ends a supervisor that is late. */
import type { RunSummary } from '../result.js';
import type { Cause, RunScope } from '../run-scope.js';
import * as frames from './frames.js';
import { feedLiveInput } from './live-input.js';
import { isLive, MAX_FILES } from './options.js';
import { Output } from './output.js';
import type { JailLink, JailUser } from './run-jail.js';
import { extraCollectBytes, type Task } from './task.js';

/** The supervisor keeps the deadline itself. It is killed if it is this late, or takes this long to collect files. */
const GRACE_MS = 1000;
const COLLECT_MS = 30_000;
/** A timer that is this late shows that the host has stalled. The supervisor then gets its grace anew. */
const STALL_MS = 200;
/** How many more times it gets the grace while it is still talking, as when a stall has left it output to send. */
const REPRIEVES = 5;
/** Waiting for Glovebox stretches a run to at most this many times its timeout. clock.py has the same figure. */
const MOST_STRETCH = 32;
const REPORT_NUMBERS = 6;
const MAX_NAME_BYTES = 1024;

/** What `cutOutput` leaves of a stream: characters of up to four bytes, and the line between its two ends. */
const mostCutBytes = (chars: number): number => 4 * chars + 64;

const TIMED_OUT: Cause = { status: 'timeout', limit: 'timeout' };
/** The supervisor's name for a limit that was passed → the run's cause. */
const LIMITS = new Map<string, Cause>([
  ['timeout', TIMED_OUT],
  ['cpuTimeout', { status: 'timeout', limit: 'cpuTimeout' }],
  ['memoryLimit', { status: 'memory' }],
  ['outputLimit', { status: 'output' }],
]);

export interface ExecutionReport extends RunSummary {
  /** As wait(2) gives it. Undefined if the program never started. */
  waitStatus?: number;
  /** How long it waited for a core or for a stalled host. `durationMs` leaves that out. */
  waitedMs?: number;
  /** When it ended, in milliseconds on the machine's monotonic clock. */
  endedAt?: number;
  stdout?: string;
  /** With the request's `keepStdoutBytes`. */
  stdoutBytes?: Buffer;
  stderr?: string;
  files?: Array<[name: string, data: Uint8Array]>;
  /** Those that did not fit in the request's `collectLimit`. */
  filesLeftOut?: string[];
  /** The step of the set-up that failed, if one did. The status is then `crashed`. */
  failure?: frames.Failure;
}

/** What an execution tells whoever shares out cores and memory. */
export interface ExecutionEvents {
  setWorking(isWorking: boolean): void;
  setDiskBytes(bytes: number): void;
}

export class Execution implements JailUser {
  /** It never rejects. */
  readonly report: Promise<ExecutionReport>;
  #resolve!: (report: ExecutionReport) => void;
  /** `collecting` begins with the supervisor's report on the program, and `done` with its last frame. */
  #state: 'running' | 'collecting' | 'done' = 'running';
  readonly #link: JailLink;
  readonly #task: Task;
  readonly #scope: RunScope;
  readonly #events: ExecutionEvents;
  readonly #stdout: Output;
  readonly #stderr: Output;
  readonly #stdoutChunks: Buffer[] | undefined;
  readonly #files: Array<[string, Buffer]> = [];
  readonly #filesLeftOut: string[] = [];
  /** How much of the last file has come. */
  #filled = 0;
  #bytesLeft: number;
  #startedAt = performance.now();
  #heardAt = 0;
  #cause: Omit<ExecutionReport, 'waitStatus'> | undefined;
  #exit: Omit<ExecutionReport, 'status'> | undefined;
  #timer: NodeJS.Timeout | undefined;
  #forgetScope: (() => void) | undefined;

  constructor(link: JailLink, task: Task, scope: RunScope, events: ExecutionEvents) {
    this.#link = link;
    this.#task = task;
    this.#scope = scope;
    this.#events = events;
    const { onStdout, onStderr, outputEncoding, keepStdoutBytes } = task.request;
    const { outputLimit, stderrLimit = 0, collectLimit = 0, cutOutput } = task.request;
    this.#stdout = new Output(onStdout && ((text) => scope.notify(onStdout, text)), outputEncoding);
    this.#stderr = new Output(onStderr && ((text) => scope.notify(onStderr, text)), outputEncoding);
    this.#stdoutChunks = keepStdoutBytes ? [] : undefined;
    this.#bytesLeft = outputLimit + stderrLimit + collectLimit + extraCollectBytes(task);
    if (cutOutput) this.#bytesLeft += 2 * mostCutBytes(cutOutput);
    this.report = new Promise((resolve) => {
      this.#resolve = resolve;
    });
    link.attach(this);
  }

  /** Sends the job, and then the request's input if that is live. */
  async start(job: Array<string | Uint8Array>): Promise<void> {
    const { timeout, stdin } = this.#task.request;
    this.#forgetScope = this.#scope.onStop((cause) => this.#stop(cause));
    await this.#link.send(job);
    this.#startedAt = performance.now();
    if (!this.#timer) this.#killAfter(timeout + GRACE_MS, TIMED_OUT);
    if (!isLive(stdin) || this.#link.closed) return;
    await feedLiveInput(stdin, this.#link).catch((error) => {
      if (this.#link.closed) return;
      // It is the caller's own code that has failed, as when a listener throws.
      this.#scope.notify(() => {
        throw error;
      }, undefined);
    });
  }

  #stop(cause: Cause): void {
    this.#cause ??= cause;
    this.#link.stop();
    this.#killAfter(GRACE_MS, cause);
  }

  #killAfter(ms: number, cause: Cause, reprieves = REPRIEVES): void {
    clearTimeout(this.#timer);
    if (this.#link.closed) return;
    const due = performance.now() + ms;
    // If it was the host that was held up, the supervisor's frames are waiting, and the first arrive before the immediate.
    const timer = setTimeout(setImmediate, ms, () => {
      if (this.#timer !== timer) return;
      if (performance.now() > due + STALL_MS) return this.#killAfter(GRACE_MS, cause, reprieves);
      const isTalking = this.#link.hasUnread || this.#heardAt > due - STALL_MS;
      if (isTalking && reprieves > 0) return this.#killAfter(GRACE_MS, cause, reprieves - 1);
      this.#cause ??= cause;
      this.#link.kill();
    });
    this.#timer = timer;
  }

  #spend(bytes: number): void {
    this.#bytesLeft -= bytes;
    const files = this.#files.length + this.#filesLeftOut.length;
    if (this.#bytesLeft < 0 || files > MAX_FILES) throw new RangeError('The jail has sent too much');
  }

  frame(kind: number, payload: Buffer): void {
    this.#heardAt = performance.now();
    switch (kind) {
      case frames.STDOUT:
        this.#spend(payload.length);
        this.#stdoutChunks?.push(payload);
        this.#stdout.add(payload);
        break;
      case frames.STDERR:
        this.#spend(payload.length);
        this.#stderr.add(payload);
        break;
      case frames.WAITING:
      case frames.WORKING:
        this.#events.setWorking(kind === frames.WORKING);
        break;
      case frames.DISK:
        this.#events.setDiskBytes(Math.min(numberAt(payload, 0), this.#task.request.diskLimit * 2 ** 20));
        break;
      case frames.PING:
        void this.#link.send([frames.frame(frames.PONG)]);
        break;
      case frames.DELAYED:
        this.#onDelay(numberAt(payload, 0));
        break;
      case frames.EXITED:
        this.#onExit(payload);
        break;
      case frames.FILE:
        this.#spend(payload.readUInt32LE(0) + payload.length - 4);
        this.#files.push([payload.toString('utf8', 4), Buffer.alloc(payload.readUInt32LE(0))]);
        this.#filled = 0;
        break;
      case frames.FILE_DATA:
        this.#filled += payload.copy(this.#files.at(-1)?.[1] as Buffer, this.#filled);
        break;
      case frames.FILE_LEFT_OUT:
        this.#spend(0);
        this.#filesLeftOut.push(payload.toString('utf8', 0, MAX_NAME_BYTES));
        break;
      case frames.DONE:
        if (payload.length > 0) this.#cause ??= { status: 'output', error: this.#tooManyFiles() };
        this.#state = 'done';
        this.#link.close();
        break;
      case frames.FAILED:
        this.#onFailure(frames.failureIn(payload));
        break;
      default:
        throw new TypeError('Unknown frame');
    }
  }

  #tooManyFiles(): string {
    if (!this.#task.isRun) return 'The compiled program is too large';
    return `The collected files exceed the output limit of ${this.#task.request.outputLimit} bytes, or ${MAX_FILES} files`;
  }

  /** The supervisor's deadline has moved by this much in all, and so does ours. */
  #onDelay(ms: number): void {
    if (this.#state !== 'running' || this.#cause) return;
    const { timeout } = this.#task.request;
    const left = this.#startedAt + Math.min(timeout + ms, timeout * MOST_STRETCH) - performance.now();
    // After a stall of the host, later frames of this kind are still on their way.
    this.#killAfter(Math.min(Math.max(left, 0) + GRACE_MS, 2 ** 31 - 1), TIMED_OUT);
  }

  #onExit(report: Buffer): void {
    if (this.#state !== 'running') throw new TypeError('A second report');
    const numbers = Array.from({ length: REPORT_NUMBERS }, (_, index) => numberAt(report, index));
    const [waitStatus, durationMs, cpuMs, waitedMs, endedAt, memoryBytes] = numbers;
    this.#exit = { waitStatus, durationMs, cpuMs, waitedMs, endedAt, memoryBytes };
    this.#state = 'collecting';
    this.#cause ??= LIMITS.get(report.toString('latin1', 8 * REPORT_NUMBERS));
    if (!this.#scope.cause) this.#killAfter(COLLECT_MS, TIMED_OUT);
  }

  #onFailure(failure: frames.Failure): void {
    this.#cause ??= { status: 'crashed', error: `The program could not be run: ${failure.message}`, failure };
    this.#state = 'done';
    // A jail that failed in mid-run may still have a program.
    this.#link.kill();
  }

  closed(): void {
    clearTimeout(this.#timer);
    this.#timer = undefined;
    this.#forgetScope?.();
    // Where the limit cut a character in two, its first half is dropped.
    if (this.#cause?.status !== 'output') for (const output of [this.#stdout, this.#stderr]) output.add();
    const isComplete = this.#state === 'done' && !!this.#exit;
    const last = this.#files.at(-1);
    if (last) last[1] = last[1].subarray(0, this.#filled);
    const natural: RunSummary = isComplete
      ? { status: this.#exit?.waitStatus === 0 ? 'ok' : 'error' }
      : { status: 'crashed', error: 'The jail ended before the program did' };
    const killed = { waitStatus: 9, durationMs: performance.now() - this.#startedAt };
    this.#resolve({
      ...(this.#exit ?? (this.#state === 'done' ? {} : killed)),
      ...(this.#cause ?? natural),
      stdout: this.#stdout.text,
      stdoutBytes: this.#stdoutChunks && Buffer.concat(this.#stdoutChunks),
      stderr: this.#stderr.text,
      files: isComplete ? this.#files : [],
      filesLeftOut: this.#filesLeftOut,
    });
  }
}

function numberAt(untrustedPayload: Buffer, index: number): number {
  const number = untrustedPayload.readDoubleLE(8 * index);
  if (!Number.isFinite(number)) throw new TypeError('Malformed number');
  return number;
}
