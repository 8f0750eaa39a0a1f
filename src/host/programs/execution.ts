/** One task in one jail: sends it, takes its output, and holds the last word on its time. */

import { MIB } from '../../protocol/limits.js';
import type { Status } from '../../protocol/types.js';
import type { Ending } from '../result.js';
import { DONE, EXITED, FAILED, FILE, FILE_DATA, message, STDERR, STDOUT, WAITING, WORKING } from './frames.js';
import { MAX_FILES } from './options.js';
import { Output } from './output.js';
import type { JailUser, RunJail } from './run-jail.js';
import { extraCollectBytes, type Task } from './task.js';

/** The jail keeps the deadline itself. It is killed if it is this late, or takes this long to collect files. */
const GRACE_MS = 1000;
const COLLECT_MS = 30_000;
/** How many more times it gets the grace if the host has yet to read what it said. */
const REPRIEVES = 5;

export interface ExecutionReport extends Ending {
  /** As wait(2) gives it. Undefined if the program never started. */
  waitStatus?: number;
  stdout?: string;
  stderr?: string;
  files?: Array<[name: string, data: Uint8Array]>;
}

export class Execution implements JailUser {
  /** Rejects only with what one of the caller's listeners threw. */
  readonly outcome: Promise<ExecutionReport>;
  #resolve!: (outcome: ExecutionReport | Promise<never>) => void;
  readonly #jail: RunJail;
  readonly #task: Task;
  readonly #setWorking: (working: boolean) => void;
  readonly #stdout: Output;
  readonly #stderr: Output;
  readonly #files: Array<[string, Buffer]> = [];
  readonly #started = performance.now();
  /** How much of the last file has come. */
  #filled = 0;
  #bytesLeft: number;
  #cause: Ending | undefined;
  #exit: Omit<ExecutionReport, 'status'> | undefined;
  #done = false;
  #thrown: { error: unknown } | undefined;
  #timer: NodeJS.Timeout | undefined;

  constructor(jail: RunJail, task: Task, setWorking: (working: boolean) => void) {
    this.#jail = jail;
    this.#task = task;
    this.#setWorking = setWorking;
    const fail = (error: unknown) => {
      this.#thrown ??= { error };
      if (!jail.closed) this.abort();
    };
    this.#stdout = new Output(task.request.onStdout, fail);
    this.#stderr = new Output(task.request.onStderr, fail);
    this.#bytesLeft = task.request.outputLimit + extraCollectBytes(task);
    this.outcome = new Promise((resolve) => {
      this.#resolve = resolve;
    });
    jail.user = this;
  }

  async start(env: Record<string, string>, isWarm: boolean): Promise<void> {
    const { language, request, command, inputs, collectFrom, isRun } = this.#task;
    const { args = [], stdin = '' } = request;
    // A warm interpreter already has its language's variables.
    const added = () => Object.fromEntries(Object.entries(env).filter(([name, value]) => language.env[name] !== value));
    const job = message({
      ...(isWarm ? { args, env: added() } : { argv: [...command, ...args], env }),
      files: inputs.map(({ folder, name, bytes, mode }) => [folder, name, bytes, mode]),
      hasStdin: stdin.length > 0,
      wallMs: request.timeout,
      cpuMs: request.cpuTimeout,
      memoryBytes: request.memoryLimit * MIB,
      outputBytes: request.outputLimit,
      extraCollectBytes: extraCollectBytes(this.#task),
      collect: request.collect?.map((glob) => glob.replace(/^(\.\/)+/, '')) ?? [],
      collectFrom,
      leave: isRun && inputs[0]?.folder === collectFrom ? [inputs[0].name] : [],
    });
    await this.#jail.send([job, ...inputs.map(({ data }) => data)]);
    if (!this.#timer) this.#killAfter(request.timeout + GRACE_MS, 'timeout');
    if (stdin.length === 0) return;
    await this.#jail.send([stdin]);
    this.#jail.endInput();
  }

  abort(): void {
    this.#cause ??= { status: 'aborted' };
    this.#jail.stop();
    this.#killAfter(GRACE_MS, 'aborted');
  }

  #killAfter(ms: number, status: Status, reprieves = REPRIEVES): void {
    clearTimeout(this.#timer);
    if (this.#jail.closed) return;
    // If it was the host that was held up, the jail's report is waiting, and arrives before the immediate.
    const timer = setTimeout(setImmediate, ms, () => {
      if (this.#timer !== timer) return;
      if (this.#jail.hasUnread && reprieves > 0) return this.#killAfter(GRACE_MS, status, reprieves - 1);
      this.#cause ??= { status };
      this.#jail.kill();
    });
    this.#timer = timer;
  }

  #spend(bytes: number): void {
    this.#bytesLeft -= bytes;
    if (this.#bytesLeft < 0 || this.#files.length > MAX_FILES) throw new RangeError('The jail has sent too much');
  }

  frame(kind: number, payload: Buffer): void {
    if (kind === STDOUT || kind === STDERR) {
      this.#spend(payload.length);
      (kind === STDOUT ? this.#stdout : this.#stderr).add(payload);
    } else if (kind === WAITING || kind === WORKING) {
      this.#setWorking(kind === WORKING);
    } else if (kind === EXITED && !this.#exit) {
      this.#exited(payload);
    } else if (kind === FILE) {
      const size = payload.readUInt32LE(0);
      this.#spend(size + payload.length - 4);
      this.#files.push([payload.toString('utf8', 4), Buffer.alloc(size)]);
      this.#filled = 0;
    } else if (kind === FILE_DATA) {
      this.#filled += payload.copy(this.#files.at(-1)?.[1] as Buffer, this.#filled);
    } else if (kind === DONE || kind === FAILED) {
      if (kind === FAILED) this.#cause ??= { status: 'error', error: `Could not run: ${payload}` };
      else if (payload.length > 0) this.#cause ??= { status: 'output', error: this.#tooManyFiles() };
      this.#done = true;
      // A jail that failed in mid-run may still have a program.
      if (kind === FAILED) this.#jail.kill();
      else this.#jail.close();
    } else throw new TypeError('Unknown frame');
  }

  #tooManyFiles(): string {
    if (!this.#task.isRun) return 'The compiled program is too large';
    return `The collected files exceed the output limit of ${this.#task.request.outputLimit} bytes, or ${MAX_FILES} files`;
  }

  #exited(report: Buffer): void {
    const numbers = [0, 8, 16, 24].map((at) => report.readDoubleLE(at));
    const cause = report.toString('latin1', 32);
    if (!numbers.every(Number.isFinite)) throw new TypeError('Malformed report');
    const [waitStatus, durationMs, cpuMs, memoryBytes] = numbers as number[];
    this.#exit = { waitStatus, durationMs, cpuMs, memoryBytes };
    if (cause === 'timeout' || cause === 'memory' || cause === 'output') this.#cause ??= { status: cause };
    if (this.#cause?.status !== 'aborted') this.#killAfter(COLLECT_MS, 'timeout');
  }

  closed(): void {
    clearTimeout(this.#timer);
    this.#timer = undefined;
    // Where the limit cut a character in two, its first half is dropped.
    if (this.#cause?.status !== 'output') for (const output of [this.#stdout, this.#stderr]) output.add();
    if (this.#thrown) {
      this.#resolve(Promise.reject(this.#thrown.error));
      return;
    }
    const complete = this.#done && this.#exit;
    const last = this.#files.at(-1);
    if (last) last[1] = last[1].subarray(0, this.#filled);
    const natural: Ending = complete
      ? { status: this.#exit?.waitStatus === 0 ? 'ok' : 'error' }
      : { status: 'crashed', error: 'The jail ended before the program did' };
    this.#resolve({
      ...(this.#exit ?? { waitStatus: this.#done ? undefined : 9, durationMs: performance.now() - this.#started }),
      ...(this.#cause ?? natural),
      stdout: this.#stdout.text,
      stderr: this.#stderr.text,
      files: complete ? this.#files : [],
    });
  }
}
