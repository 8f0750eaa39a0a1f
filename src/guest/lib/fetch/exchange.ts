/** One fetch's calls to the gateway, and its tie to an abort signal. */
import type { BodyPart, FetchArguments, FetchCall, FetchReply } from '../../../protocol/fetch-calls.js';
import type { AbortSignal } from '../abort.js';
import type { Parts } from './payload.js';

let lastId = 0;

export class Exchange implements Parts {
  readonly #id = ++lastId;
  readonly #signal: AbortSignal | null | undefined;
  readonly #onAbort = (): void => {
    this.cancel();
    this.#stopWaiting?.();
  };
  #stopWaiting: (() => void) | undefined;
  /** Where `fetch` was called. By the time it fails, that frame is gone unless the engine follows an `await`. */
  readonly #caller = new Error();
  #finished = false;

  constructor(signal: AbortSignal | null | undefined) {
    this.#signal = signal;
  }

  async start(...request: FetchArguments): Promise<FetchReply> {
    this.#signal?.addEventListener('abort', this.#onAbort);
    const reply = await this.#ask<FetchReply>('fetch', this.#id, ...request);
    if (reply[5] !== null) this.#finish();
    return reply;
  }

  async read(asText: boolean): Promise<BodyPart> {
    const part = await this.#ask<BodyPart>('read', this.#id, asText);
    if (part === null) this.#finish();
    return part;
  }

  cancel(): void {
    if (this.#finished) return;
    this.#finish();
    libraryHost.network('cancel', this.#id).catch(() => {});
  }

  #finish(): void {
    this.#finished = true;
    this.#signal?.removeEventListener('abort', this.#onAbort);
  }

  async #ask<Reply>(...call: FetchCall): Promise<Reply> {
    const signal = this.#signal;
    try {
      if (!signal?.aborted) {
        const reply = await new Promise((resolve, reject) => {
          this.#stopWaiting = reject;
          libraryHost.network(...call).then(resolve, reject);
        });
        if (!signal?.aborted) return reply as Reply;
      }
    } catch (error) {
      if (signal?.aborted) throw signal.reason;
      this.#finish();
      throw this.#failure(error as Error & { code?: string });
    }
    throw signal?.reason;
  }

  /** The standard makes every network failure a TypeError. Code written for Node looks in `cause`. */
  #failure(cause: Error & { code?: string }): TypeError {
    const { message, code } = cause;
    const stack = `${this.#caller.stack}`.replace(/^.*/, () => `TypeError: ${message}`);
    return Object.assign(new TypeError(message, { cause }), { code, stack });
  }
}
