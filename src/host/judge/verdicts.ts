/** What the ends of a solution, a checker and an interactor mean. */
import type { Verdict } from '../../protocol/judge-types.js';
import type { ProcessResult, Status } from '../../protocol/types.js';

export interface Ruling {
  verdict: Verdict;
  message: string;
}

export type JudgeRole = 'checker' | 'interactor';
type End = Pick<ProcessResult, 'status' | 'limit' | 'error' | 'exitCode' | 'stdout' | 'stderr'>;

export const ACCEPTED: Ruling = { verdict: 'accepted', message: '' };
const MAX_MESSAGE_CHARS = 1000;

const BY_STATUS: Record<Status, Verdict> = {
  ok: 'accepted',
  error: 'runtime-error',
  timeout: 'time-limit',
  memory: 'memory-limit',
  output: 'output-limit',
  aborted: 'judge-error',
  busy: 'judge-error',
  crashed: 'judge-error',
};

/** testlib's codes for a wrong answer, a wrong format, extra output, and output that ends too soon. */
const REJECTIONS = [1, 2, 4, 8];

/**
 * An interpreter exits with 1 for any uncaught exception. Most may come from reading a bad output, and so are
 * rejections. These of Python's and Node's cannot.
 */
const OWN_MISTAKE =
  /^(ModuleNotFoundError|ImportError|NameError|FileNotFoundError|ReferenceError|Error: Cannot find module)\b/m;

/** `accepted` says only that it ran to its end. */
export function ofSolution({ status, limit, error }: End): Ruling {
  const message = status === 'timeout' ? `Out of ${limit === 'cpuTimeout' ? 'CPU' : 'wall'} time` : error;
  return { verdict: BY_STATUS[status], message };
}

/** A compiler that passes a limit does so because of the source. */
export const ofFailedBuild = ({ status, error }: End): Ruling => ({
  verdict: BY_STATUS[status] === 'judge-error' ? 'judge-error' : 'compile-error',
  message: error,
});

export function ofJury(role: JudgeRole, { status, error, exitCode, stdout, stderr }: End): Ruling {
  const said = (stderr || stdout).trim().slice(0, MAX_MESSAGE_CHARS).toWellFormed();
  if (status === 'ok') return { verdict: 'accepted', message: said };
  // Only with a stack trace: a checker's own message may repeat whatever the solution printed.
  const isOwnMistake = /^(Traceback \(most|\/tmp\/\S+:\d+\n|node:internal)/.test(stderr) && OWN_MISTAKE.test(stderr);
  if (status === 'error' && REJECTIONS.includes(exitCode as number) && !isOwnMistake) {
    return { verdict: 'wrong-answer', message: said || `The ${role} exited with code ${exitCode}` };
  }
  return {
    verdict: 'judge-error',
    message: `The ${role} failed: ${error}${said && said !== error ? `\n${said}` : ''}`,
  };
}

/** When one of the two ends, the other reads the end of its input and commonly fails too. So the first failure is the cause. */
export function ofInteraction(solution: End, interactor: End, solutionEndedFirst: boolean): Ruling {
  const own = ofSolution(solution);
  const jury = ofJury('interactor', interactor);
  if (own.verdict === 'accepted') return jury;
  if (jury.verdict === 'accepted') return own;
  // An interactor at one of its own limits may be what the solution was waiting for.
  return solutionEndedFirst && interactor.status === 'error' ? own : jury;
}
