/** One fetch's calls to the gateway, and its tie to an abort signal. */
import type { BodyPart, Content, FetchArguments, FetchCall, FetchReply } from '../../../protocol/fetch-calls.js';
import type { Parts } from './payload.js';
import type { AbortSignal } from './platform.js';

let lastId = 0;

export class Exchange implements Parts {
  readonly #id = ++lastId;
  readonly #signal: AbortSignal | null | undefined;
  readonly #onAbort = (): void => this.cancel();
  /** What came with the head. */
  #first: Content = '';
  #finished = false;

  constructor(signal: AbortSignal | null | undefined) {
    this.#signal = signal;
    signal?.addEventListener('abort', this.#onAbort);
  }

  async start(...request: FetchArguments): Promise<FetchReply> {
    const reply = await this.#ask<FetchReply>('fetch', this.#id, ...request);
    if (reply[6]) this.#finish();
    else this.#first = reply[5];
    return reply;
  }

  async read(): Promise<BodyPart> {
    const first = this.#first;
    this.#first = '';
    if (first.length > 0 && !this.#signal?.aborted) return [first, false];
    const part = await this.#ask<BodyPart>('read', this.#id);
    if (part[1]) this.#finish();
    return part;
  }

  /** The gateway then fails the call that is waiting, if one is. */
  cancel(): void {
    if (this.#finished) return;
    this.#finish();
    kernel.network('cancel', this.#id).catch(() => {});
  }

  #finish(): void {
    this.#finished = true;
    this.#signal?.removeEventListener('abort', this.#onAbort);
  }

  async #ask<Reply>(...call: FetchCall): Promise<Reply> {
    const signal = this.#signal;
    try {
      if (!signal?.aborted) {
        const reply = await kernel.network(...call);
        if (!signal?.aborted) return reply as Reply;
      }
    } catch (error) {
      this.#finish();
      // The standard makes every network failure a TypeError. Code written for Node looks in `cause`.
      const { message, code } = error as Error & { code?: string };
      if (!signal?.aborted) throw Object.assign(new TypeError(message, { cause: error }), { code });
    }
    throw signal?.reason;
  }
}
