/** A session: one context in one worker, whose runs take turns. */
import { GloveboxError, invalidOption } from '../../protocol/errors.js';
import type { Session, SnippetOptions, SnippetResult, SnippetRun, Status } from '../../protocol/types.js';
import { onAbort } from '../abort.js';
import { isSnippet, type Settings, type SnippetRequest, snippetRequest, withDefaults } from '../options.js';
import { HostFunctions } from './host-functions.js';
import { Job } from './job.js';
import { type Outcome, thrownOutcome } from './outcome.js';
import type { Pool } from './pool.js';
import type { Worker } from './worker.js';

let lastId = 0;

/** What the pool and the workers know of a session. */
export class SessionState {
  readonly id = ++lastId;
  readonly functions = new HostFunctions();
  readonly memoryLimit: number;
  worker: Worker | undefined;
  /** Its context exists. */
  isOpen = false;
  /** Once its context is gone, the outcome of every later run. */
  loss: Outcome | undefined;

  constructor(memoryLimit: number) {
    this.memoryLimit = memoryLimit;
  }

  ran(status: Status, lost: boolean): void {
    if (lost) this.lose(`a run ended with the status "${status}"`);
    else this.isOpen = true;
    if (this.loss) this.worker?.closeSession(this);
  }

  /** One that has not opened yet has nothing to lose, and may open elsewhere. */
  loseWorker(why: string): void {
    if (this.isOpen) this.lose(why);
    else this.worker = undefined;
  }

  /** A run that is in the worker already may still finish. */
  lose(why: string): void {
    const message = `The session lost its state when ${why}. Start a new session.`;
    this.loss ??= thrownOutcome({ name: 'Error', message, stack: `Error: ${message}`, code: 'GLOVEBOX_SESSION_LOST' });
  }
}

/** What a context is made with, so no later run can change it. */
const FIXED: [name: string, read: (request: SnippetRequest) => unknown][] = [
  ['tenant', (request) => request.tenant],
  ['memoryLimit', (request) => request.memoryLimit],
  ['allowEval', (request) => request.allowEval],
  ['preset', (request) => request.preset],
];

export class SnippetSession implements Session {
  readonly #defaults: Settings;
  readonly #opening: SnippetRequest;
  readonly #state: SessionState;
  readonly #pool: Pool;
  readonly #submit: (job: Job) => Promise<SnippetResult>;
  readonly #jobs = new Set<Job>();
  /** A module that the session has loaded stays as it is. */
  readonly #modules = new Map<string, string>();
  #turn: Promise<unknown> = Promise.resolve();
  #closed = false;

  private constructor(
    settings: Settings,
    options: SnippetOptions,
    pool: Pool,
    submit: (job: Job) => Promise<SnippetResult>,
  ) {
    this.#opening = snippetRequest(settings, { ...options, code: '' });
    // The globals are set once. Sending them with each run would undo what the snippets did to them.
    this.#defaults = { ...withDefaults(settings, options), globals: undefined };
    this.#state = new SessionState(this.#opening.memoryLimit);
    this.#pool = pool;
    this.#submit = submit;
  }

  static async open(
    settings: Settings,
    options: SnippetOptions,
    pool: Pool,
    submit: (job: Job) => Promise<SnippetResult>,
  ): Promise<Session> {
    const session = new SnippetSession(settings, options, pool, submit);
    const { status } = await submit(new Job(session.#opening, session.#state));
    if (status !== 'ok') session.#state.lose(`opening it ended with the status "${status}"`);
    return session;
  }

  async run<Value>(options: SnippetRun): Promise<SnippetResult<Value>> {
    if (this.#closed) throw new GloveboxError('GLOVEBOX_CLOSED', 'The session is closed');
    if (!isSnippet(options)) throw invalidOption('lang', 'must be "javascript" or "typescript" in a session');
    const request = snippetRequest(this.#defaults, options);
    for (const [name, read] of FIXED) {
      if (read(request) !== read(this.#opening)) throw invalidOption(name, 'is fixed when the session is opened');
    }
    for (const [name, text] of Object.entries(request.modules ?? {})) {
      if ((this.#modules.get(name) ?? text) !== text)
        throw invalidOption(`modules.${name}`, 'differs from what this session was given before');
      this.#modules.set(name, text);
    }
    const job = new Job(request, this.#state);
    // Until its turn comes, the pool does not know of it.
    const stopListening = request.signal && onAbort(request.signal, () => this.#pool.end(job, 'aborted'));
    this.#jobs.add(job);
    this.#turn = this.#turn
      .then((): unknown => {
        stopListening?.();
        if (this.#closed) return this.#pool.end(job, 'aborted');
        return this.#state.loss ? job.finish(this.#state.loss, this.#pool.engine) : this.#submit(job);
      })
      .catch((error: unknown) => job.reject(error))
      .finally(() => this.#jobs.delete(job));
    return job.result as Promise<SnippetResult<Value>>;
  }

  async close(): Promise<void> {
    this.#closed = true;
    for (const job of this.#jobs) this.#pool.abort(job);
    await this.#turn;
    this.#state.worker?.closeSession(this.#state);
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }
}
