/** `POST /v1/run` and `GET /v1/languages`. */
import type { FastifyInstance, FastifyReply, FastifyRequest } from 'fastify';
import type { Policy, Run } from '../policy.js';
import { parseBody } from '../refusal.js';
import { encodeResult, resultJson } from '../result.js';
import type { Result, Runner } from '../runner.js';
import type { TextBody } from './body.js';
import { EventStream, wantsEvents } from './event-stream.js';

/** Runs on behalf of a request, in a session if one is given. It throws a refusal when the queue is full. */
export type RunFor = (request: FastifyRequest, run: Run, session?: Pick<Runner, 'run'>) => Promise<Result>;

function stream(reply: FastifyReply, run: Run, policy: Policy, runFor: RunFor): Promise<FastifyReply> {
  const events = new EventStream(reply);
  if (policy.language(run.lang).kind === 'snippet') run.onLog = (line) => events.send('log', line);
  else {
    run.onStdout = (text) => events.send('stdout', { text });
    run.onStderr = (text) => events.send('stderr', { text });
  }
  return events.endWith(runFor(reply.request, run).then((result) => encodeResult(result, run.outputLimit)));
}

/** Gives the result as JSON, or as events if the client asks for those. */
export async function answerRun(reply: FastifyReply, run: Run, policy: Policy, runFor: RunFor): Promise<unknown> {
  if (wantsEvents(reply.request)) return stream(reply, run, policy, runFor);
  const json = resultJson(await runFor(reply.request, run), run.outputLimit);
  reply.type('application/json; charset=utf-8');
  return json;
}

export function runRoutes(app: FastifyInstance, policy: Policy, runFor: RunFor): void {
  app.get('/v1/languages', async ({ tenant }) => policy.languagesOf(tenant));

  app.post<TextBody>('/v1/run', (request, reply) =>
    answerRun(reply, policy.admit(parseBody(request.body), request.tenant), policy, runFor),
  );
}
