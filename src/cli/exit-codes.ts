import type { ProgramResult, SnippetResult, Status } from '../index.js';

export const USAGE_ERROR = 2;

/** 124 and 125 are those of timeout(1), and 130 is a shell's for Ctrl-C. */
export const EXIT_CODES: Record<Status, number> = {
  ok: 0,
  error: 1,
  output: 122,
  memory: 123,
  timeout: 124,
  busy: 125,
  crashed: 125,
  aborted: 130,
};

export const EXIT_CODES_HELP = `Exit codes:
  0    the run succeeded
  1    the snippet threw, or the code did not compile (a program that fails gives its own code)
  2    a mistake in the command, or something missing on this machine
  122  output limit    123  memory limit    124  time limit
  125  a fault of Glovebox's own            130  interrupted`;

export const exitCodeOf = (result: SnippetResult | ProgramResult): number =>
  (result.status === 'error' && 'exitCode' in result && result.exitCode) || EXIT_CODES[result.status];
