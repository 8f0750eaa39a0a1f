/** Runs a Judge0 submission, and says how it went in Judge0's terms. */
import { constants } from 'node:os';
import type { ProcessResult, ProgramResult } from '../../../index.js';
import type { Policy, Run } from '../../policy.js';
import { invalid } from '../../refusal.js';
import { type Result, wasCutShort } from '../../runner.js';
import { admitForeign, type ForeignProgram, gatherOutput, relativePath } from '../program.js';
import { unzip } from './archive.js';
import type { Submission } from './submission.js';
import { languagesOf, MULTI_FILE, Status } from './tables.js';

/** As it is stored, with its four texts in base64. What is missing is shown as `null`. */
export interface Evaluation {
  status_id: number;
  finished_at?: string;
  stdout?: string;
  stderr?: string;
  compile_output?: string;
  message?: string;
  /** Seconds. */
  time?: number;
  wall_time?: number;
  /** Kilobytes. */
  memory?: number;
  exit_code?: number;
  exit_signal?: number;
}

export type RunProgram = (run: Run) => Promise<Result>;

const encoded = (text = '', encoding: BufferEncoding = 'utf8'): string | undefined =>
  Buffer.from(text, encoding).toString('base64') || undefined;

/** A program's output is read as this, in which each byte is one character, so that any bytes come back as they were. */
const BYTES = 'latin1';

export const internalError = (message: string): Evaluation => ({
  status_id: Status.internalError,
  message: encoded(message),
  finished_at: new Date().toISOString(),
});

/** Judge0 hands these to a shell, so quotes and backslashes group words. Nothing else of a shell's applies here. */
function wordsOf(line: string | null): string[] {
  const words = line?.match(/(?:'[^']*'|"(?:\\.|[^"\\])*"|\\.|\S)+/gs) ?? [];
  return words.map((word) =>
    word.replace(
      /'([^']*)'|"((?:\\.|[^"\\])*)"|\\(.)/gs,
      (_all, single, double, escaped) => single ?? escaped ?? double.replace(/\\(["\\])/g, '$1'),
    ),
  );
}

/** Judge0's rule for comparing: white space at the end of each line and of the text does not count. */
function comparable(bytes: Buffer): string {
  // As Latin-1 each byte is a character. `trimEnd` takes the byte 0xA0 for white space and Judge0 does not, so it is
  // swapped for a character that no byte gives.
  const lines = bytes.toString('latin1').replaceAll('\xa0', '\u0100').split('\n');
  return lines
    .map((line) => line.trimEnd())
    .join('\n')
    .trimEnd();
}

function statusOf({ status, signal }: ProcessResult, stdout: string, expected: string | null): number {
  switch (status) {
    case 'ok':
      return expected === null || comparable(Buffer.from(stdout, BYTES)) === comparable(Buffer.from(expected, 'base64'))
        ? Status.accepted
        : Status.wrongAnswer;
    case 'error':
      return signal ? (Status[signal as keyof typeof Status] ?? Status.otherSignal) : Status.nonZeroExit;
    case 'timeout':
      return Status.timeLimit;
    case 'output':
      return Status.SIGXFSZ;
    // Judge0 has no status for memory: the kernel kills the program.
    case 'memory':
      return Status.otherSignal;
    default:
      return Status.internalError;
  }
}

function messageOf({ status, signal, exitCode, error, limit }: ProcessResult): string {
  if (status === 'timeout') return `Time limit exceeded${limit === 'timeout' ? ' (wall clock)' : ''}`;
  if (status !== 'error') return error;
  return signal ? `Caught fatal signal ${(exitCode as number) - 128}` : `Exited with error status ${exitCode}`;
}

function ofFailedBuild({ status, error, stdout, stderr }: ProcessResult): Evaluation {
  if (wasCutShort({ status })) return internalError(error);
  const said = status === 'error' ? stdout + stderr : `${error} while compiling`;
  return { status_id: Status.compileError, compile_output: encoded(said) };
}

/** Files come back from a jail, and out of an archive, without their modes. */
const script = (name: string): string => `chmod -R +x . 2>/dev/null; rm -- "$0"; exec bash ${name}`;

async function programOf(policy: Policy, submission: Submission, tenant: string | undefined): Promise<ForeignProgram> {
  const { language_id: id, additional_files: archive } = submission;
  const language = languagesOf(policy, tenant).find((each) => each.id === id);
  if (!language) throw invalid('language_id', 'names a language that is not available here');
  const files = await unzip(archive);
  // The library links every source in `files`, so one that the options name too would be linked twice.
  const isLinked = (word: string): boolean =>
    language.row.extensions.some((extension) => word.endsWith(extension)) &&
    (word.startsWith('*') || files.some(([name]) => relativePath(name) === relativePath(word)));
  return {
    lang: language.lang,
    code: id === MULTI_FILE ? script('run') : Buffer.from(submission.source_code ?? '', 'base64').toString(),
    stdin: Buffer.from(submission.stdin ?? '', 'base64'),
    args: wordsOf(submission.command_line_arguments),
    compileArgs: wordsOf(submission.compiler_options).filter((word) => !isLinked(word)),
    files,
    network: submission.enable_network,
    limits: {
      // To Judge0, a time or a size of 0 means no limit.
      timeout: submission.wall_time_limit * 1000 || undefined,
      cpuTimeout: submission.cpu_time_limit * 1000 || undefined,
      memoryLimit: submission.memory_limit / 1024,
      stackLimit: submission.stack_limit / 1024 || undefined,
      outputLimit: submission.max_file_size * 2048 || undefined,
      processLimit: submission.max_processes_and_or_threads,
    },
  };
}

async function runTimes(
  policy: Policy,
  submission: Submission,
  tenant: string | undefined,
  runProgram: RunProgram,
): Promise<Evaluation> {
  const program = await programOf(policy, submission, tenant);
  let compile: ProcessResult | undefined;
  if (submission.language_id === MULTI_FILE && program.files.some(([name]) => name === 'compile')) {
    const building = { ...program, code: script('compile'), stdin: '', collect: ['**/*'], limits: {}, network: false };
    const built = (await runProgram(admitForeign(policy, building, tenant))) as ProgramResult;
    if (!built.success) return ofFailedBuild(built);
    program.files.push(...Object.entries(built.files));
    compile = built;
  }

  let [cpuMs, memoryBytes] = [0, 0];
  for (let count = 1; ; count++) {
    const run: Run = { ...admitForeign(policy, program, tenant), outputEncoding: BYTES };
    const gathered = submission.redirect_stderr_to_stdout ? gatherOutput(run) : undefined;
    const result = (await runProgram(run)) as ProgramResult;
    compile ??= result.compile;
    if (compile?.success === false) return ofFailedBuild(compile);
    const stdout = gathered?.() ?? result.stdout;
    const status = statusOf(result, stdout, submission.expected_output);
    cpuMs += result.cpuMs;
    memoryBytes += result.memoryBytes;
    if (status === Status.accepted && count + 1 <= submission.number_of_runs) continue;
    return {
      status_id: status,
      stdout: encoded(stdout, BYTES),
      stderr: gathered ? undefined : encoded(result.stderr, BYTES),
      compile_output: compile && encoded(compile.stdout + compile.stderr),
      message: encoded(messageOf(result)),
      time: Math.round(cpuMs / count) / 1000,
      wall_time: Math.round(result.durationMs) / 1000,
      memory: Math.round(memoryBytes / count / 1024),
      exit_code: result.signal ? 0 : (result.exitCode ?? 0),
      exit_signal: constants.signals[result.signal as NodeJS.Signals],
    };
  }
}

export async function evaluate(...given: Parameters<typeof runTimes>): Promise<Evaluation> {
  return { ...(await runTimes(...given)), finished_at: new Date().toISOString() };
}
