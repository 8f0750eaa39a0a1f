/** The session of a code tool that has `session: true`. It opens at the first run, and again after it is lost. */
import { type CellResult, GloveboxError, type SnippetResult } from '../../index.js';

export type Result = SnippetResult | CellResult;

/** A session of either kind. */
export interface AnySession {
  run(options: object): Promise<Result>;
  close(): Promise<void>;
}

export interface Outcome {
  result: Result;
  /** The variables of earlier runs have gone, and the model has not been told. */
  isStateLost: boolean;
}

/** A jail that has gone leaves its runs with no process. A snippet session that has gone fails even an empty run. */
async function isLost(session: AnySession, result: Result): Promise<boolean> {
  if (result.success) return false;
  if ('stateLost' in result) return result.stateLost && !(await session.run({ code: '' })).success;
  return (await session.run({ code: '' })).exception?.code === 'GLOVEBOX_SESSION_LOST';
}

export class OwnSession {
  readonly #open: () => Promise<AnySession>;
  readonly #closed = new AbortController();
  #session: AnySession | undefined;
  /** A cancelled run's answer is never read, so a loss that it caused is told in the next. */
  #hasUntoldLoss = false;
  /** Settles when the last run that was asked for has ended. Runs take turns here, so each finds a live session. */
  #turn: Promise<unknown> = Promise.resolve();

  constructor(open: () => Promise<AnySession>) {
    this.#open = open;
  }

  run(options: { signal: AbortSignal | undefined }): Promise<Outcome> {
    const outcome = this.#turn.then(() => this.#run(options));
    this.#turn = outcome.catch(() => {});
    return outcome;
  }

  async close(): Promise<void> {
    this.#closed.abort(new GloveboxError('GLOVEBOX_CLOSED', 'The code tool is closed'));
    await this.#turn;
    await this.#session?.close();
  }

  async #run(options: { signal: AbortSignal | undefined }): Promise<Outcome> {
    const signal = AbortSignal.any([this.#closed.signal, ...(options.signal ? [options.signal] : [])]);
    signal.throwIfAborted();
    this.#session ??= await this.#open();
    const session = this.#session;
    const result = await session.run({ ...options, signal });
    const hasEnded = await isLost(session, result);
    if (hasEnded) {
      this.#session = undefined;
      await session.close();
    }
    const isStateLost = this.#hasUntoldLoss || hasEnded || ('stateLost' in result && result.stateLost);
    this.#hasUntoldLoss = isStateLost && signal.aborted;
    return { result, isStateLost };
  }
}
