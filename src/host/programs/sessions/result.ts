/** The result of a run in a session: a program's, with what its cell gave. */
import type { CellResult } from '../../../protocol/session-types.js';
import type { ProgramResult } from '../../../protocol/types.js';
import type { ExecutionReport } from '../execution.js';
import type { CellOutcome } from './cell-outcome.js';

export const STATE_LOST = "The session's Python has ended, so its variables are gone. Its files are still there.";

/** A limit or an abort comes before the cell's own account of how it ended. */
export function withOutcome(report: ExecutionReport, { ending, exitCode }: CellOutcome): ExecutionReport {
  const waitStatus = exitCode === undefined ? report.waitStatus : exitCode << 8;
  const wasStopped = report.error !== undefined || report.limit || !['ok', 'error'].includes(report.status);
  if (wasStopped) return { ...report, waitStatus };
  // With no account, the interpreter has ended under the cell, which is a failure even if its exit code is 0.
  return { ...report, waitStatus, ...(ending ?? { status: 'error' }) };
}

export function cellResult(result: ProgramResult, outcome?: CellOutcome): CellResult {
  const { value, displays = [], exception } = outcome ?? {};
  return { ...result, value: result.success ? value : undefined, displays, exception, stateLost: false };
}

/** Reports the loss in `stateLost`, `error` and `stderr`, since a caller or a model may look at only one of them. */
export function withStateLost(result: CellResult): CellResult {
  const error = result.error && `${result.error}. ${STATE_LOST}`;
  return { ...result, stateLost: true, error, stderr: result.stderr + stateLostLine(result) };
}

export const stateLostLine = ({ stderr }: ProgramResult): string =>
  `${stderr && !stderr.endsWith('\n') ? '\n' : ''}${STATE_LOST}\n`;
