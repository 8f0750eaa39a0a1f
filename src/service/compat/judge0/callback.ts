/**
 * Tells a submission's `callback_url` of its end. The client chose that URL, so the request is made by a snippet: it
 * passes the gateway, which holds every address and redirect to the operator's list.
 */
import type { Log } from '../../log.js';
import { unlessBusy } from '../../refusal.js';
import type { Runner } from '../../runner.js';
import { MIB } from '../../schemas.js';
import { retryWhileBusy } from '../program.js';
import type { Evaluation } from './evaluate.js';
import type { Submission } from './submission.js';
import { DEFAULT_FIELDS, view } from './view.js';

export const CALLBACK_TRIES = 3;
export const CALLBACK_SECONDS = 5;

const SEND = `await fetch(params.url, { method: 'PUT', headers: { 'content-type': 'application/json' }, body: params.body }); true`;

/** As in Judge0, any answer counts, and the texts are always in base64. It never rejects. */
export async function callBack(
  { sandbox, config }: Runner,
  log: Log,
  { callback_url: url, token }: Submission,
  evaluation: Evaluation,
  tenant: string | undefined,
): Promise<void> {
  if (!url) return;
  const body = JSON.stringify(view({ token, ...evaluation }, DEFAULT_FIELDS, true));
  const options = {
    code: SEND,
    params: { url, body },
    tenant,
    // The operator's prelude and limits are meant for clients' snippets, so this run sets its own.
    prelude: '',
    hostCallLimit: Number.MAX_SAFE_INTEGER,
    network: { allow: config.judge0.callbacks },
    timeout: CALLBACK_SECONDS * 1000,
    cpuTimeout: CALLBACK_SECONDS * 1000,
    memoryLimit: 64 + Math.ceil((8 * body.length) / MIB),
    outputLimit: Math.min(MIB + 2 * body.length, 256 * MIB),
  };
  let result: { status: string; connections?: { error?: string }[] } | undefined;
  for (let tries = 0; tries < CALLBACK_TRIES && result?.status !== 'ok'; tries++) {
    result = await retryWhileBusy(async () => unlessBusy(await sandbox.run(options))).catch(() => ({
      status: 'aborted',
    }));
  }
  // The URL is not logged, since it may hold a secret.
  if (result?.status !== 'ok')
    log.warn({ tenant, token, reason: result?.connections?.at(-1)?.error ?? result?.status }, 'A callback failed');
}
