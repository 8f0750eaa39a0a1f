import type { ProgramResult, SnippetResult } from './types.js';

/** Why a call rejected. Each code has an entry in docs/errors.md. */
export type ErrorCode =
  | 'GLOVEBOX_UNKNOWN_OPTION'
  | 'GLOVEBOX_INVALID_OPTION'
  | 'GLOVEBOX_TOO_LARGE'
  | 'GLOVEBOX_CLOSED'
  | 'GLOVEBOX_BUSY'
  | 'GLOVEBOX_SESSION_LOST'
  | 'GLOVEBOX_NO_FILE'
  | 'GLOVEBOX_BAD_PATH'
  | 'GLOVEBOX_COMPILE_FAILED'
  | 'GLOVEBOX_COMPILE_INTERRUPTED'
  | 'GLOVEBOX_BAD_PACKAGE'
  | 'GLOVEBOX_BAD_BUILD'
  | 'GLOVEBOX_NO_ENGINE'
  | 'GLOVEBOX_WORKER_BOOT'
  | 'GLOVEBOX_NO_JAIL'
  | 'GLOVEBOX_NO_LANGUAGE'
  | 'GLOVEBOX_UNSUPPORTED'
  | 'GLOVEBOX_TOR_UNREACHABLE'
  | 'GLOVEBOX_VERIFY_FAILED';

/** The caller's own mistake, or a missing requirement. What a guest does is a result, never one of these. */
export class GloveboxError extends Error {
  override readonly name = 'GloveboxError';
  readonly code: ErrorCode;
  /** The option at fault, as a path such as `network.allow[0]`. */
  readonly field: string | undefined;
  /** From `compile`: the result of compiling. */
  readonly result: SnippetResult | ProgramResult | undefined;

  constructor(
    code: ErrorCode,
    message: string,
    details: { field?: string; cause?: unknown; result?: GloveboxError['result'] } = {},
  ) {
    super(message, 'cause' in details ? { cause: details.cause } : undefined);
    this.code = code;
    this.field = details.field;
    this.result = details.result;
  }
}

export function invalidOption(field: string, problem: string): GloveboxError {
  return new GloveboxError('GLOVEBOX_INVALID_OPTION', `Option "${field}" ${problem}`, { field });
}

export function tooLarge(field: string, limit: string): GloveboxError {
  return new GloveboxError('GLOVEBOX_TOO_LARGE', `Option "${field}" is past the limit of ${limit}`, { field });
}

export function sandboxClosed(): GloveboxError {
  return new GloveboxError('GLOVEBOX_CLOSED', 'The sandbox is closed');
}
