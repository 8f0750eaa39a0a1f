/**
 * What `serve` and `worker` keep in Redis. A change to these shapes needs a new version, and every earlier version
 * stays readable.
 *
 *   1  A run.
 *   2  Adds `kind`. A run is still written as version 1, so that in an upgrade older workers can take it.
 */
import { Refusal, type RefusalBody } from '../refusal.js';

export const QUEUE = 'runs';
export const PREFIX = 'glovebox';
const VERSIONS = [1, 2];

/** A job with no kind is a run. */
export type JobKind = 'judging' | 'judge0' | undefined;

export const versionFor = (kind: JobKind): number => (kind ? 2 : 1);

/** A job's name says whose it is and by which routes it is read, so that a poll need not fetch the request to find out. */
export const jobName = (tenant: string | undefined, kind: JobKind): string =>
  `${kind === 'judge0' ? 'submission' : 'run'} for ${JSON.stringify(tenant ?? null)}`;

/** Set when a job is cancelled, to the job's name. It outlives the job, and a worker that has the job looks for it. */
export const cancelKey = (id: string): string => `${PREFIX}:cancelled:${id}`;

export interface StoredJob {
  version: number;
  /** The API key's tenant. */
  tenant?: string | undefined;
  kind?: JobKind;
  /** The body as the client sent it, or a Judge0 `Submission` as JSON. */
  request: string;
}

/** Either a result, or why the job could not be run. */
export interface StoredOutcome {
  version: number;
  /** A run's encoded result, a judging's report or a Judge0 `Evaluation`. */
  result?: object;
  error?: RefusalBody;
}

export function checkVersion({ version }: { version: number }): void {
  if (VERSIONS.includes(version)) return;
  throw new Refusal(
    'GLOVEBOX_JOB_VERSION',
    `The job is stored in format ${version}, and this Glovebox reads formats ${VERSIONS.join(' and ')}`,
  );
}
