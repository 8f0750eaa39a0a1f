/** One worker process, as the host knows it: the runs and sessions that it holds, and its share of the memory budget. */
import { type Body, bodiesOf } from '../../protocol/frames.js';
import { MIB, MIN_ARGUMENT_LIMIT, outputTextLimit } from '../../protocol/limits.js';
import {
  type HostMessage,
  isRunNews,
  type RunNews,
  ToHost,
  ToWorker,
  type WorkerNews,
} from '../../protocol/messages.js';
import type { Engine } from '../../protocol/types.js';
import type { Part } from '../../protocol/value/format.js';
import type { Holding, MemoryBudget } from '../memory-budget.js';
import { describe } from './description.js';
import type { Role } from './placement.js';
import type { ReplyTo, Run } from './run.js';
import type { SessionState } from './session-state.js';
import { SourceTable } from './source-table.js';
import { WorkerChannel } from './worker-channel.js';
import { WORKER_BYTES, type WorkerProcess } from './worker-process.js';

/** A run's time in one worker. */
export interface Stay {
  readonly run: Run;
  readonly worker: Worker;
  /** Its number there. */
  readonly id: number;
  /** When it was sent, and when it began and was told to stop, by `unstalledNow`. */
  readonly sentAt: number;
  startedAt: number | undefined;
  stoppedAt: number | undefined;
  /** The watchdog's count of how long it has been overdue. */
  overdueMs: number;
  /** What the watchdog found the run to hold, if it killed the worker for that. */
  peakBytes: number;
}

export interface WorkerEvents {
  /** Something has changed that may let a queued run start. */
  changed(): void;
  news(stay: Stay, news: RunNews, bodies: Part[]): void;
}

/** `retired` takes no new work, and is killed when it has none. */
export type WorkerState = 'booting' | 'serving' | 'retired' | 'killed';

const MAX_UNSTARTED = 32;
const BYTES_PER_CHARACTER = 2;
/** While the budget has plenty of room, a grant comes with this much more, so that the next is not needed soon. */
const SLACK_BYTES = 128 * MIB;

export class Worker {
  readonly role: Role;
  readonly channel: WorkerChannel;
  readonly stays = new Map<number, Stay>();
  readonly sessions = new Set<SessionState>();
  /** The runs that hold its core. */
  readonly busy: Run[] = [];
  /** Runs that it has not reported as started. */
  unstarted = 0;
  /**
   * The most unstarted runs that it may hold. This grows while its runs end promptly, which keeps it supplied, and
   * drops to 1 when one is slow, so that few runs wait behind that one.
   */
  maxUnstarted = 1;
  /** The size of the results that it has sent and the host has yet to read. */
  unreadLength = 0;
  /** The tenant of the run that it was given last. */
  lastTenant: string | undefined;
  /** Set once it has booted. */
  hello: { engine: Engine; whyNotV8: string; pid: number | undefined } | undefined;
  /** The size of its process, as it last reported it. */
  residentBytes = WORKER_BYTES;
  /** Guests whose threads it could not stop. */
  stuckGuests = 0;

  #state: WorkerState = 'booting';
  /** Its request for memory that has not been granted. */
  #request: { isWorking: boolean } | undefined;
  readonly #budget: MemoryBudget;
  readonly #holding: Holding;
  readonly #sources = new SourceTable();
  #lastId = 0;
  #grantsSent = 0;

  constructor(role: Role, process: WorkerProcess, budget: MemoryBudget, events: WorkerEvents) {
    this.role = role;
    this.#budget = budget;
    this.#holding = budget.open(null);
    this.#holding.resize(WORKER_BYTES);
    this.channel = new WorkerChannel(process, {
      read: events.changed,
      message: (message, bodies) => {
        if (!isRunNews(message)) return this.#onNews(message);
        const stay = this.stays.get(message[1]);
        if (stay) events.news(stay, message, bodies);
      },
    });
    this.channel.exited.then(() => this.#holding.release());
    // The worker starts with a grant of memory where there is room, so that its first run need not wait for one.
    const slackBytes = this.#takeSlack();
    if (slackBytes > 0) this.#grant(slackBytes);
  }

  get state(): WorkerState {
    return this.#state;
  }

  get isEmpty(): boolean {
    return this.stays.size === 0 && this.sessions.size === 0;
  }

  get waitsForMemory(): boolean {
    return this.#request !== undefined;
  }

  /** Whether it will give memory back without being granted any more. */
  get isWorking(): boolean {
    return this.#state === 'killed' || (this.stays.size > 0 && (this.#request?.isWorking ?? true));
  }

  holds(tenant: string | undefined): boolean {
    for (const { run } of this.stays.values()) if (run.tenant === tenant) return true;
    return false;
  }

  /** Sends the run. The function sends the replies to its host calls. */
  give(run: Run, now: number): [Stay, ReplyTo] {
    const id = ++this.#lastId;
    const stay = {
      run,
      worker: this,
      id,
      sentAt: now,
      startedAt: undefined,
      stoppedAt: undefined,
      overdueMs: 0,
      peakBytes: 0,
    };
    this.stays.set(id, stay);
    this.unstarted++;
    this.lastTenant = run.tenant;
    const { outputLimit } = run.request;
    this.channel.allowFrames(
      BYTES_PER_CHARACTER * (outputLimit + outputTextLimit(outputLimit) + 2 * MIN_ARGUMENT_LIMIT),
    );
    const [params, globals, ocpvars] = run.inputs;
    const bodies = [...bodiesOf(params), ...bodiesOf(globals), ...bodiesOf(ocpvars)];
    this.send([ToWorker.Run, describe(run, id, this.#idOf)], bodies);
    this.#sources.trim((source) => this.send([ToWorker.Forget, source]));
    return [stay, (call, kind, tookMs, wire) => this.send([ToWorker.Reply, id, call, kind, tookMs], bodiesOf(wire))];
  }

  send(message: HostMessage, bodies: Body[] = []): void {
    this.channel.send(message, bodies, this.stays.size > 1);
  }

  stop(stay: Stay, now: number): void {
    stay.stoppedAt = now;
    this.send([ToWorker.Stop, stay.id]);
  }

  started(stay: Stay, elapsedMs: number, isBusy: boolean): void {
    if (stay.startedAt === undefined) this.unstarted--;
    stay.startedAt ??= this.channel.heardAt - elapsedMs;
    this.#setBusy(stay.run, isBusy);
    this.#pace(!isBusy);
  }

  /** `wasPrompt` is false for a run that was handed back, or that the worker died with. */
  remove(stay: Stay, wasPrompt: boolean): void {
    this.stays.delete(stay.id);
    if (stay.startedAt !== undefined) this.#setBusy(stay.run, false);
    else {
      this.unstarted--;
      this.#pace(wasPrompt);
    }
  }

  retire(): void {
    if (this.#state !== 'killed') this.#state = 'retired';
  }

  kill(): void {
    this.#state = 'killed';
    this.#request = undefined;
    this.channel.kill();
    this.#holding.withdraw();
  }

  readonly #idOf = (text: string): number => this.#sources.idOf(text, (id) => this.send([ToWorker.Source, id], [text]));

  #pace(isKeepingUp: boolean): void {
    this.maxUnstarted = isKeepingUp ? Math.min(MAX_UNSTARTED, this.maxUnstarted + 1) : 1;
  }

  #setBusy(run: Run, isBusy: boolean): void {
    const index = this.busy.indexOf(run);
    if (isBusy && index < 0) this.busy.push(run);
    if (!isBusy && index >= 0) this.busy.splice(index, 1);
  }

  #onNews(news: WorkerNews): void {
    if (news[0] === ToHost.Ready && this.#state === 'booting') {
      this.hello = { engine: news[1], whyNotV8: news[2], pid: this.channel.process.pid() };
      this.#state = 'serving';
    } else if (news[0] === ToHost.Resize) {
      const [, givenBackBytes, overdrawnBytes, residentBytes] = news;
      this.residentBytes = residentBytes;
      this.#holding.resize(this.#holding.bytes - givenBackBytes + overdrawnBytes);
    } else if (news[0] === ToHost.Request) this.#onRequest(news);
  }

  #onRequest([, grantsHeard, bytes, tenantBytes, isUnderWay, isWorking]: WorkerNews & { 0: ToHost.Request }): void {
    if (grantsHeard !== this.#grantsSent) return;
    this.#request = bytes > 0 ? { isWorking } : undefined;
    if (!this.#request) {
      this.#holding.withdraw();
      return;
    }
    this.#holding.request({ bytes, tenantBytes, isUnderWay }, () => {
      this.#request = undefined;
      this.#grant(bytes + this.#takeSlack());
    });
  }

  #takeSlack(): number {
    const isPlentiful = this.role === 'shared' && this.#budget.freeBytes > this.#budget.totalBytes / 4 + SLACK_BYTES;
    return isPlentiful && this.#holding.tryGrow(SLACK_BYTES) ? SLACK_BYTES : 0;
  }

  #grant(bytes: number): void {
    this.#grantsSent++;
    this.send([ToWorker.Grant, bytes]);
  }
}
