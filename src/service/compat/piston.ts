/** Piston's API (github.com/engineer-man/piston), so that its clients work unchanged. */
import type { FastifyInstance } from 'fastify';
import * as z from 'zod';
import type { ProcessResult, ProgramResult } from '../../index.js';
import type { TextBody } from '../http/body.js';
import type { RunFor } from '../http/run.js';
import type { Language, Policy } from '../policy.js';
import { check, invalid, parseBody, Refusal } from '../refusal.js';
import { MIB } from '../schemas.js';
import { admitForeign, type ForeignProgram, gatherOutput, versionOf } from './program.js';

/** Our name, then Piston's name and aliases. Piston's JavaScript has stdin and `process`, so it is a program. */
const NAMES: Record<string, [language: string, ...aliases: string[]]> = {
  node: ['javascript', 'node-javascript', 'node-js', 'js', 'node'],
  python3: ['python', 'py', 'py3', 'python3'],
  bash: ['bash', 'sh'],
  sh: ['dash'],
  cpp: ['c++', 'cpp', 'g++'],
  c: ['c', 'gcc'],
  go: ['go', 'golang'],
  rust: ['rust', 'rs'],
  ruby: ['ruby', 'ruby3', 'rb'],
  perl: ['perl', 'pl'],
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
        encoding: z.string().nullish().describe('base64 or hex. Anything else means utf8.'),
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

function runtime(row: Language): { language: string; version: string; aliases: string[] } {
  const [language, ...aliases] = NAMES[row.name] ?? [row.name];
  return { language, version: versionOf(row), aliases };
}

const encodingOf = ({ encoding }: PistonRequest['files'][number]): BufferEncoding =>
  encoding === 'base64' || encoding === 'hex' ? encoding : 'utf8';

function toProgram(body: PistonRequest, { name: lang }: Language): ForeignProgram {
  const main = body.files.find((file) => encodingOf(file) === 'utf8');
  if (!main) throw invalid('files', 'must include at least one utf8 encoded file');
  const files = body.files.flatMap((file, index): ForeignProgram['files'] => {
    if (file === main) return [];
    // Piston gives gcc every file of text, whatever its name.
    const extension = (lang === 'c' || lang === 'cpp') && encodingOf(file) === 'utf8' ? `.${lang}` : '';
    return [[file.name || `file${index}.code${extension}`, Buffer.from(file.content, encodingOf(file))]];
  });
  return {
    lang,
    code: main.content,
    filename: main.name ?? undefined,
    files,
    // Piston ends stdin with a line end, and a shell's `read` needs one.
    stdin: body.stdin?.endsWith('\n') ? body.stdin : `${body.stdin ?? ''}\n`,
    args: body.args ?? [],
    limits: {
      timeout: body.run_timeout || undefined,
      cpuTimeout: body.run_cpu_time || undefined,
      memoryLimit: (body.run_memory_limit ?? 0) / MIB || undefined,
    },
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
    const found =
      programs.find(({ language, aliases }) => [language, ...aliases].includes(body.language)) ??
      programs.find(({ ours }) => ours.name === body.language);
    if (!found) {
      throw new Refusal(
        'GLOVEBOX_NO_LANGUAGE',
        `${body.language}-${body.version ?? '*'} runtime is unknown`,
        'language',
      );
    }
    const run = admitForeign(policy, toProgram(body, found.ours), request.tenant);
    const output = gatherOutput(run);
    const result = (await runFor(request, run)) as ProgramResult;
    const compile = result.compile && stage(result.compile, result.compile.stdout + result.compile.stderr);
    return {
      language: found.language,
      version: found.version,
      compile,
      // Where the program never started, Piston repeats the compiler's stage.
      run: result.compile?.success === false ? compile : stage(result, output()),
    };
  });
}
