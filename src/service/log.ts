/** One JSON line for each event, on stdout. No line holds code, params, output or keys. */
import { destination, type Logger, pino, stdTimeFunctions } from 'pino';
import type { JudgeOptions, JudgeReport } from '../index.js';
import type { Run } from './policy.js';
import type { Result, Runner } from './runner.js';
import { MIB } from './schemas.js';

export type Log = Logger;

/** Its first lines say what this machine lacks. */
export function openLog({ config, probe }: Runner): Log {
  const options = {
    level: config.logLevel,
    base: null,
    timestamp: stdTimeFunctions.isoTime,
    formatters: { level: (level: string) => ({ level }) },
  };
  // Lines go out in batches. They are dropped past `maxLength`, so that a stalled reader cannot fill the memory.
  const log = pino(options, destination({ sync: false, minLength: 8192, periodicFlush: 50, maxLength: 16 * MIB }));
  for (const { what, fix } of probe.lacks) log.warn({ fix }, what);
  return log;
}

export interface RunFacts {
  /** What `currentRun().id` gave its host functions. */
  runId: string | undefined;
  tenant: string | undefined;
  lang: string;
  status: Result['status'];
  limit: Result['limit'];
  durationMs: number;
  cpuMs: number;
  memoryBytes: number;
}

/** All that may be logged of a run. Its `error` is left out, since a guest can put its params there. */
export const runFacts = (
  { runId, tenant, lang }: Run,
  { status, limit, durationMs, cpuMs, memoryBytes }: Result,
): RunFacts => ({
  runId,
  tenant,
  lang,
  status,
  limit,
  durationMs,
  cpuMs,
  memoryBytes,
});

export interface JudgingFacts extends Pick<RunFacts, 'tenant' | 'lang' | 'cpuMs'>, Pick<JudgeReport, 'verdict'> {
  cases: number;
}

export const judgingFacts = ({ tenant, lang }: JudgeOptions, { verdict, cases }: JudgeReport): JudgingFacts => ({
  tenant,
  lang,
  verdict,
  cases: cases.length,
  cpuMs: cases.reduce((sum, { cpuMs }) => sum + cpuMs, 0),
});
