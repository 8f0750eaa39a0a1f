/** Turns a client's request into a judging, under the same policy as a run. */
import * as z from 'zod';
import type { JudgeOptions, JuryProgram } from '../index.js';
import { decode } from './decode.js';
import type { Policy } from './policy.js';
import { check, invalid, Refusal } from './refusal.js';
import { commonLimits, programRun, textOrBytes } from './schemas.js';

const juryProgram = programRun
  .pick({ lang: true, code: true, filename: true, compileArgs: true, files: true, env: true })
  .extend(commonLimits.shape);

/** No `collect`: the files of thousands of cases would make an answer of any size. */
export const judgeRequest = programRun
  .omit({ stdin: true, collect: true, collectLimit: true, notebook: true, params: true, globals: true })
  .omit({ cutOutput: true, outputEncoding: true })
  .extend({
    cases: z
      .array(z.strictObject({ name: z.string(), stdin: textOrBytes, expected: textOrBytes }).partial())
      .min(1)
      .max(10_000),
    compare: z
      .union(
        [z.enum(['lines', 'tokens', 'exact']), z.strictObject({ tolerance: z.number().min(0) })],
        'expected "lines", "tokens", "exact" or { "tolerance": number }',
      )
      .optional(),
    checker: juryProgram.optional().describe('Its arguments are the input, output and answer files'),
    interactor: juryProgram.optional().describe('Its arguments are the input file and a file to write'),
    stopOnFailure: z.boolean().optional(),
  });

/** Whether the body of a job asks for a judging and not a run. */
export const isJudging = (request: unknown): boolean => (request as Partial<JudgeOptions> | null)?.cases !== undefined;

function admitProgram(policy: Policy, request: { lang: string }, tenant: string | undefined) {
  if (policy.language(request.lang, tenant).kind === 'program') return policy.admit(request, tenant);
  throw invalid('lang', 'must be the language of a program. For JavaScript, that is "node".');
}

function admitJury(policy: Policy, role: string, request: JuryProgram, tenant: string | undefined): JuryProgram {
  try {
    const admitted = Object.entries(admitProgram(policy, request, tenant));
    return Object.fromEntries(admitted.filter(([name]) => name in juryProgram.shape)) as unknown as JuryProgram;
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    throw new Refusal(error.code, `In the ${role}: ${error.message}`, `${role}.${error.field}`);
  }
}

/** `request` is parsed JSON. `tenant` is the API key's, if there is one. */
export function admitJudging(policy: Policy, request: unknown, tenant: string | undefined): JudgeOptions {
  check(judgeRequest, request);
  const { cases, compare, checker, interactor, stopOnFailure, ...solution } = request as JudgeOptions;
  return {
    ...admitProgram(policy, solution, tenant),
    cases: decode(cases, 'cases') as JudgeOptions['cases'],
    compare,
    checker: checker && admitJury(policy, 'checker', checker, tenant),
    interactor: interactor && admitJury(policy, 'interactor', interactor, tenant),
    stopOnFailure,
  };
}
