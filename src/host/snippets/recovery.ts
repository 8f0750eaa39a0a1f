/** What becomes of a run whose worker has died, or has been killed. */
import type { Role } from './placement.js';

export interface Orphan {
  /** It was being stopped already. */
  hasCause: boolean;
  hasSideEffects: boolean;
  /** It needs a session's state, which has gone with the worker. */
  needsSession: boolean;
  /** Its worker had said that it waits, so its code was probably not running. */
  wasResting: boolean;
  restarts: number;
}

export interface Recovery {
  /** `fail` is with its cause if it has one, and otherwise as `crashed`. */
  action: 'restart' | 'fail';
  /** Whether to keep its tenant away from the shared workers for a while. That costs the tenant nothing but a process. */
  quarantines: boolean;
}

/** After each death a run goes where fewer others are, so the third shows that it is the cause. */
const ROLE_BY_RESTARTS: readonly Role[] = ['shared', 'quarantine', 'solo'];

/** Where a one-shot run may go. */
export const roleFor = (restarts: number, isQuarantined: boolean): Role =>
  ROLE_BY_RESTARTS[Math.max(restarts, isQuarantined ? 1 : 0)] as Role;

/** `wasKilled` says that the host killed the worker, and so knows the cause. */
export function recover(run: Orphan, wasKilled: boolean): Recovery {
  const mayRestart =
    !run.hasCause && !run.hasSideEffects && !run.needsSession && run.restarts + 1 < ROLE_BY_RESTARTS.length;
  if (mayRestart) return { action: 'restart', quarantines: false };
  return { action: 'fail', quarantines: !wasKilled && !run.wasResting };
}
