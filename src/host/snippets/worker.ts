/** One worker process and the jobs in it. Nothing that it sends is trusted. */
import type { Socket } from 'node:net';
import { FrameReader, FrameWriter, textOf, wireOf } from '../../protocol/frames.js';
import { MIN_ARGUMENT_LIMIT, outputTextLimit } from '../../protocol/limits.js';
import {
  type HostMessage,
  parseWorkerMessage,
  RunFlag,
  ToHost,
  ToWorker,
  type WorkerMessage,
} from '../../protocol/messages.js';
import type { Engine, Status } from '../../protocol/types.js';
import type { Part, Wire } from '../../protocol/value/format.js';
import type { Job } from './job.js';
import type { SessionState } from './session.js';
import { SourceTable } from './source-table.js';
import type { WorkerProcess } from './worker-process.js';

export interface WorkerEvents {
  /** Something has changed that may let a queued job start. */
  changed(): void;
  returned(job: Job): void;
  harmful(job: Job): void;
  /** It cannot stop this job, which is still among its own. */
  stuck(worker: Worker, job: Job): void;
  exited(worker: Worker): void;
}

const MAX_WINDOW = 32;
const MAX_STDERR = 2000;
const BYTES_PER_CHARACTER = 2;

function flagsOf({ request, session, checkOnly, network, apart }: Job): number {
  return (
    (request.lang === 'typescript' ? RunFlag.TypeScript : 0) |
    (request.allowEval ? RunFlag.AllowEval : 0) |
    (request.preset ? RunFlag.Miniapps : 0) |
    (network ? RunFlag.Network : 0) |
    (checkOnly ? RunFlag.CheckOnly : 0) |
    (session && !session.isOpen ? RunFlag.OpensSession : 0) |
    (apart ? RunFlag.Apart : 0)
  );
}

export class Worker {
  readonly process: WorkerProcess;
  /** Resolves when the process has gone. */
  readonly exited: Promise<void>;
  readonly jobs = new Map<number, Job>();
  readonly sessions = new Set<SessionState>();
  /** The jobs that hold its core. */
  readonly busy: Job[] = [];
  /** Jobs that it has not reported as started. */
  unstarted = 0;
  /** How many of those it may have. Many keep it fed; few keep jobs from waiting behind a slow one. */
  window = 1;
  /** The size of the results that it has sent and the host has yet to read. */
  unreadLength = 0;
  /** Of the job that it was given last. */
  lastTenant: string | undefined;
  /** Set once it has booted. */
  hello: { engine: Engine; whyNotV8: string; pid: number | undefined } | undefined;
  /** When it last showed life. */
  heardAt = performance.now();
  /** Set if the host has killed it. */
  killed = false;
  stderr = '';

  readonly #events: WorkerEvents;
  readonly #writer = new FrameWriter();
  readonly #reader = new FrameReader((tuple, bodies) => this.#onMessage(tuple, bodies));
  readonly #sources = new SourceTable();
  #lastId = 0;

  constructor(process: WorkerProcess, events: WorkerEvents) {
    this.process = process;
    this.#events = events;
    this.#reader.maxFrameBytes = MIN_ARGUMENT_LIMIT;
    const { child } = process;
    child.stdout?.on('data', (chunk: Buffer) => this.#onData(chunk));
    child.stderr?.on('data', (chunk: Buffer) => {
      if (this.stderr.length < MAX_STDERR) this.stderr = (this.stderr + chunk).slice(0, MAX_STDERR);
    });
    // A broken pipe is followed by the exit, which is what matters.
    for (const stream of child.stdio ?? []) stream?.on('error', () => {});
    this.exited = new Promise<void>((resolve) => {
      child.once('close', () => resolve());
      child.on('error', (error) => {
        this.stderr ||= error.message;
        resolve();
      });
    }).then(() => events.exited(this));
    this.#hold(false);
  }

  start(job: Job): void {
    const { request, session } = job;
    job.sentAt = performance.now();
    job.worker = this;
    job.id = ++this.#lastId;
    this.jobs.set(job.id, job);
    this.unstarted++;
    this.lastTenant = job.tenant;
    if (session) {
      session.worker = this;
      this.sessions.add(session);
    }
    const frameBytes =
      BYTES_PER_CHARACTER * (request.outputLimit + outputTextLimit(request.outputLimit) + 2 * MIN_ARGUMENT_LIMIT);
    this.#reader.maxFrameBytes = Math.max(this.#reader.maxFrameBytes, frameBytes);

    const { tenant, filename = request.lang === 'typescript' ? 'snippet.ts' : 'snippet.js', modules } = request;
    const [params, globals, ocpvars] = job.inputs;
    this.#send(
      [
        ToWorker.Run,
        job.id,
        this.#sourceId(request.code),
        tenant ?? null,
        request.timeout,
        request.cpuTimeout,
        request.memoryLimit,
        request.outputLimit,
        flagsOf(job),
        tenant === undefined ? filename : `${tenant}/${filename}`,
        request.lineOffset ?? 0,
        request.columnOffset ?? 0,
        modules ? Object.entries(modules).map(([name, text]) => [name, this.#sourceId(text)]) : [],
        session?.id ?? 0,
        request.entry ?? null,
        Object.entries(request.packageBundles ?? {}).map(([name, text]) => [name, this.#sourceId(text)]),
      ],
      params.head,
      params.tail,
      globals.head,
      globals.tail,
      ocpvars.head,
      ocpvars.tail,
    );
    this.#sources.trim((id) => this.#send([ToWorker.Forget, id]));
  }

  reply(job: Job, call: number, ok: boolean, wire: Wire): void {
    this.#send([ToWorker.Reply, job.id, call, ok], wire.head, wire.tail);
  }

  /** The job ends with this status when the worker has stopped it, or has been killed for not doing so. */
  stop(job: Job, status: Status): void {
    if (job.cause) return;
    job.cause = { status, at: performance.now() };
    this.#send([ToWorker.Stop, job.id]);
  }

  closeSession(session: SessionState): void {
    if (this.sessions.delete(session)) this.#send([ToWorker.CloseSession, session.id]);
  }

  kill(): void {
    this.killed = true;
    this.#hold(true);
    this.process.child.kill('SIGKILL');
    this.process.child.stdin?.destroy();
  }

  remove(job: Job): void {
    this.jobs.delete(job.id);
    job.worker = undefined;
    if (job.startedAt === undefined) this.unstarted--;
    else this.#setBusy(job, false);
  }

  flush(): void {
    const { stdin } = this.process.child;
    if (stdin) this.#writer.writeTo(stdin);
  }

  /** The pool keeps the host alive while there are jobs. A worker does so only while it dies. */
  #hold(hold: boolean): void {
    const { child } = this.process;
    for (const handle of [child, ...((child.stdio ?? []) as (Socket | null)[])]) {
      if (hold) handle?.ref();
      else handle?.unref();
    }
  }

  #send(message: HostMessage, ...bodies: Part[]): void {
    // A worker that has other work can wait for what the rest of this turn of the loop brings, such as more requests.
    if (this.#writer.isEmpty) (this.jobs.size > 1 ? setImmediate : process.nextTick)(() => this.flush());
    this.#writer.add(message, ...bodies);
  }

  #sourceId(text: string): number {
    return this.#sources.idOf(text, (id) => this.#send([ToWorker.Source, id], text));
  }

  #setBusy(job: Job, busy: boolean): void {
    const index = this.busy.indexOf(job);
    if (busy && index < 0) this.busy.push(job);
    if (!busy && index >= 0) this.busy.splice(index, 1);
  }

  #onData(chunk: Buffer): void {
    if (this.killed) return;
    this.heardAt = performance.now();
    try {
      this.#reader.push(chunk);
    } catch (error) {
      this.stderr ||= `The worker broke the protocol: ${(error as Error).message}`;
      this.process.child.stdout?.destroy();
      this.process.child.kill('SIGKILL');
    }
    this.#events.changed();
  }

  #onMessage(untrusted: unknown[], bodies: Part[]): void {
    const message = parseWorkerMessage(untrusted);
    if (message[0] === ToHost.Ready) {
      this.hello ??= { engine: message[1], whyNotV8: message[2], pid: this.process.pid() };
      return;
    }
    const job = this.jobs.get(message[1]);
    if (!job || !this.hello) return;
    switch (message[0]) {
      case ToHost.Log:
        job.log(message[2], textOf(bodies[0]));
        break;
      case ToHost.Call:
        job.call(message[2], message[3], wireOf(bodies));
        break;
      case ToHost.Started:
        if (job.startedAt === undefined) this.unstarted--;
        job.startedAt ??= this.heardAt - message[2];
        this.#setBusy(job, message[3]);
        this.window = message[3] ? 1 : Math.min(MAX_WINDOW, this.window + 1);
        break;
      case ToHost.Returned:
        this.remove(job);
        this.window = 1;
        job.apart ||= message[2];
        this.#events.returned(job);
        break;
      case ToHost.Stuck:
        job.cause ??= { status: message[2] === 'ok' ? 'crashed' : message[2], at: this.heardAt };
        this.#events.stuck(this, job);
        break;
      case ToHost.Done:
        this.#onDone(job, message, wireOf(bodies), textOf(bodies[2]));
    }
  }

  #onDone(job: Job, message: Extract<WorkerMessage, { 0: ToHost.Done }>, wire: Wire, output: string): void {
    const [, , claimed, durationMs, cpuMs, memoryBytes, sessionLost, harmedOthers] = message;
    const status = job.cause?.status ?? claimed;
    if (job.startedAt === undefined) this.window = Math.min(MAX_WINDOW, this.window + 1);
    this.remove(job);
    if (harmedOthers) this.#events.harmful(job);
    job.session?.ran(status, sessionLost);
    const reading = job.conclude(status, wire, output, this.hello?.engine as Engine, {
      durationMs,
      cpuMs,
      memoryBytes,
    });
    if (!reading) return;
    const length = job.unreadLength;
    this.unreadLength += length;
    reading.then(() => {
      this.unreadLength -= length;
      this.#events.changed();
    });
  }
}
