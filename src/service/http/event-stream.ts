import { PassThrough } from 'node:stream';
import type { FastifyReply } from 'fastify';
import { CLIENT_PATIENCE_MS } from './body.js';

/** Server-sent events. The answer starts with the first event, so a refusal before it keeps its HTTP status. */
export class EventStream {
  readonly #reply: FastifyReply;
  #body: PassThrough | undefined;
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
      this.#body = new PassThrough();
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
    this.#body?.end();
    this.#reply.raw.setTimeout(CLIENT_PATIENCE_MS);
  }

  #flush(): void {
    if (this.#pending) {
      this.#reply.request.hold(this.#pending.length);
      this.#body?.write(this.#pending);
    }
    this.#pending = '';
  }
}
