/** `POST /v1/run` and `GET /v1/languages`. */
import type { FastifyInstance, FastifyReply, FastifyRequest } from 'fastify';
import type { Policy, Run } from '../policy.js';
import { asRefusal, parseBody } from '../refusal.js';
import { encodeResult, resultJson } from '../result.js';
import type { Result } from '../runner.js';
import type { TextBody } from './body.js';
import { EventStream } from './event-stream.js';

/** Runs on behalf of a request. It throws a refusal when the queue is full. */
export type RunFor = (request: FastifyRequest, run: Run) => Promise<Result>;

async function stream(reply: FastifyReply, run: Run, policy: Policy, runFor: RunFor): Promise<FastifyReply> {
  const events = new EventStream(reply);
  if (policy.language(run.lang).kind === 'snippet') run.onLog = (line) => events.send('log', line);
  else {
    run.onStdout = (text) => events.send('stdout', { text });
    run.onStderr = (text) => events.send('stderr', { text });
  }
  try {
    events.end('result', encodeResult(await runFor(reply.request, run), run.outputLimit));
  } catch (error) {
    if (!events.started) throw error;
    events.end('error', asRefusal(error).body);
  }
  return reply;
}

export function runRoutes(app: FastifyInstance, policy: Policy, runFor: RunFor): void {
  app.get('/v1/languages', async () => policy.languages);

  app.post<TextBody>('/v1/run', async (request, reply) => {
    const run = policy.admit(parseBody(request.body), request.tenant);
    if (request.headers.accept?.includes('text/event-stream')) return stream(reply, run, policy, runFor);
    const json = resultJson(encodeResult(await runFor(request, run), run.outputLimit));
    reply.type('application/json; charset=utf-8');
    return json;
  });
}
