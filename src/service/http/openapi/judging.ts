import * as z from 'zod';
import { judgeRequest } from '../../judging.js';
import { type ApiPart, json, operation, post, text } from './describe.js';
import { processResult, programResult } from './runs.js';

const verdict = z.enum([
  'accepted',
  'wrong-answer',
  'time-limit',
  'memory-limit',
  'output-limit',
  'runtime-error',
  'compile-error',
  'judge-error',
]);

const caseResult = programResult.extend({
  name: z.string().optional(),
  verdict,
  message: z.string().describe('Where the answer first differs, what the checker said, or what went wrong'),
  truncated: z.boolean().describe('Only the start of stdout or stderr is here'),
});

export const judgeReport = z.object({
  verdict: verdict.describe('That of the first case that failed'),
  message: z.string(),
  compile: processResult.optional(),
  cases: z.array(caseResult),
});

export const JUDGING: ApiPart = {
  schemas: { JudgeRequest: judgeRequest, CaseResult: caseResult, JudgeReport: judgeReport },
  paths: {
    '/v1/judge': post('JudgeRequest', {
      ...operation(
        'judge',
        'Compile a solution once, and judge it on each case',
        { ...json('JudgeReport'), ...text('text/event-stream') },
        [400, 413, 429],
      ),
      description:
        'With `Accept: text/event-stream`, the answer is one `case` event for each case, in order, and then one `result` event.',
    }),
  },
};
