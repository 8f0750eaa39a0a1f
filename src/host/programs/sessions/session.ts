/** The public face of a session for programs: it takes calls, and gives each run its turn. */
import { GloveboxError, invalidOption } from '../../../protocol/errors.js';
import type {
  CellResult,
  NotebookRun,
  ProgramSession,
  ProgramSessionOptions,
  ProgramSessionRun,
  SessionFiles,
} from '../../../protocol/session-types.js';
import { type Settings, withDefaults } from '../../options.js';
import { ABORTED } from '../../run-scope.js';
import { currentRun } from '../../snippets/host-functions.js';
import type { SessionJail } from './jail.js';
import { isPython, type SessionRun, SessionTerms } from './requests.js';
import type { Sessions } from './sessions.js';

const ignore = (): void => {};

class OpenSession implements ProgramSession {
  readonly files: SessionFiles;
  readonly cellLanguage: string;
  readonly #terms: SessionTerms;
  readonly #sessions: Sessions;
  readonly #jail: SessionJail;
  readonly #maxQueue: number;
  readonly #runs = new Set<SessionRun>();
  /** Settles when the last run that was asked for has ended. */
  #turn: Promise<unknown> = Promise.resolve();
  #closing: Promise<void> | undefined;

  constructor(terms: SessionTerms, sessions: Sessions, jail: SessionJail, maxQueue: number) {
    this.files = jail.files;
    this.cellLanguage = terms.python;
    this.#terms = terms;
    this.#sessions = sessions;
    this.#jail = jail;
    this.#maxQueue = maxQueue;
  }

  async run<Value>(options: ProgramSessionRun): Promise<CellResult<Value>> {
    if (this.#closing) throw new GloveboxError('GLOVEBOX_CLOSED', 'The session is closed');
    const [inHand] = this.#runs;
    if (inHand?.cell?.isCaller(currentRun())) {
      throw new GloveboxError('GLOVEBOX_UNSUPPORTED', 'A host function cannot start a run of its own session');
    }
    const run = this.#terms.run(options);
    if (this.#runs.size > this.#maxQueue) run.scope.stop({ status: 'busy' });
    this.#runs.add(run);
    const turn = this.#turn;
    const result = this.#sessions.run(this.#jail, run, turn).finally(() => this.#runs.delete(run));
    // One that is aborted while it waits ends early, and the next must still wait for those before it.
    this.#turn = turn.then(() => result).then(ignore, ignore);
    return result as Promise<CellResult<Value>>;
  }

  close(): Promise<void> {
    this.#closing ??= (async () => {
      for (const { scope } of this.#runs) scope.stop(ABORTED);
      await this.#jail.close();
      await this.#turn;
    })();
    return this.#closing;
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }
}

/** `load` gives the sandbox's sessions, whose code is loaded when it is first needed. */
export async function openSession(
  settings: Settings,
  options: ProgramSessionOptions,
  load: () => Promise<Sessions>,
): Promise<ProgramSession> {
  const terms = new SessionTerms(settings, options);
  const sessions = await load();
  return new OpenSession(terms, sessions, await sessions.open(terms), settings.maxQueue);
}

/** Runs one cell with no session, by opening a session that ends with the cell. */
export async function runNotebook(settings: Settings, given: NotebookRun, load: () => Promise<Sessions>) {
  const { notebook: _, code, filename, files = settings.files, ...options } = withDefaults({}, given);
  if (!isPython(settings, options.lang)) throw invalidOption('notebook', 'is only for Python');
  const terms = new SessionTerms(settings, options);
  const run = terms.run({ code, filename, files }, true);
  return (await load()).runOnce(terms, run);
}
