import type { FastifyReply, FastifyRequest } from 'fastify';
import { asRefusal } from '../refusal.js';
import { CLIENT_PATIENCE_MS, Spool } from './answers.js';

/** Server-sent events. The answer starts with the first event, so a refusal before it keeps its HTTP status. */
export class EventStream {
  readonly #reply: FastifyReply;
  #body: Spool | undefined;
  #pending = '';

  constructor(reply: FastifyReply) {
    this.#reply = reply;
  }

  get started(): boolean {
    return this.#body !== undefined;
  }

  /** JSON has no raw line ends, so a guest's text cannot end an event or forge one. */
  send(event: string, data: unknown): void {
    if (!this.#body) {
      this.#body = new Spool(this.#reply.request);
      const headers = { 'content-type': 'text/event-stream', 'cache-control': 'no-store', 'x-accel-buffering': 'no' };
      this.#reply.headers(headers).send(this.#body);
    }
    // The events of one turn of the event loop go out in one write.
    if (!this.#pending) setImmediate(() => this.#flush());
    this.#pending += `event: ${event}\ndata: ${JSON.stringify(data)}\n\n`;
  }

  end(event: string, data: unknown): void {
    this.send(event, data);
    this.#flush();
    this.#body?.finish();
    this.#reply.raw.setTimeout(CLIENT_PATIENCE_MS);
  }

  /** Ends with the `result` event. A failure after the first event can only be told in an `error` event. */
  async endWith(result: Promise<unknown>): Promise<FastifyReply> {
    try {
      this.end('result', await result);
    } catch (error) {
      if (!this.started) throw error;
      this.end('error', asRefusal(error).body);
    }
    return this.#reply;
  }

  /** With no room for the events the connection is cut, which the client sees as a stream with no result. */
  #flush(): void {
    if (this.#pending && !this.#body?.append(Buffer.from(this.#pending))) this.#reply.raw.destroy();
    this.#pending = '';
  }
}

export const wantsEvents = ({ headers }: FastifyRequest): boolean => !!headers.accept?.includes('text/event-stream');
