/** Finds that a session has lost its variables, and sees that its user is told. The service and the code tool share it. */
import type { CellResult, ProgramResult, SnippetResult } from '../index.js';

type Result = SnippetResult | ProgramResult | CellResult;

/**
 * Whether a session can run nothing more after this result. Only a further run shows that: a snippet session that has
 * gone fails even an empty run, and so does a jail that has gone, where a Python that has merely ended starts again.
 */
export async function hasEnded(session: { run(run: { code: string }): Promise<Result> }, result: Result) {
  if (result.success) return false;
  if ('stateLost' in result) return result.stateLost && !(await session.run({ code: '' })).success;
  const { exception } = (await session.run({ code: '' })) as SnippetResult;
  return exception?.code === 'GLOVEBOX_SESSION_LOST';
}

/** The answer to a cancelled run is never read, so a loss in such a run has to be told in the next answer. */
export class LossTeller {
  #isUntold = false;

  /** Call it for each run's answer. Gives whether that answer must say that the variables are gone. */
  mustTell(isLostInRun: boolean, signal: AbortSignal | undefined): boolean {
    const isLost = this.#isUntold || isLostInRun;
    this.#isUntold = isLost && !!signal?.aborted;
    return isLost;
  }
}
