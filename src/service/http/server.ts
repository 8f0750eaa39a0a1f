/** Puts the HTTP service together, and starts and stops it. */
import type { AddressInfo } from 'node:net';
import { type FastifyError, type FastifyInstance, fastify } from 'fastify';
import { judge0Routes } from '../compat/judge0/routes.js';
import { pistonRoutes } from '../compat/piston.js';
import { sandboxFusionRoutes } from '../compat/sandbox-fusion.js';
import type { JobQueue } from '../jobs/queue.js';
import { type Log, runFacts } from '../log.js';
import { asRefusal, Refusal, unlessBusy } from '../refusal.js';
import type { Runner } from '../runner.js';
import { Access } from './access.js';
import { Answers, CLIENT_PATIENCE_MS } from './answers.js';
import { Bodies } from './body.js';
import { Exchanges } from './exchange.js';
import { jobRoutes } from './jobs.js';
import { judgeRoutes } from './judge.js';
import { Metrics } from './metrics.js';
import { openApi } from './openapi/document.js';
import { playgroundRoutes } from './playground.js';
import { type RunFor, runRoutes } from './run.js';
import { sessionRoutes } from './sessions.js';

const OPEN = { config: { open: true } };

export interface Server {
  url: string;
  /** Refuses new requests, and resolves when those in hand are answered. */
  close(): Promise<void>;
}

function answerErrors(app: FastifyInstance, log: Log, requestLimit: number, hasJobs: boolean): void {
  function toRefusal(error: FastifyError): Refusal {
    if (error instanceof Refusal || !error.statusCode || error.statusCode >= 500) return asRefusal(error);
    if (error.statusCode !== 413) return new Refusal('GLOVEBOX_BAD_REQUEST', error.message);
    return new Refusal('GLOVEBOX_TOO_LARGE', `The body is past this service's limit of ${requestLimit} bytes`);
  }

  app.setErrorHandler<FastifyError>((error, request, reply) => {
    const refusal = toRefusal(error);
    const [status, body] = request.routeOptions.config.refuse?.(refusal) ?? [refusal.status, refusal.body];
    if (refusal.code === 'GLOVEBOX_INTERNAL') log.error({ stack: error.stack }, 'A request failed');
    if (status === 429 || status === 503) reply.header('retry-after', 1);
    if (status === 401) reply.header('www-authenticate', 'Bearer');
    request.refusal = refusal.code;
    // Fastify would close under a client that is still sending, which then sees a broken pipe and not the reason.
    reply.removeHeader('connection').code(status).send(body);
  });
  app.setNotFoundHandler(({ url }) => {
    const needsRedis = !hasJobs && url.startsWith('/v1/jobs');
    const hint = needsRedis ? 'Jobs need "glovebox serve --redis URL".' : '/openapi.json lists them.';
    throw new Refusal('GLOVEBOX_NOT_FOUND', `No such route. ${hint}`);
  });
}

export async function startServer(
  runner: Runner,
  log: Log,
  { host, port, jobs }: { host: string; port: number; jobs: JobQueue | undefined },
): Promise<Server> {
  const { keys, requestLimit } = runner.config;
  const app = fastify({
    bodyLimit: requestLimit,
    requestTimeout: CLIENT_PATIENCE_MS,
    forceCloseConnections: true,
    routerOptions: { ignoreTrailingSlash: true },
  });
  const access = new Access(keys);
  const bodies = new Bodies(app, requestLimit);
  const answers = new Answers(app);
  const metrics = new Metrics(() => exchanges.inFlight);
  const exchanges: Exchanges = new Exchanges(app, (request, code, ms) => {
    // The route's pattern, not the URL, in which a client could have put anything.
    const route = request.routeOptions.url ?? 'unknown';
    const { method, tenant, refusal, run } = request;
    bodies.release(request);
    answers.release(request);
    metrics.request(route, code);
    if (route !== '/healthz') log.info({ method, route, code, ms: Math.round(ms), tenant, refusal, ...run }, 'request');
  });

  let stopping = false;
  app.addHook('onRequest', (request, _reply, done) => {
    if (stopping) throw new Refusal('GLOVEBOX_CLOSED', 'The service is stopping');
    access.checkOrigin(request.headers);
    if (access.hasKeys && !request.routeOptions.config.open) request.tenant = access.tenant(request.headers);
    done();
  });
  app.addHook('onSend', (_request, reply, _payload, done) => {
    // Without this header the client would send its next request into a connection that is about to close.
    if (stopping) reply.header('connection', 'close');
    done();
  });
  answerErrors(app, log, requestLimit, !!jobs);

  const runFor: RunFor = async (request, run, where = runner) => {
    run.signal ??= request.hangUp;
    const result = await where.run(run);
    const facts = runFacts(run, result);
    request.run = facts;
    metrics.run(facts);
    return unlessBusy(result);
  };
  runRoutes(app, runner.policy, runFor);
  sessionRoutes(app, runner, runFor);
  judgeRoutes(app, runner, metrics);
  pistonRoutes(app, runner.policy, runFor);
  judge0Routes(app, runner, runFor, log, jobs);
  sandboxFusionRoutes(app, runner.policy, runFor);
  playgroundRoutes(app);
  if (jobs) jobRoutes(app, runner.policy, jobs);

  const document = openApi({ keys: access.hasKeys, jobs: !!jobs });
  app.get('/openapi.json', OPEN, async () => document);
  app.get('/healthz', OPEN, async () => ({ status: 'ok' }));
  app.get('/metrics', (_request, reply) => {
    reply.type(metrics.registry.contentType);
    return metrics.registry.metrics();
  });

  await app.listen({ host, port });
  const bound = app.server.address() as AddressInfo;
  return {
    url: `http://${host.includes(':') ? `[${host}]` : host}:${bound.port}`,
    async close() {
      // Closing comes last, because Node's close also cuts an answer that is written but not yet read.
      stopping = true;
      await exchanges.idle();
      await app.close();
    },
  };
}
