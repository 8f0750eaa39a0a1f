/**
 * Holds long answers until their clients have read them. A run that has finished cannot be asked to wait, and its
 * answer should not be lost because the client's link is slow. So what does not fit in memory waits in a file.
 */
import { randomUUID } from 'node:crypto';
import { closeSync, openSync, readSync, unlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Readable } from 'node:stream';
import type { FastifyInstance, FastifyRequest } from 'fastify';
import { Refusal } from '../refusal.js';
import { MIB } from '../schemas.js';
import { HeldBytes } from './held-bytes.js';

declare module 'fastify' {
  interface FastifyInstance {
    answers: Answers;
  }
}

/** How long a client may take to send its request, or stall in reading a long answer. */
export const CLIENT_PATIENCE_MS = 60_000;
/** The kernel takes a shorter answer whole, whether the client reads or not. */
const LONG_ANSWER = 4096;
const READ_BYTES = 256 * 1024;

const DROPPED = new Refusal(
  'GLOVEBOX_ANSWER_DROPPED',
  'The request was carried out, but there is no room for its answer until earlier answers have been read',
);

export class Answers {
  readonly inMemory = new HeldBytes(32 * MIB);
  readonly onDisk = new HeldBytes(2048 * MIB);

  constructor(app: FastifyInstance) {
    app.decorate<Answers>('answers', this);
    app.addHook('onSend', (request, reply, payload, done) => {
      if (typeof payload !== 'string' && !Buffer.isBuffer(payload)) return done();
      if (payload.length <= LONG_ANSWER || request.over) return done();
      reply.raw.setTimeout(CLIENT_PATIENCE_MS);
      // As bytes, because a socket keeps both a string and its encoded copy until the last byte has gone.
      const bytes = typeof payload === 'string' ? Buffer.from(payload) : payload;
      if (this.inMemory.take(request, bytes.length)) return done(null, bytes);
      const spool = new Spool(request);
      if (!spool.append(bytes)) {
        request.refusal = DROPPED.code;
        reply.code(DROPPED.status).type('application/json; charset=utf-8');
        return done(null, JSON.stringify(DROPPED.body));
      }
      spool.finish();
      reply.header('content-length', bytes.length);
      done(null, spool);
    });
  }

  release(request: FastifyRequest): void {
    this.inMemory.release(request);
    this.onDisk.release(request);
  }
}

/** A file that has no name, so that nobody else can open it and a crash leaves nothing behind. */
function openUnnamed(): number {
  const path = join(tmpdir(), `glovebox-${randomUUID()}`);
  const file = openSync(path, 'wx+', 0o600);
  unlinkSync(path);
  return file;
}

/**
 * The body of one answer, which may grow while it is read. Once a part has gone to the file, all later ones do, which
 * keeps them in order. The file is written and read synchronously: a write that waited for its turn would hold the
 * memory that it is meant to free.
 */
export class Spool extends Readable {
  readonly #request: FastifyRequest;
  #file: number | undefined;
  #written = 0;
  #read = 0;
  #isFinished = false;
  #isWanted = false;

  constructor(request: FastifyRequest) {
    // The signal is for a pipelined request, whose answer is never closed if its connection drops before its turn.
    super({ signal: request.hangUp });
    this.on('error', () => {});
    this.#request = request;
  }

  /** False if there is no room for the bytes anywhere. The spool is then destroyed. */
  append(bytes: Buffer): boolean {
    const request = this.#request;
    const { inMemory, onDisk } = request.server.answers;
    if (request.over || this.destroyed) return this.#giveUp();
    if (this.#file === undefined && inMemory.take(request, bytes.length)) {
      this.push(bytes);
      return true;
    }
    if (!onDisk.take(request, bytes.length)) return this.#giveUp();
    try {
      this.#file ??= openUnnamed();
      writeFileSync(this.#file, bytes);
    } catch {
      return this.#giveUp();
    }
    this.#written += bytes.length;
    if (this.#isWanted) this._read();
    return true;
  }

  finish(): void {
    this.#isFinished = true;
    if (this.#read === this.#written) this.push(null);
  }

  override _read(): void {
    this.#isWanted = this.#read === this.#written;
    if (this.#isWanted) return;
    const chunk = Buffer.allocUnsafe(Math.min(READ_BYTES, this.#written - this.#read));
    const length = readSync(this.#file as number, chunk, 0, chunk.length, this.#read);
    this.#read += length;
    this.push(chunk.subarray(0, length));
    if (this.#isFinished) this.finish();
  }

  override _destroy(error: Error | null, done: (error: Error | null) => void): void {
    if (this.#file !== undefined) closeSync(this.#file);
    done(error);
  }

  #giveUp(): false {
    this.destroy();
    return false;
  }
}
