/** Failures as a guest may hear of them. */
import { showTarget, type Target } from './hosts.js';

export const REFUSED = 'GLOVEBOX_NETWORK_REFUSED';
export const OVER_LIMIT = 'GLOVEBOX_NETWORK_LIMIT';
export const INVALID = 'GLOVEBOX_INVALID_REQUEST';

/** Its message is one line, fit for the guest: it holds no secret and no address that the guest did not name. */
export class NetworkError extends Error {
  override readonly name = 'NetworkError';
  readonly code: string;

  constructor(code: string, message: string) {
    super(message);
    this.code = code;
  }
}

export const refused = (target: Target, why: string): NetworkError =>
  new NetworkError(REFUSED, `Refused to connect to ${showTarget(target)}: ${why}`);

export const invalidRequest = (message: string): NetworkError => new NetworkError(INVALID, message);

/** Keeps only the code of one of Node's errors, whose messages name resolved addresses and local files. */
export function failed(target: Target, error: unknown): NetworkError {
  if (error instanceof NetworkError) return error;
  const { code } = error as { code?: unknown };
  const known = typeof code === 'string' ? code : 'ECONNRESET';
  return new NetworkError(known, `The connection to ${showTarget(target)} failed: ${known}`);
}
