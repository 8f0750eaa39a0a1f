/** What `serve` and `worker` keep in Redis. A change to these shapes needs a new version. */
import { Refusal, type RefusalBody } from '../refusal.js';
import type { Result } from '../runner.js';

export const QUEUE = 'runs';
export const PREFIX = 'glovebox';
export const FORMAT_VERSION = 1;

/** A job's name says whose it is, so that a poll need not fetch the request to find out. */
export const jobName = (tenant: string | undefined): string => `run for ${JSON.stringify(tenant ?? null)}`;

/** Set when a job is cancelled, to the job's name. It outlives the job, and a worker that has the job looks for it. */
export const cancelKey = (id: string): string => `${PREFIX}:cancelled:${id}`;

export interface StoredJob {
  version: number;
  /** The API key's tenant. */
  tenant?: string | undefined;
  /** The body as the client sent it. */
  request: string;
}

/** Either a result, or why the job could not be run. */
export interface StoredOutcome {
  version: number;
  result?: Result;
  error?: RefusalBody;
}

export function checkVersion({ version }: { version: number }): void {
  if (version === FORMAT_VERSION) return;
  throw new Refusal(
    'GLOVEBOX_JOB_VERSION',
    `The job is stored in format ${version}, and this Glovebox reads format ${FORMAT_VERSION}`,
  );
}
