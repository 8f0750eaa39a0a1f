/** The routes of Judge0's and SandboxFusion's APIs that run code. Their refusals have those services' forms. */
import * as z from 'zod';
import { submissionRequest } from '../../compat/judge0/submission.js';
import { runCodeRequest } from '../../compat/sandbox-fusion.js';
import { type ApiPart, json, post } from './describe.js';

const text = z.string().nullable();
const stage = z
  .object({
    status: z.enum(['Finished', 'TimeLimitExceeded', 'Error']),
    execution_time: z.number(),
    return_code: z.int().nullable(),
    stdout: z.string(),
    stderr: z.string(),
  })
  .nullable();

const submission = submissionRequest.partial();
const shown = z
  .looseObject({
    token: z.string(),
    status: z.object({ id: z.int(), description: z.string() }),
    stdout: text,
    stderr: text,
    compile_output: text,
    message: text,
    time: text.describe('Seconds'),
    memory: z.int().nullable().describe('Kilobytes'),
  })
  .partial();

const query = (...names: string[]): object[] =>
  names.map((name) => ({ name, in: 'query', schema: { type: 'string' } }));

const foreign = (
  operationId: string,
  summary: string,
  code: number,
  answer: string,
  parameters: object[] = [],
): object => ({
  operationId,
  summary,
  parameters,
  responses: {
    [code]: { description: summary, content: json(answer) },
    default: { description: 'The request was refused.' },
  },
});

export const FOREIGN: ApiPart = {
  schemas: {
    RunCodeRequest: runCodeRequest,
    RunCodeResult: z.object({
      status: z.enum(['Success', 'Failed', 'SandboxError']),
      message: z.string(),
      compile_result: stage,
      run_result: stage,
      executor_pod_name: z.null(),
      files: z.record(z.string(), z.string()),
    }),
    Judge0Submission: submission,
    Judge0Batch: z.object({ submissions: z.array(submission) }),
    Judge0Tokens: z.array(z.looseObject({ token: z.string().optional() })),
    Judge0Result: shown,
    Judge0Results: z.object({ submissions: z.array(shown.nullable()) }),
  },
  paths: {
    '/run_code': post(
      'RunCodeRequest',
      foreign('runCode', "SandboxFusion's way to run a program", 200, 'RunCodeResult'),
    ),
    '/submissions': post(
      'Judge0Submission',
      foreign(
        'judge0Submit',
        "Judge0's way to run a program",
        201,
        'Judge0Result',
        query('wait', 'fields', 'base64_encoded'),
      ),
    ),
    '/submissions/batch': {
      ...post(
        'Judge0Batch',
        foreign('judge0SubmitBatch', 'Queue Judge0 submissions', 201, 'Judge0Tokens', query('base64_encoded')),
      ),
      get: foreign(
        'judge0GetBatch',
        'Read Judge0 submissions',
        200,
        'Judge0Results',
        query('tokens', 'fields', 'base64_encoded'),
      ),
    },
    '/submissions/{token}': {
      parameters: [{ name: 'token', in: 'path', required: true, schema: { type: 'string' } }],
      get: foreign('judge0Get', 'Read a Judge0 submission', 200, 'Judge0Result', query('fields', 'base64_encoded')),
    },
  },
};
