/** The routes under `/v1/sessions`. */
import { Readable } from 'node:stream';
import { finished } from 'node:stream/promises';
import type { FastifyInstance, FastifyReply, FastifyRequest } from 'fastify';
import type { SessionFiles } from '../../index.js';
import { parseBody } from '../refusal.js';
import type { Runner } from '../runner.js';
import { SessionsById } from '../sessions/by-id.js';
import { CLIENT_PATIENCE_MS } from './answers.js';
import type { TextBody } from './body.js';
import { answerRun, type RunFor } from './run.js';

type OfSession = { Params: { id: string } };
type OfFile = { Params: { id: string; '*': string } };

const FILE = '/v1/sessions/:id/files/*';
/** A guest wrote the bytes, so a browser must save them and never show them as a page of this origin. */
const DOWNLOAD_HEADERS = {
  'content-type': 'application/octet-stream',
  'content-disposition': 'attachment',
  'x-content-type-options': 'nosniff',
  'cache-control': 'no-store',
};

/** The connections over which a file is arriving. */
const uploading = new WeakSet<object>();

/**
 * The server gives a whole request a minute, which a large file on a slow link cannot keep to. Node has no such setting
 * for one route, but leaves it to this event's listener to end the connection. An upload is cut only if it stalls.
 */
function spareSlowUploads({ server }: FastifyInstance): void {
  const listeners = server.listeners('clientError');
  server.removeAllListeners('clientError').on('clientError', (error: NodeJS.ErrnoException, socket) => {
    if (error.code === 'ERR_HTTP_REQUEST_TIMEOUT' && uploading.has(socket)) return;
    for (const listener of listeners) listener.call(server, error, socket);
  });
}

async function upload(files: SessionFiles, { params, raw }: FastifyRequest<OfFile>): Promise<void> {
  const { socket } = raw;
  uploading.add(socket.setTimeout(CLIENT_PATIENCE_MS));
  try {
    await files.write(params['*'], raw.iterator({ destroyOnReturn: false }));
  } finally {
    uploading.delete(socket);
    // After a refusal the rest is read and dropped. The client would otherwise see a broken pipe and not the reason.
    raw.resume();
  }
}

async function download(files: SessionFiles, { params, hangUp }: FastifyRequest<OfFile>, reply: FastifyReply) {
  const pieces = files.stream(params['*']);
  // The first piece is read before the answer starts, so that a refusal keeps its HTTP status.
  const first = await pieces.next();
  const body = Readable.from(pieces, { objectMode: false, signal: hangUp });
  if (!first.done) body.unshift(first.value);
  reply.raw.setTimeout(CLIENT_PATIENCE_MS);
  reply.headers(DOWNLOAD_HEADERS).send(body);
  // The session is in use, and so does not expire, until the last byte has gone.
  await finished(body).catch(() => {});
}

export function sessionRoutes(app: FastifyInstance, runner: Runner, runFor: RunFor): void {
  const sessions = new SessionsById(runner);
  const sessionOf = ({ params, tenant }: FastifyRequest<OfSession>) => sessions.get(params.id, tenant);

  app.post<TextBody>('/v1/sessions', async (request) => {
    const id = await sessions.open(parseBody(request.body || '{}'), request.tenant);
    // The client hung up while the session was opening, so nobody would ever learn its id or close it.
    if (request.over) await sessions.close(id, request.tenant);
    return { id };
  });

  app.delete<OfSession>('/v1/sessions/:id', async ({ params, tenant }, reply) => {
    await sessions.close(params.id, tenant);
    return reply.code(204).send();
  });

  app.post<OfSession & TextBody>('/v1/sessions/:id/run', async (request, reply) => {
    const session = sessionOf(request);
    const run = session.admit(parseBody(request.body));
    return answerRun(reply, run, runner.policy, () => runFor(request, run, { run: () => session.run(run) }));
  });

  app.get<OfSession & { Querystring: { path?: string } }>('/v1/sessions/:id/files', (request) =>
    sessionOf(request).withFiles((files) => files.list(request.query.path)),
  );

  app.get<OfFile>(FILE, async (request, reply) => {
    await sessionOf(request).withFiles((files) => download(files, request, reply));
    return reply;
  });

  app.delete<OfFile>(FILE, async (request, reply) => {
    await sessionOf(request).withFiles((files) => files.remove(request.params['*']));
    return reply.code(204).send();
  });

  spareSlowUploads(app);
  // In a scope of its own, where a body of any type is left unread for the route.
  app.register(async (uploads) => {
    uploads.removeAllContentTypeParsers();
    uploads.addContentTypeParser('*', (_request, _body, done) => done(null));
    uploads.put<OfFile>(FILE, { config: { streamsBody: true } }, async (request, reply) => {
      await sessionOf(request).withFiles((files) => upload(files, request));
      return reply.code(204).send();
    });
  });
}
