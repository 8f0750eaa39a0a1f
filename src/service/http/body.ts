/** Reads bodies as text, within the limit for one request and the limit for all of them. */
import { type Readable, Transform } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';
import type { FastifyInstance, FastifyRequest } from 'fastify';
import { BUSY, Refusal } from '../refusal.js';
import { MIB } from '../schemas.js';
import { HeldBytes } from './held-bytes.js';

declare module 'fastify' {
  interface FastifyContextConfig {
    /** The route reads its body as a stream, and bounds it itself. */
    streamsBody?: boolean;
    /** A body for which there is no room is left unread for a while, and not refused at once. */
    waitsForRoom?: boolean;
  }
}

/** The route options of a request whose body is text, or absent. */
export type TextBody = { Body: string | undefined };

/** A body up to this long is counted whole when it is announced. A longer one is counted as it arrives. */
const STEP_BYTES = 64 * 1024;
/** An upload that takes longer than this for one step has stalled, and loses its room to a request that needs it. */
const STALL_MS = 1000;

const WAIT_FOR_ROOM_MS = 10_000;
const RETRY_MS = 50;

const utf8 = new TextDecoder('utf-8', { fatal: true });

/** The bodies of the requests in hand. Each is counted until its request is over, since its run holds what it said. */
export class Bodies {
  readonly #held: HeldBytes;
  /** The requests whose body is still arriving, and when each last completed a step. */
  readonly #uploads = new Map<FastifyRequest, number>();

  constructor(app: FastifyInstance, requestLimit: number) {
    this.#held = new HeldBytes(Math.max(96 * MIB, 4 * requestLimit));

    app.addHook('preParsing', (request, _reply, payload, done) => {
      const { headers, method, routeOptions } = request;
      if (method === 'GET' || routeOptions.config.streamsBody) return done(null, payload);
      const length = headers['transfer-encoding'] === undefined ? Number(headers['content-length'] ?? 0) : undefined;
      // Fastify refuses a body that is announced as too long without reading it, so it needs no room.
      if (length !== undefined && length > requestLimit) return done(null, payload);
      const arriving = (isCounted: boolean): Readable => {
        this.#uploads.set(request, performance.now());
        if (isCounted && (length as number) <= STEP_BYTES) return payload;
        const meter = this.#meter(request, isCounted);
        // After a refusal the rest is read and dropped, as Node does for a body that nobody reads.
        meter.on('error', () => payload.resume());
        return payload.pipe(meter);
      };
      if (length !== undefined && routeOptions.config.waitsForRoom) {
        this.#takeInTime(request, length).then(() => done(null, arriving(true)), done);
      } else if (length === undefined || length > STEP_BYTES) done(null, arriving(false));
      else done(this.#take(request, length), arriving(true));
    });

    // The content type is not looked at: `curl -d` and piston-client send JSON under other types.
    app.removeAllContentTypeParsers();
    app.addContentTypeParser('*', { parseAs: 'buffer' }, (request, body, done) => {
      this.#uploads.delete(request);
      let text: string;
      try {
        text = utf8.decode(body as Buffer);
      } catch {
        return done(new Refusal('GLOVEBOX_BAD_REQUEST', 'The body is not UTF-8 text'));
      }
      done(null, text);
    });
  }

  release(request: FastifyRequest): void {
    this.#uploads.delete(request);
    this.#held.release(request);
  }

  async #takeInTime(request: FastifyRequest, bytes: number): Promise<void> {
    while (this.#take(request, bytes)) {
      await sleep(RETRY_MS);
      if (request.over || performance.now() - request.startedAt > WAIT_FOR_ROOM_MS) throw BUSY;
    }
  }

  /** Notes an upload's progress, and counts its bytes unless they have been counted ahead. */
  #meter(request: FastifyRequest, isCounted: boolean): Transform {
    let inStep = 0;
    return new Transform({
      transform: (chunk: Buffer, _encoding, next) => {
        if (!this.#uploads.has(request)) return next(BUSY);
        inStep += chunk.length;
        if (inStep >= STEP_BYTES) {
          this.#uploads.set(request, performance.now());
          inStep = 0;
        }
        next(isCounted ? null : this.#take(request, chunk.length), chunk);
      },
    });
  }

  #take(request: FastifyRequest, bytes: number): Refusal | null {
    if (this.#held.take(request, bytes)) return null;
    const longAgo = performance.now() - STALL_MS;
    for (const [other, steppedAt] of this.#uploads) {
      if (other === request || steppedAt > longAgo || other.raw.complete) continue;
      this.release(other);
      other.raw.socket.destroy();
      if (this.#held.take(request, bytes)) return null;
    }
    this.release(request);
    return BUSY;
  }
}
