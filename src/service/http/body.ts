/** Reads bodies as text, within the limit for one request and the limit for all of them. */
import { Transform } from 'node:stream';
import type { FastifyInstance, FastifyRequest } from 'fastify';
import { BUSY, Refusal } from '../refusal.js';
import { MIB } from '../schemas.js';
import { HeldBytes } from './held-bytes.js';

declare module 'fastify' {
  interface FastifyRequest {
    heldBytes: number;
    /** Counts bytes against the tenant until the request is over. */
    hold(bytes: number): void;
  }
}

/** The route options of a request whose body is text, or absent. */
export type TextBody = { Body: string | undefined };

/** How long a client may take to send its request, or stall in reading a long answer. */
export const CLIENT_PATIENCE_MS = 60_000;
/** The kernel takes a shorter answer whole, whether the client reads or not. */
const LONG_ANSWER = 4096;

const utf8 = new TextDecoder('utf-8', { fatal: true });

/** Returns the function that gives back what a request held. */
export function readBodies(app: FastifyInstance, requestLimit: number): (request: FastifyRequest) => void {
  const held = new HeldBytes(Math.max(128 * MIB, 4 * requestLimit));

  app.decorateRequest('heldBytes', 0).decorateRequest('hold', function (bytes) {
    if (this.over) return;
    this.heldBytes += bytes;
    held.add(this.tenant, bytes);
  });

  function admit(request: FastifyRequest, bytes: number): Refusal | null {
    if (!held.hasRoom(request.tenant, bytes)) return BUSY;
    request.hold(bytes);
    return null;
  }

  app.addHook('preParsing', (request, _reply, payload, done) => {
    if (request.method !== 'POST') return done(null, payload);
    if (request.headers['transfer-encoding'] === undefined) {
      const length = Number(request.headers['content-length'] ?? 0);
      return done(length > requestLimit ? null : admit(request, length), payload);
    }
    const counter = new Transform({
      transform: (chunk, _encoding, next) => next(admit(request, chunk.length), chunk),
    });
    // After a refusal the rest is read and dropped, as Node does for a body that nobody reads.
    counter.on('error', () => payload.resume());
    done(null, payload.pipe(counter));
  });

  // The content type is not looked at: `curl -d` and piston-client send JSON under other types.
  app.removeAllContentTypeParsers();
  app.addContentTypeParser('*', { parseAs: 'buffer' }, (_request, body, done) => {
    let text: string;
    try {
      text = utf8.decode(body as Buffer);
    } catch {
      return done(new Refusal('GLOVEBOX_BAD_REQUEST', 'The body is not UTF-8 text'));
    }
    done(null, text);
  });

  app.addHook('onSend', (request, reply, payload, done) => {
    if ((typeof payload === 'string' || Buffer.isBuffer(payload)) && payload.length > LONG_ANSWER) {
      request.hold(payload.length);
      reply.raw.setTimeout(CLIENT_PATIENCE_MS);
    }
    done();
  });

  return (request) => held.add(request.tenant, -request.heldBytes);
}
