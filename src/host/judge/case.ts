/** Judges one case: runs the solution, alone or with an interactor, and then has its output compared or checked. */
import type { CaseResult, Comparison, JudgeCase } from '../../protocol/judge-types.js';
import { MIB } from '../../protocol/limits.js';
import type { ProcessResult } from '../../protocol/types.js';
import { onAbort } from '../abort.js';
import type { ProgramRequest } from '../options.js';
import type { DetailedResult } from '../programs/runner.js';
import { firstDifference } from './compare.js';
import { JURY_FILES } from './options.js';
import { type Program, retryWhileBusy } from './program.js';
import { ACCEPTED, type JudgeRole, ofInteraction, ofJury, ofSolution, type Ruling } from './verdicts.js';

const STDERR_BYTES = 64 * 1024;
/** How long a solution may go on after the interactor has rejected it. It has commonly ended by then. */
const AFTER_REJECTION_MS = 200;
const MAX_INTERACTIONS = 6;

type Data = string | Uint8Array;

export interface Jury {
  checker: Program | undefined;
  interactor: Program | undefined;
  compare: Comparison | undefined;
}

export interface CaseContext {
  solution: Program;
  jury: Jury;
  /** Characters of `stdout`, and of `stderr`, that a result keeps. */
  keptChars: number;
  signal: AbortSignal;
  /** Whether a full queue is waited out. */
  waitsForRoom: boolean;
}

const toBuffer = (data: Data): Buffer =>
  typeof data === 'string' ? Buffer.from(data) : Buffer.from(data.buffer, data.byteOffset, data.byteLength);

/** A jury program's options for one case. The case's files take none of its own disk space. */
function juryRun({ request }: Program, caseFiles: Record<string, Data>, args: string[]): Partial<ProgramRequest> {
  const bytes = Object.values(caseFiles).reduce((sum, data) => sum + Buffer.byteLength(data), 0);
  // In steps, since jails are built ahead for each size of disk.
  const diskLimit = request.diskLimit + 256 * Math.ceil(bytes / (256 * MIB) || 1);
  return { files: { ...request.files, ...caseFiles }, args, diskLimit, stdin: '', stderrLimit: STDERR_BYTES };
}

/** An interpreter exits with 1 for a syntax error, which would read as a rejection. */
async function unlessBroken(role: JudgeRole, program: Program, ruling: Ruling): Promise<Ruling> {
  const broken = ruling.verdict === 'accepted' ? undefined : await program.syntaxError();
  return broken ? notBuilt(role, broken) : ruling;
}

export const notBuilt = (role: JudgeRole, { error }: ProcessResult): Ruling => ({
  verdict: 'judge-error',
  message: `The ${role} was not built: ${error}`,
});

async function check(
  { checker, compare }: Jury,
  { stdin = '', expected = '' }: JudgeCase,
  output: Data,
  signal: AbortSignal,
): Promise<Ruling> {
  if (!checker) {
    const message = await firstDifference(toBuffer(output), toBuffer(expected), compare);
    return message ? { verdict: 'wrong-answer', message } : ACCEPTED;
  }
  const files = { [JURY_FILES.input]: stdin, [JURY_FILES.output]: output, [JURY_FILES.answer]: expected };
  const run = { ...juryRun(checker, files, Object.keys(files)), signal };
  const { result } = await retryWhileBusy(
    () => checker.run(run),
    (ran) => ran.result,
  );
  return unlessBroken('checker', checker, ofJury('checker', result));
}

/** `extraMs` lengthens the solution's wall time. */
async function interactOnce(
  { solution, signal }: CaseContext,
  interactor: Program,
  { stdin = '', expected }: JudgeCase,
  extraMs: number,
): Promise<[DetailedResult, DetailedResult]> {
  const { input, output, answer } = JURY_FILES;
  const files = { [input]: stdin, ...(expected !== undefined && { [answer]: expected }) };
  // An interactor that is written with testlib takes the answer as an optional third argument.
  const takesAnswer = expected !== undefined && interactor.request.code.includes('registerInteraction');
  const timeout = solution.request.timeout + extraMs;
  const stop = new AbortController();
  const stopListening = onAbort(signal, () => stop.abort());
  if (signal.aborted) stop.abort();
  const interactorsRun = {
    ...juryRun(interactor, files, takesAnswer ? [input, output, answer] : [input, output]),
    // It outlasts the solution, so that when each waits for the other, the time that runs out is the solution's.
    timeout: timeout + interactor.request.timeout,
    collect: [output],
    signal,
  };
  let timer: NodeJS.Timeout | undefined;
  try {
    return await solution.runJoined(
      { timeout, stdin: '', stderrLimit: STDERR_BYTES, signal: stop.signal },
      interactor,
      interactorsRun,
      () => {
        timer = setTimeout(() => stop.abort(), AFTER_REJECTION_MS);
      },
    );
  } finally {
    clearTimeout(timer);
    stopListening();
  }
}

/**
 * The solution's wall time runs while it waits for the interactor to compute, or to get a core. If that was a large
 * part of a time that ran out, the case is played again with that much more.
 */
async function interact(
  context: CaseContext,
  interactor: Program,
  testCase: JudgeCase,
): Promise<[DetailedResult, DetailedResult]> {
  for (let played = 1, extraMs = 0; ; played++) {
    const once = () => interactOnce(context, interactor, testCase, extraMs);
    const [own, other] = await (context.waitsForRoom ? retryWhileBusy(once, ([ran]) => ran.result) : once());
    const othersMs = other.result.cpuMs + other.waitedMs;
    const wasHeldUp = own.result.limit === 'timeout' && othersMs - extraMs > context.solution.request.timeout / 4;
    if (!wasHeldUp || other.result.limit || played === MAX_INTERACTIONS) return [own, other];
    extraMs = 2 * othersMs;
  }
}

async function play(context: CaseContext, testCase: JudgeCase): Promise<[DetailedResult, Ruling]> {
  const { solution, signal } = context;
  const { interactor } = context.jury;
  if (!interactor) {
    const once = () =>
      solution.run({ stdin: testCase.stdin ?? '', stderrLimit: STDERR_BYTES, keepStdoutBytes: true, signal });
    const own = await (context.waitsForRoom ? retryWhileBusy(once, ({ result }) => result) : once());
    if (own.result.status === 'output' && Buffer.byteLength(testCase.expected ?? '') > solution.request.outputLimit) {
      return [own, { verdict: 'judge-error', message: 'The expected answer is itself longer than outputLimit' }];
    }
    return [
      own,
      own.result.success ? await check(context.jury, testCase, own.stdoutBytes, signal) : ofSolution(own.result),
    ];
  }
  const [own, other] = await interact(context, interactor, testCase);
  const ruling = await unlessBroken(
    'interactor',
    interactor,
    ofInteraction(own.result, other.result, own.endedAt <= other.endedAt),
  );
  const written = other.result.files[JURY_FILES.output] ?? '';
  const isChecked =
    context.jury.checker || (testCase.expected !== undefined && (context.jury.compare || written.length > 0));
  return [
    own,
    ruling.verdict === 'accepted' && isChecked ? await check(context.jury, testCase, written, signal) : ruling,
  ];
}

/** A copy, since a slice would keep the whole text alive. */
const startOf = (text: string, chars: number): string =>
  text.length <= chars ? text : Buffer.from(text.slice(0, chars)).toString();

export async function judgeCase(context: CaseContext, testCase: JudgeCase): Promise<CaseResult> {
  const [{ result }, ruling] = await play(context, testCase);
  const [stdout, stderr] = [startOf(result.stdout, context.keptChars), startOf(result.stderr, context.keptChars)];
  const truncated =
    stdout !== result.stdout || stderr !== result.stderr || Buffer.byteLength(stderr) >= STDERR_BYTES - 3;
  return { name: testCase.name, ...ruling, ...result, output: stdout, stdout, stderr, truncated, compile: undefined };
}
