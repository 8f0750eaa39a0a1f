/** The routes under `/v1/jobs`. */
import type { FastifyInstance } from 'fastify';
import type { JobQueue } from '../jobs/queue.js';
import { admitJudging, isJudging } from '../judging.js';
import type { Policy } from '../policy.js';
import { parseBody, Refusal } from '../refusal.js';
import type { TextBody } from './body.js';

export function jobRoutes(app: FastifyInstance, policy: Policy, queue: JobQueue): void {
  app.post<TextBody>('/v1/jobs', async ({ body, tenant, headers }, reply) => {
    // Only to refuse it now rather than later. The worker admits it again, under its own config.
    const request = parseBody(body);
    const kind = isJudging(request) ? 'judging' : undefined;
    const run = kind ? admitJudging(policy, request, tenant) : policy.admit(request, tenant);
    const key = headers['idempotency-key'] as string | undefined;
    if (key === '') throw new Refusal('GLOVEBOX_BAD_REQUEST', 'The Idempotency-Key header is empty');
    const job = await queue.submit({ kind, request: body as string, tenant, turnOf: run.tenant, key });
    reply.code(202).header('location', `/v1/jobs/${job.id}`);
    return job;
  });

  app.get<{ Params: { id: string } }>('/v1/jobs/:id', ({ params, tenant }) => queue.find(params.id, tenant));
  app.delete<{ Params: { id: string } }>('/v1/jobs/:id', ({ params, tenant }) => queue.cancel(params.id, tenant));
}
