/** The result of a program. */
import { constants } from 'node:os';
import type { Backend, ProcessResult, ProgramResult } from '../../protocol/types.js';
import type { ProgramRequest } from '../options.js';
import { baseResult, type Traffic } from '../result.js';
import type { ExecutionReport } from './execution.js';

/** Where a number has two names, as SIGABRT and SIGIOT, the first is the usual one. */
const SIGNAL_NAMES = new Map(
  Object.entries(constants.signals)
    .map(([name, number]) => [number, name] as const)
    .reverse(),
);

function exitOf(waitStatus: number | undefined): Pick<ProcessResult, 'exitCode' | 'signal'> {
  if (waitStatus === undefined) return { exitCode: null, signal: null };
  const number = waitStatus & 0x7f;
  if (number === 0) return { exitCode: (waitStatus >> 8) & 0xff, signal: null };
  return { exitCode: 128 + number, signal: SIGNAL_NAMES.get(number) ?? `SIG${number}` };
}

export function processResult(outcome: ExecutionReport, request: ProgramRequest, traffic?: Traffic): ProcessResult {
  const { stdout = '', stderr = '' } = outcome;
  const exit = exitOf(outcome.waitStatus);
  const how = exit.signal ? `Killed by ${exit.signal}` : `Exited with code ${exit.exitCode}`;
  const error = outcome.error ?? (outcome.status === 'error' ? how : undefined);
  return { ...baseResult({ ...outcome, error }, stdout, request, traffic), ...exit, stdout, stderr };
}

export function programResult(
  outcome: ExecutionReport,
  request: ProgramRequest,
  backend: Backend,
  traffic?: Traffic,
): ProgramResult {
  const files = Object.fromEntries(outcome.files ?? []);
  return { ...processResult(outcome, request, traffic), files, compile: undefined, backend };
}

/** What a failed build is called: the compiler's first error, or a checker's last word. */
export function buildError({ status, error, stderr }: ProcessResult): string {
  if (status === 'aborted' || status === 'busy') return error;
  if (status !== 'error') return `${error} while compiling`;
  const lines = stderr.slice(0, 100_000).trim().split('\n');
  const line = lines.find((each) => /\berror: |undefined reference|^\w*Error\b|syntax error/i.test(each));
  return line ?? (lines.at(-1) || error);
}
