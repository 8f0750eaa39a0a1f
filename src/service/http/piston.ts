/** Piston's API (github.com/engineer-man/piston), so that its clients work unchanged. */
import type { FastifyInstance } from 'fastify';
import * as z from 'zod';
import type { ProcessResult, ProgramResult } from '../../index.js';
import { TAG } from '../encode.js';
import type { Language, Policy } from '../policy.js';
import { check, invalid, parseBody, Refusal } from '../refusal.js';
import { MIB } from '../schemas.js';
import type { TextBody } from './body.js';
import type { RunFor } from './run.js';

/** Our name, then Piston's name and aliases. Piston's JavaScript has stdin and `process`, so it is a program. */
const NAMES: Record<string, [language: string, ...aliases: string[]]> = {
  node: ['javascript', 'node-javascript', 'node-js', 'js', 'node'],
  python3: ['python', 'py', 'py3', 'python3'],
  cpp: ['c++', 'cpp', 'g++'],
  c: ['c', 'gcc'],
  sh: ['sh', 'dash'],
};

const limit = z.number().nullish();

export const pistonRequest = z.object({
  language: z.string(),
  version: z.string().nullish().describe('Not used: each language has one version'),
  files: z
    .array(
      z.object({
        name: z.string().nullish(),
        content: z.string(),
        encoding: z.enum(['utf8', 'base64', 'hex']).nullish(),
      }),
    )
    .describe('The first file of text is the program'),
  stdin: z.string().nullish(),
  args: z.array(z.coerce.string()).nullish(),
  run_timeout: limit,
  run_cpu_time: limit,
  run_memory_limit: limit.describe('Bytes'),
});

type PistonRequest = z.output<typeof pistonRequest>;

function runtime({ name, version }: Language): { language: string; version: string; aliases: string[] } {
  const [language, ...aliases] = NAMES[name] ?? [name];
  return { language, version: /\d+\.\d+\.\d+/.exec(version ?? '')?.[0] ?? '0.0.0', aliases };
}

/** Clients send -1 for "no limit", and defaults of their own that the operator's limit may be below. */
const within = (asked: number | null | undefined, min: number, ceiling: number): number =>
  asked && asked > 0 ? Math.min(Math.max(asked, min), ceiling) : ceiling;

function toRequest(body: PistonRequest, { name, limits }: Language): unknown {
  const main = body.files.find(({ encoding }) => !encoding || encoding === 'utf8');
  if (!main) throw invalid('files', 'must include at least one utf8 encoded file');
  const files = body.files.flatMap((file, index) => {
    if (file === main) return [];
    const value = Buffer.from(file.content, file.encoding ?? 'utf8').toString('base64');
    return [[file.name || `file${index}.code`, { [TAG]: 'bytes', value }]];
  });
  return {
    lang: name,
    code: main.content,
    files: Object.fromEntries(files),
    // Piston ends stdin with a line end, and a shell's `read` needs one.
    stdin: body.stdin?.endsWith('\n') ? body.stdin : `${body.stdin ?? ''}\n`,
    args: body.args ?? [],
    timeout: within(body.run_timeout, 1, limits.timeout),
    cpuTimeout: within(body.run_cpu_time, 1, limits.cpuTimeout),
    memoryLimit: within((body.run_memory_limit ?? 0) / MIB, 8, limits.memoryLimit),
  };
}

function stageStatus({ status, signal, stdout, stderr }: ProcessResult): string | null {
  switch (status) {
    case 'ok':
      return null;
    case 'error':
      return signal ? 'SG' : 'RE';
    case 'timeout':
      return 'TO';
    case 'memory':
      return 'SG';
    case 'output':
      return stderr.length > stdout.length ? 'EL' : 'OL';
    default:
      return 'XX';
  }
}

function stage(result: ProcessResult, output: string): object {
  // Piston kills at a limit, and its clients look for that signal.
  const signal = result.status === 'ok' || result.status === 'error' ? result.signal : 'SIGKILL';
  return {
    stdout: result.stdout,
    stderr: result.stderr,
    output,
    code: signal ? null : result.exitCode,
    signal,
    message: result.error || null,
    status: stageStatus(result),
    cpu_time: Math.round(result.cpuMs),
    wall_time: Math.round(result.durationMs),
    memory: result.memoryBytes,
  };
}

export function pistonRoutes(app: FastifyInstance, policy: Policy, runFor: RunFor): void {
  const programs = policy.languages
    .filter(({ kind, available }) => kind === 'program' && available)
    .map((ours) => ({ ours, ...runtime(ours) }));

  app.get('/api/v2/runtimes', async () => programs.map(({ ours }) => runtime(ours)));

  app.post<TextBody>('/api/v2/execute', async (request) => {
    const body = check(pistonRequest, parseBody(request.body));
    const found = programs.find(({ language, aliases }) => [language, ...aliases].includes(body.language));
    if (!found) {
      throw new Refusal(
        'GLOVEBOX_NO_LANGUAGE',
        `${body.language}-${body.version ?? '*'} runtime is unknown`,
        'language',
      );
    }
    const run = policy.admit(toRequest(body, policy.language(found.ours.name, request.tenant)), request.tenant);
    let output = '';
    run.onStdout = run.onStderr = (text) => {
      output += text;
    };
    const result = (await runFor(request, run)) as ProgramResult;
    const compile = result.compile && stage(result.compile, result.compile.stdout + result.compile.stderr);
    return {
      language: found.language,
      version: found.version,
      compile,
      // Where the program never started, Piston repeats the compiler's stage.
      run: result.compile?.success === false ? compile : stage(result, output),
    };
  });
}
