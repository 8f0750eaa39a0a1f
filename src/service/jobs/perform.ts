/** Does what one job asks, by its kind. */
import { evaluate } from '../compat/judge0/evaluate.js';
import { Status } from '../compat/judge0/tables.js';
import { admitJudging } from '../judging.js';
import { judgingFacts, runFacts } from '../log.js';
import { parseBody, unlessBusy } from '../refusal.js';
import { encodeResult } from '../result.js';
import { type Runner, wasCutShort } from '../runner.js';
import type { StoredJob } from './format.js';

export interface Performed {
  result: object;
  /** What may be logged. */
  facts: object;
  /** It ended through a fault of ours, so another try may do better. */
  isOurFault: boolean;
}

export async function perform(
  runner: Runner,
  { kind, request, tenant }: StoredJob,
  signal: AbortSignal | undefined,
): Promise<Performed> {
  const { policy } = runner;
  if (kind === 'judging') {
    const options = admitJudging(policy, parseBody(request), tenant);
    const report = await runner.judge({ ...options, signal });
    const isOurFault = !!signal?.aborted || [report.compile ?? [], report.cases].flat().some(wasCutShort);
    return {
      result: report,
      facts: judgingFacts(options, report),
      isOurFault: isOurFault && report.verdict === 'judge-error',
    };
  }
  if (kind === 'judge0') {
    const submission = JSON.parse(request);
    const result = await evaluate(policy, submission, tenant, async (run) =>
      unlessBusy(await runner.run({ ...run, signal })),
    );
    const facts = { tenant, language: submission.language_id, status: result.status_id, time: result.time };
    return { result, facts, isOurFault: result.status_id === Status.internalError };
  }
  const run = policy.admit(parseBody(request), tenant);
  run.signal = signal;
  const result = unlessBusy(await runner.run(run));
  return {
    result: encodeResult(result, run.outputLimit),
    facts: runFacts(run, result),
    isOurFault: wasCutShort(result),
  };
}
