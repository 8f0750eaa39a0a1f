/** Checks the options of `sandbox.judge`, and turns them into the requests of up to three programs. */
import {
  anything,
  between,
  type Check,
  callback,
  type Fields,
  flag,
  integer,
  isRecord,
  listOf,
  must,
  record,
  shape,
  text,
  textOrBytes,
} from '../../protocol/checks.js';
import { GloveboxError, invalidOption, tooLarge } from '../../protocol/errors.js';
import type { Comparison, JudgeCase, JudgeOptions, JuryProgram } from '../../protocol/judge-types.js';
import type { ProgramRun } from '../../protocol/types.js';
import { MAX_OUTPUT_BYTES, MAX_TIMEOUT_MS } from '../bounds.js';
import {
  isSnippet,
  type ProgramRequest,
  programRequest,
  type Settings,
  sandboxSettings,
  withLanguage,
} from '../options.js';
import { copyInputs } from '../run-scope.js';

const MAX_CASES = 10_000;
const CASES_PER_WORKER = 4;

/** What a checker and an interactor find in their working folder. */
export const JURY_FILES = { input: 'input.txt', output: 'output.txt', answer: 'answer.txt' } as const;

export interface JudgeRequest extends Pick<JudgeOptions, 'onCase' | 'signal'> {
  solution: ProgramRequest;
  checker: ProgramRequest | undefined;
  interactor: ProgramRequest | undefined;
  cases: JudgeCase[];
  compare: Comparison | undefined;
  stopOnFailure: boolean;
  concurrency: number;
}

const oneCase = shape([
  ['name', text],
  ['stdin', textOrBytes],
  ['expected', textOrBytes],
]);

const cases: Check = (value, field) => {
  if (Array.isArray(value) && value.length > MAX_CASES) throw tooLarge(field, `${MAX_CASES} cases`);
  listOf(oneCase)(value, field);
  if ((value as unknown[]).length === 0) throw invalidOption(field, 'must have at least one case');
};

const tolerant = shape([['tolerance', between(0, Number.MAX_SAFE_INTEGER)]], ['tolerance']);
const named = must('"lines", "tokens", "exact" or { tolerance }', (value) =>
  ['lines', 'tokens', 'exact'].includes(value as string),
);

/** Their values are checked as those of any program. */
const JURY_OPTIONS = [
  'lang',
  'code',
  'filename',
  'compileArgs',
  'files',
  'env',
  'tenant',
  'timeout',
  'cpuTimeout',
  'memoryLimit',
  'outputLimit',
];
const juryProgram = shape(
  JURY_OPTIONS.map((name) => [name, anything]),
  ['lang', 'code'],
);

const JUDGE_FIELDS: Fields = [
  ['cases', cases],
  ['compare', (value, field) => (isRecord(value) ? tolerant : named)(value, field)],
  ['checker', juryProgram],
  ['interactor', juryProgram],
  ['stopOnFailure', flag],
  ['concurrency', integer(1, MAX_CASES)],
  ['onCase', callback],
];
const checkOwn = shape(JUDGE_FIELDS, ['cases']);

function requestOf(settings: Settings, given: ProgramRun): ProgramRequest {
  const options = withLanguage(settings, given);
  if (isSnippet(options))
    throw invalidOption('lang', 'must be the language of a program. For JavaScript, that is "node".');
  if (options.cutOutput !== undefined) throw invalidOption('cutOutput', 'cannot be used here: all output is judged');
  return { ...programRequest(settings, options as ProgramRun), onlineJudge: true };
}

/**
 * The sandbox's defaults for runs are for solutions, and none of them applies here. Above all its `cwd` must not: in a
 * writable mount, the answer file would lie where a solution could read it.
 */
function juryRequest(
  settings: Settings,
  field: string,
  given: JuryProgram,
  tenant: string | undefined,
): ProgramRequest {
  try {
    const request = requestOf(sandboxSettings({ languages: settings.languages, tenant }), given);
    const taken = Object.values(JURY_FILES).find((name) => request.files?.[name] !== undefined);
    if (taken) throw invalidOption(`files.${taken}`, "has the name of one of a case's files");
    return request;
  } catch (error) {
    if (!(error instanceof GloveboxError)) throw error;
    throw new GloveboxError(error.code, `In the ${field}: ${error.message}`, { field: `${field}.${error.field}` });
  }
}

export function judgeRequest(settings: Settings, options: JudgeOptions): JudgeRequest {
  record(options, 'options');
  const entries = Object.entries(options);
  const isOwn = ([name]: [string, unknown]): boolean => JUDGE_FIELDS.some(([own]) => own === name);
  const given = Object.fromEntries(entries.filter(isOwn));
  checkOwn(given, '');
  const own = copyInputs(given) as JudgeOptions;
  const program = Object.fromEntries(entries.filter((entry) => !isOwn(entry))) as ProgramRun;
  if (program.stdin !== undefined) throw invalidOption('stdin', 'belongs to each of the cases');
  if (own.checker && own.compare) throw invalidOption('compare', 'cannot be given with a checker');
  const unanswered = own.checker || own.interactor ? -1 : own.cases.findIndex(({ expected }) => expected === undefined);
  if (unanswered >= 0) throw invalidOption(`cases[${unanswered}].expected`, 'is required where there is no checker');

  const solution = requestOf(settings, program);
  // Verdicts go by CPU time, so the default wall time must not be what runs out first.
  if ((program.timeout ?? settings.timeout) === undefined)
    solution.timeout = Math.max(solution.timeout, Math.min(2 * solution.cpuTimeout, MAX_TIMEOUT_MS));
  if ((program.outputLimit ?? settings.outputLimit) === undefined) {
    const longest = own.cases.reduce((most, { expected = '' }) => Math.max(most, Buffer.byteLength(expected)), 0);
    solution.outputLimit = Math.max(solution.outputLimit, Math.min(2 * longest, MAX_OUTPUT_BYTES));
  }
  solution.burst = own.cases.length;
  return {
    solution,
    checker: own.checker && juryRequest(settings, 'checker', own.checker, solution.tenant),
    interactor: own.interactor && juryRequest(settings, 'interactor', own.interactor, solution.tenant),
    cases: own.cases,
    compare: own.compare,
    stopOnFailure: own.stopOnFailure ?? false,
    concurrency: own.concurrency ?? CASES_PER_WORKER * settings.workers,
    onCase: own.onCase,
    signal: solution.signal,
  };
}
