/** Judge0's API (github.com/judge0/judge0), as of version 1.13.1, so that its clients change only the URL. */
import type { FastifyInstance, FastifyRequest } from 'fastify';
import type { TextBody } from '../../http/body.js';
import type { RunFor } from '../../http/run.js';
import type { JobQueue } from '../../jobs/queue.js';
import type { Log } from '../../log.js';
import { parseBody, Refusal } from '../../refusal.js';
import type { Runner } from '../../runner.js';
import { SubmissionDispatcher } from './dispatcher.js';
import { infoRoutes, MAX_BATCH, ROUTE } from './info.js';
import { readSubmission } from './submission.js';
import { languagesOf } from './tables.js';
import { fieldsOf, NOT_TEXT, needsSubmission, view } from './view.js';

type Query = { Querystring: Record<string, string | string[] | undefined> };

/** Of a parameter that is repeated, the last counts. */
const parameter = (request: FastifyRequest<Query>, name: string): string | undefined =>
  [request.query[name]].flat().at(-1);
const isBase64 = (request: FastifyRequest<Query>): boolean => parameter(request, 'base64_encoded') === 'true';

/** Rails also takes a form. `curl -d` sends JSON under that type, so the text decides. */
function bodyOf({ body = '', headers }: FastifyRequest<TextBody>): unknown {
  const isForm = headers['content-type']?.includes('urlencoded') && !/^\s*[{[]/.test(body);
  return isForm ? Object.fromEntries(new URLSearchParams(body)) : parseBody(body || '{}');
}

function checkBatch(items: unknown): asserts items is unknown[] {
  if (!Array.isArray(items) || items.length === 0) {
    throw new Refusal('GLOVEBOX_BAD_REQUEST', 'there should be at least one submission in a batch');
  }
  if (items.length > MAX_BATCH) {
    throw new Refusal(
      'GLOVEBOX_BAD_REQUEST',
      `number of submissions in a batch should be less than or equal to ${MAX_BATCH}`,
    );
  }
}

export function judge0Routes(
  app: FastifyInstance,
  runner: Runner,
  runFor: RunFor,
  log: Log,
  jobs: JobQueue | undefined,
): void {
  const dispatcher = new SubmissionDispatcher(runner, runFor, log, jobs);
  const languages = languagesOf(runner.policy, undefined);
  infoRoutes(app, runner, jobs !== undefined);

  async function show(request: FastifyRequest<Query>, token: string): Promise<object | null> {
    const fields = fieldsOf(parameter(request, 'fields'));
    const stored = await dispatcher.find(token, request.tenant, needsSubmission(fields));
    return stored ? view(stored, fields, isBase64(request), languages) : null;
  }

  app.post<TextBody & Query>('/submissions', ROUTE, async (request, reply) => {
    const fields = fieldsOf(parameter(request, 'fields'));
    const read = await readSubmission(runner, bodyOf(request), isBase64(request), request.tenant);
    if ('problems' in read) return reply.code(422).send(read.problems);
    const { submission } = read;
    if (parameter(request, 'wait') === 'true') {
      const stored = await dispatcher.runNow(request, submission);
      reply.code(201);
      try {
        return view(stored, fields, isBase64(request), languages);
      } catch (error) {
        if (error !== NOT_TEXT) throw error;
        // It has run, so as in Judge0 the client gets the token with which to ask again.
        return { token: submission.token, error: NOT_TEXT.message };
      }
    }
    await dispatcher.queue(request, [submission]);
    return reply.code(201).send({ token: submission.token });
  });

  app.post<TextBody & Query>('/submissions/batch', ROUTE, async (request, reply) => {
    const bodies = (bodyOf(request) as { submissions?: unknown } | null)?.submissions;
    checkBatch(bodies);
    const all = [];
    for (const body of bodies) all.push(await readSubmission(runner, body, isBase64(request), request.tenant));
    const valid = all.flatMap((read) => ('submission' in read ? [read.submission] : []));
    await dispatcher.queue(request, valid);
    const answers = all.map((read) => ('submission' in read ? { token: read.submission.token } : read.problems));
    return reply.code(valid.length > 0 ? 201 : 422).send(answers);
  });

  app.get<Query>('/submissions/batch', ROUTE, async (request) => {
    const tokens = String(request.headers.tokens ?? parameter(request, 'tokens') ?? '')
      .trim()
      .split(',')
      .filter(Boolean);
    checkBatch(tokens);
    return { submissions: await Promise.all(tokens.map((token) => show(request, token))) };
  });

  app.get<Query & { Params: { token: string } }>('/submissions/:token', ROUTE, async (request) => {
    const shown = await show(request, request.params.token);
    if (!shown) throw new Refusal('GLOVEBOX_NOT_FOUND', 'Not Found');
    return shown;
  });
}
