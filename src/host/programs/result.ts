/** The result of a program. */
import { constants } from 'node:os';
import { isPythonName } from '../../jail/interpreters.js';
import type { Backend, ProcessResult, ProgramResult } from '../../protocol/types.js';
import type { ProgramRequest } from '../options.js';
import { baseResult, type Traffic } from '../result.js';
import type { ExecutionReport } from './execution.js';
import type { Language } from './language.js';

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

export function processResult(report: ExecutionReport, request: ProgramRequest, traffic?: Traffic): ProcessResult {
  const { stdout = '', stderr = '' } = report;
  const exit = exitOf(report.waitStatus);
  const how = exit.signal ? `Killed by ${exit.signal}` : `Exited with code ${exit.exitCode}`;
  const error = report.error ?? (report.status === 'error' ? how : undefined);
  return { ...baseResult({ ...report, error }, stdout, request, traffic), ...exit, stdout, stderr };
}

export function programResult(
  report: ExecutionReport,
  request: ProgramRequest,
  backend: Backend,
  traffic?: Traffic,
): ProgramResult {
  const files = Object.fromEntries(report.files ?? []);
  const leftOut = request.collectLimit === undefined ? {} : { filesLeftOut: report.filesLeftOut ?? [] };
  return { ...processResult(report, request, traffic), files, ...leftOut, compile: undefined, backend };
}

/** Enough of stderr to hold a traceback's last frame and its message. */
const TRACEBACK_CHARS = 65_536;

/** A Python that ends with an exception exits with 1, and the line that ends its traceback says more than that. */
export function withPythonError(
  report: ExecutionReport,
  { name, row }: Language,
  request: ProgramRequest,
): ExecutionReport {
  if (report.status !== 'error' || report.waitStatus !== 1 << 8) return report;
  if (name !== 'python3' && row.warm !== 'python' && !isPythonName(row.binary)) return report;
  const tail = Buffer.from(report.stderr?.slice(-TRACEBACK_CHARS) ?? '', request.outputEncoding).toString();
  // A group of exceptions is drawn in a frame, which is taken off.
  const lines = tail.split('\n').map((line) => line.replace(/^ +(\| |\+-.*)/, ''));
  const lastFrame = lines.findLastIndex((line) => /^ {2}File ".*", line \d+/.test(line));
  const first = lines.findIndex((line, index) => index > lastFrame && /^\S/.test(line));
  if (lastFrame < 0 || first < 0) return report;
  // A message of several lines is kept as far as its first empty one.
  return { ...report, error: lines.slice(first).join('\n').split('\n\n')[0] };
}
