/** A Judge0 submission: its fields, their defaults and their bounds. */
import { isUtf8 } from 'node:buffer';
import * as z from 'zod';
import type { Ceilings } from '../../policy.js';
import type { Runner } from '../../runner.js';
import { unzip } from './archive.js';
import { languagesOf, MULTI_FILE } from './tables.js';

/** Judge0's own default for each number, and the least that it takes. Seconds, kilobytes or counts. */
const NUMBERS = {
  cpu_time_limit: { usual: 5, least: 0 },
  cpu_extra_time: { usual: 1, least: 0 },
  wall_time_limit: { usual: 10, least: 0 },
  memory_limit: { usual: 128_000, least: 2048 },
  stack_limit: { usual: 64_000, least: 0 },
  max_processes_and_or_threads: { usual: 60, least: 1 },
  max_file_size: { usual: 1024, least: 0 },
  number_of_runs: { usual: 1, least: 1 },
};

type NumberField = keyof typeof NUMBERS;

/** The default and the most of each number, under the operator's limits. */
export function boundsOf(limits: Ceilings): Record<NumberField, { usual: number; least: number; most: number }> {
  const most: Record<NumberField, number> = {
    cpu_time_limit: limits.cpuTimeout / 1000,
    cpu_extra_time: 5,
    wall_time_limit: limits.timeout / 1000,
    memory_limit: Math.floor(limits.memoryLimit * 1024),
    stack_limit: Math.floor((limits.stackLimit ?? limits.memoryLimit) * 1024),
    max_processes_and_or_threads: limits.processLimit as number,
    // Judge0 bounds stdout and stderr each by this, and `outputLimit` bounds their sum.
    max_file_size: Math.floor(limits.outputLimit / 2048),
    number_of_runs: 20,
  };
  const bounds = Object.entries(NUMBERS).map(([name, { usual, least }]) => {
    const own = most[name as NumberField];
    return [name, { usual: Math.min(usual, own), least: Math.min(least, own), most: own }];
  });
  return Object.fromEntries(bounds);
}

// Rails casts what it is given, so clients send numbers as text and text as numbers.
const blankAsNull = (value: unknown): unknown => (value === '' || value === undefined ? null : value);
const number = z.preprocess(blankAsNull, z.coerce.number('is not a number').nullable());
const text = z
  .union([z.string(), z.number().transform(String)], 'is not text')
  .nullable()
  .default(null);
const words = text.refine((value) => (value?.length ?? 0) <= 512, 'is too long (maximum is 512 characters)');
const flag = z.preprocess((value) => !!value && !/^(0|f|false|off)$/i.test(String(value)), z.boolean());

export const submissionRequest = z.object({
  source_code: text,
  language_id: number,
  stdin: text,
  expected_output: text,
  compiler_options: words,
  command_line_arguments: words,
  additional_files: text.describe('A zip archive, in base64'),
  callback_url: text,
  redirect_stderr_to_stdout: flag,
  enable_network: flag,
  enable_per_process_and_thread_time_limit: flag,
  enable_per_process_and_thread_memory_limit: flag,
  ...(Object.fromEntries(Object.keys(NUMBERS).map((name) => [name, number])) as Record<NumberField, typeof number>),
});

/** As it is stored, in memory or in Redis: with its defaults filled in, and its three texts in base64. */
export type Submission = Omit<z.output<typeof submissionRequest>, NumberField> &
  Record<NumberField | 'language_id', number> & { token: string; created_at: string };

/** Judge0's form of a 422: the problems of each field. */
export type Problems = Record<string, string[]>;

export const hasNetwork = ({ policy, config }: Runner, tenant: string | undefined): boolean =>
  (policy.networkOf(tenant)?.allow?.length ?? Number(!!config.sandbox.tor)) > 0;

export async function readSubmission(
  runner: Runner,
  body: unknown,
  isBase64: boolean,
  tenant: string | undefined,
): Promise<{ submission: Submission } | { problems: Problems }> {
  const { data, error } = submissionRequest.safeParse(
    typeof body === 'object' && !Array.isArray(body) ? (body ?? {}) : {},
  );
  if (error) return { problems: z.flattenError(error).fieldErrors as Problems };
  const problems: Problems = {};
  const refuse = (field: string, problem: string): void => {
    problems[field] = [problem];
  };

  for (const field of ['source_code', 'stdin', 'expected_output'] as const) {
    if (data[field] !== null) data[field] = Buffer.from(data[field], isBase64 ? 'base64' : 'utf8').toString('base64');
  }
  const source = Buffer.from(data.source_code ?? '', 'base64');
  if (data.language_id === MULTI_FILE) {
    if (source.length > 0) refuse('source_code', 'must be blank');
    if (!data.additional_files) refuse('additional_files', "can't be blank");
  } else if (!source.toString().trim()) refuse('source_code', "can't be blank");
  else if (!isUtf8(source)) refuse('source_code', 'is not UTF-8 text');

  const language = languagesOf(runner.policy, tenant).find(({ id }) => id === data.language_id);
  if (data.language_id === null) refuse('language_id', "can't be blank");
  else if (!language) refuse('language_id', `language with id ${data.language_id} doesn't exist`);
  for (const [name, { usual, least, most }] of Object.entries(language ? boundsOf(language.row.limits) : {})) {
    const value = data[name as NumberField] ?? usual;
    data[name as NumberField] = value;
    if (value < least) refuse(name, `must be greater than or equal to ${least}`);
    if (value > most) refuse(name, `must be less than or equal to ${most}`);
  }

  if (data.enable_network && !hasNetwork(runner, tenant)) refuse('enable_network', 'enabling network is not allowed');
  if (data.callback_url) {
    if (runner.config.judge0.callbacks.length === 0) refuse('callback_url', 'setting callback is not allowed');
    else if (!/^https?:$/.test(URL.parse(data.callback_url)?.protocol ?? ''))
      refuse('callback_url', 'is not an HTTP URL');
  }
  await unzip(data.additional_files).catch(({ message }: Error) =>
    refuse('additional_files', `cannot be unpacked: ${message}`),
  );
  if (Object.keys(problems).length > 0) return { problems };
  return { submission: { ...data, token: crypto.randomUUID(), created_at: new Date().toISOString() } as Submission };
}
