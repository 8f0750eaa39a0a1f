/** A session: one context in one worker, whose runs take turns. */
import { AsyncLocalStorage } from 'node:async_hooks';
import { GloveboxError, invalidOption, sandboxClosed } from '../../protocol/errors.js';
import type { Session, SnippetOptions, SnippetResult, SnippetRun } from '../../protocol/types.js';
import {
  isSnippet,
  type Settings,
  type SnippetRequest,
  snippetRequest,
  withDefaults,
  withLanguage,
} from '../options.js';
import { ABORTED } from '../run-scope.js';
import type { Dispatcher } from './dispatcher.js';
import { Run } from './run.js';
import { SessionState } from './session-state.js';

/** In a host function: the runs of sessions that wait for it, directly or through other runs. */
const waitingRuns = new AsyncLocalStorage<(() => Run)[]>();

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
  readonly #dispatcher: Dispatcher;
  /** Those that are not done, in the order of their turns. */
  readonly #runs = new Set<Run>();
  /** A module that the session has loaded stays as it is. */
  readonly #modules = new Map<string, string>();
  #isClosed = false;

  private constructor(settings: Settings, options: SnippetOptions, dispatcher: Dispatcher) {
    this.#opening = snippetRequest(settings, { ...options, code: '' });
    // The globals are set once. Sending them with each run would undo what the snippets did to them.
    this.#defaults = { ...withDefaults(settings, options), globals: undefined };
    this.#state = new SessionState(this.#opening.tenant, this.#opening.memoryLimit);
    this.#dispatcher = dispatcher;
  }

  static async open(settings: Settings, options: SnippetOptions, dispatcher: Dispatcher): Promise<Session> {
    const session = new SnippetSession(settings, options, dispatcher);
    // This run only makes the context and sets the globals.
    const opening = session.#queue({ ...session.#opening, entry: undefined, prelude: undefined });
    const { status } = await opening.catch((error: unknown) => {
      dispatcher.closeSession(session.#state);
      throw error;
    });
    if (status !== 'ok') {
      session.#state.lose(`opening it ended with the status "${status}"`);
      dispatcher.closeSession(session.#state);
    }
    return session;
  }

  async run<Value>(given: SnippetRun): Promise<SnippetResult<Value>> {
    if (this.#isClosed) throw new GloveboxError('GLOVEBOX_CLOSED', 'The session is closed');
    const options = withLanguage(this.#defaults, given);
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
    return this.#queue(request) as Promise<SnippetResult<Value>>;
  }

  async close(): Promise<void> {
    this.#isClosed = true;
    // The last first, so that none gets its turn.
    const runs = [...this.#runs].reverse();
    for (const run of runs) run.scope.stop(ABORTED);
    await Promise.all(runs.map((run) => new Promise<void>((resolve) => run.whenDone(resolve))));
    this.#dispatcher.closeSession(this.#state);
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }

  #queue(request: SnippetRequest): Promise<SnippetResult> {
    if (this.#dispatcher.isClosed) throw sandboxClosed();
    const callers = (waitingRuns.getStore() ?? []).filter((caller) => caller().state !== 'done');
    if (callers.some((caller) => caller().session === this.#state)) {
      const message = 'A host function cannot run code in the session that called it: each would wait for the other';
      throw new GloveboxError('GLOVEBOX_UNSUPPORTED', message);
    }
    const run: Run = new Run(request, { engine: this.#dispatcher.pool.engine, session: this.#state }, (make) =>
      waitingRuns.run([...callers, () => run], make),
    );
    this.#runs.add(run);
    this.#dispatcher.accept(run);
    run.whenDone(() => {
      this.#runs.delete(run);
      queueMicrotask(() => this.#giveTurn());
    });
    this.#giveTurn();
    return run.takeResult();
  }

  #giveTurn(): void {
    const [first] = this.#runs;
    if (first) this.#dispatcher.submit(first);
  }
}
