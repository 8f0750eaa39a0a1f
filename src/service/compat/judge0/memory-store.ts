/** Submissions that this process runs itself, and keeps in its own memory. */
import { HeldBytes } from '../../http/held-bytes.js';
import { BUSY } from '../../refusal.js';
import { MIB } from '../../schemas.js';
import type { Evaluation } from './evaluate.js';
import type { Submission } from './submission.js';
import { Status } from './tables.js';
import type { Stored } from './view.js';

const UNFINISHED_BYTES = 64 * MIB;
/** An unfinished submission counts as at least this much, which bounds their number. */
const LEAST_UNFINISHED_BYTES = 64 * 1024;
export const MAX_UNFINISHED = UNFINISHED_BYTES / LEAST_UNFINISHED_BYTES;
const FINISHED_BYTES = 64 * MIB;

const sizeOf = (fields: object): number =>
  Object.values(fields).reduce((sum, value) => sum + (typeof value === 'string' ? value.length : 0), 1024);

interface TenantResults {
  bytes: number;
  /** By token, oldest first. */
  finished: Map<string, { stored: Stored; expiresAt: number }>;
}

export class MemoryStore {
  readonly #keepMs: number;
  readonly #unfinished = new Map<string, { tenant: string | undefined; submission: Submission }>();
  readonly #held = new HeldBytes(UNFINISHED_BYTES);
  readonly #byTenant = new Map<string | undefined, TenantResults>();
  #finishedBytes = 0;

  constructor(keepSeconds: number) {
    this.#keepMs = keepSeconds * 1000;
  }

  /** Takes all the submissions, or none and throws the refusal of a full queue. */
  add(submissions: Submission[], tenant: string | undefined): void {
    for (const submission of submissions) {
      const entry = { tenant, submission };
      if (!this.#held.take(entry, Math.max(sizeOf(submission), LEAST_UNFINISHED_BYTES))) {
        for (const { token } of submissions) this.#forgetUnfinished(token);
        throw BUSY;
      }
      this.#unfinished.set(submission.token, entry);
    }
  }

  /** Room is made by dropping the oldest results of the tenant that has most. */
  finish(submission: Submission, evaluation: Evaluation, tenant: string | undefined): void {
    this.#forgetUnfinished(submission.token);
    const stored = { ...submission, ...evaluation };
    const bytes = sizeOf(stored);
    while (this.#finishedBytes > 0 && this.#finishedBytes + bytes > FINISHED_BYTES) {
      this.#dropOldest(
        [...this.#byTenant.values()].reduce((most, results) => (results.bytes > most.bytes ? results : most)),
      );
    }
    const results = this.#byTenant.get(tenant) ?? { bytes: 0, finished: new Map() };
    this.#byTenant.set(tenant, results);
    results.finished.set(stored.token, { stored, expiresAt: Date.now() + this.#keepMs });
    results.bytes += bytes;
    this.#finishedBytes += bytes;
  }

  find(token: string, tenant: string | undefined): Stored | undefined {
    const entry = this.#unfinished.get(token);
    if (entry) return entry.tenant === tenant ? { ...entry.submission, status_id: Status.processing } : undefined;
    const found = this.#byTenant.get(tenant)?.finished.get(token);
    return found && found.expiresAt > Date.now() ? found.stored : undefined;
  }

  #forgetUnfinished(token: string): void {
    const entry = this.#unfinished.get(token);
    if (entry) this.#held.release(entry);
    this.#unfinished.delete(token);
  }

  #dropOldest(results: TenantResults): void {
    const [oldest] = results.finished.values();
    const { stored } = oldest as { stored: Stored };
    results.finished.delete(stored.token);
    results.bytes -= sizeOf(stored);
    this.#finishedBytes -= sizeOf(stored);
  }
}
