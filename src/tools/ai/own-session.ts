/** The session of a code tool that has `session: true`. It opens at the first run, and again after it is lost. */
import { type CellResult, GloveboxError, type SnippetResult } from '../../index.js';
import { hasEnded, LossTeller } from '../state-loss.js';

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

export class OwnSession {
  readonly #open: () => Promise<AnySession>;
  readonly #closed = new AbortController();
  #session: AnySession | undefined;
  readonly #losses = new LossTeller();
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
    const isOver = await hasEnded(session, result);
    if (isOver) {
      this.#session = undefined;
      await session.close();
    }
    const isLost = isOver || ('stateLost' in result && result.stateLost);
    return { result, isStateLost: this.#losses.mustTell(isLost, signal) };
  }
}
