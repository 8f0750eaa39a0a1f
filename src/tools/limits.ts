import { DEFAULT_LIMITS, type SnippetOptions } from '../index.js';

type TimeLimits = Pick<SnippetOptions, 'timeout' | 'cpuTimeout'>;

/**
 * A snippet's `timeout` counts its waits for tools, and a chain of calls over a network takes longer than its default.
 * So unless one is set, here or by a preset, a snippet may wait as long as a program may run, with no more CPU time
 * than before. Gives the limits to add to a run's `own` options.
 */
export function limitsWithTools(own: TimeLimits, sandbox: SnippetOptions): TimeLimits {
  if ((own.timeout ?? sandbox.timeout ?? sandbox.preset) !== undefined) return {};
  const cpuTimeout = own.cpuTimeout ?? sandbox.cpuTimeout ?? DEFAULT_LIMITS.snippet.timeout;
  return { timeout: DEFAULT_LIMITS.program.timeout, cpuTimeout };
}
