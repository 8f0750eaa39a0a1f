import * as z from 'zod';
import { judgeRequest } from '../../judging.js';
import { programRun, snippetRun } from '../../schemas.js';
import { type ApiPart, json, operation, post } from './describe.js';
import { judgeReport } from './judging.js';
import { refusal, result } from './runs.js';

export const JOBS: ApiPart = {
  schemas: {
    JobRequest: z.union([snippetRun, programRun, judgeRequest]),
    Job: z.object({
      id: z.string(),
      state: z.enum(['queued', 'running', 'done', 'failed', 'cancelled']),
      result: z.union([result, judgeReport]).optional().describe('When done, whatever the guest did'),
      error: refusal.optional().describe('When failed: why it could not be run'),
      expiresAt: z.string().optional().describe('When a finished job is forgotten'),
    }),
  },
  paths: {
    '/v1/jobs': post('JobRequest', {
      ...operation('submitJob', 'Queue a run or a judging for a worker', json('Job'), [400, 413, 422, 429, 503], 202),
      parameters: [{ name: 'Idempotency-Key', in: 'header', schema: { type: 'string' } }],
    }),
    '/v1/jobs/{id}': {
      parameters: [{ name: 'id', in: 'path', required: true, schema: { type: 'string' } }],
      get: operation('getJob', "A job's state and result", json('Job'), [404, 503]),
      delete: operation('cancelJob', 'Cancel a job that has not finished', json('Job'), [404, 503]),
    },
  },
};
