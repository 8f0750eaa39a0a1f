/** What the service knows about a request in hand, and its end. */
import { setMaxListeners } from 'node:events';
import type { Socket } from 'node:net';
import type { FastifyInstance, FastifyRequest } from 'fastify';
import type { JudgingFacts, RunFacts } from '../log.js';
import type { Refusal } from '../refusal.js';

declare module 'fastify' {
  interface FastifyRequest {
    /** The API key's tenant. */
    tenant: string | undefined;
    /** Aborts when the client hangs up. */
    hangUp: AbortSignal;
    /** By `performance.now()`. */
    startedAt: number;
    /** The answer was sent, or the client has gone. */
    over: boolean;
    /** For the log line. */
    run: RunFacts | JudgingFacts | undefined;
    refusal: string | undefined;
  }
  interface FastifyContextConfig {
    /** The route needs no API key. */
    open?: boolean;
    /** The status and the body of a refusal, on a route whose clients expect another service's. */
    refuse?: (refusal: Refusal) => [status: number, body: object];
  }
}

interface Connection {
  signal: AbortSignal;
  /** How to end each of its requests. Node says nothing of pipelined ones when their connection closes. */
  enders: (() => void)[];
}

/** Follows each request to its end, which comes exactly once. */
export class Exchanges {
  readonly #connections = new WeakMap<Socket, Connection>();
  #inFlight = 0;
  #onIdle: (() => void) | undefined;

  constructor(app: FastifyInstance, onEnd: (request: FastifyRequest, code: number, ms: number) => void) {
    app.decorateRequest('tenant').decorateRequest('hangUp').decorateRequest('run').decorateRequest('refusal');
    app.decorateRequest('over', false).decorateRequest('startedAt', 0);
    app.addHook('onRequest', (request, { raw: response }, done) => {
      request.startedAt = performance.now();
      const { signal, enders } = this.#connection(request.raw.socket);
      const end = (): void => {
        if (request.over) return;
        enders.splice(enders.indexOf(end), 1);
        request.over = true;
        // 499 is nginx's status for a client that hung up.
        onEnd(request, response.writableEnded ? response.statusCode : 499, performance.now() - request.startedAt);
        if (--this.#inFlight === 0) this.#onIdle?.();
      };
      enders.push(end);
      response.on('close', end);
      request.hangUp = signal;
      this.#inFlight++;
      done();
    });
  }

  get inFlight(): number {
    return this.#inFlight;
  }

  idle(): Promise<void> {
    return new Promise((resolve) => {
      if (this.#inFlight === 0) resolve();
      else this.#onIdle = resolve;
    });
  }

  /** One signal serves all the requests of a connection, which is cheaper than one each. */
  #connection(socket: Socket): Connection {
    const known = this.#connections.get(socket);
    if (known) return known;
    const controller = new AbortController();
    const connection: Connection = { signal: controller.signal, enders: [] };
    setMaxListeners(0, controller.signal);
    socket.once('close', () => {
      controller.abort();
      for (const end of [...connection.enders]) end();
    });
    this.#connections.set(socket, connection);
    return connection;
  }
}
