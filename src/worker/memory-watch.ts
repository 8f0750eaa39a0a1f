/**
 * An engine limits its own heap, but not WebAssembly memory, resizable buffers, `Intl` objects or one huge
 * allocation. So growth of the worker's resident memory that nothing else explains is charged to whatever guest code
 * was running.
 */

import { MIB } from '../protocol/limits.js';
import type { Run } from './run.js';

/** Stack, compiler scratch space and the young generation. */
const OVERHEAD_BYTES = 24 * MIB;

export interface Account {
  run: Run;
  chargedBytes: number;
  /** Other guest code ran at the same time, so the charge may not all be this run's. */
  hadCompany: boolean;
}

/** It bounds what a guest can hide by growing while the worker's own buffers are freed. */
const MAX_SLACK_BYTES = 96 * MIB;

/** What the worker's own buffers held, and the allocator has kept for the next ones. */
let slackBytes = 0;
let last = { restBytes: 0, external: 0 };

export function unexplainedBytes(): number {
  const { rss, heapTotal, external } = process.memoryUsage();
  const restBytes = rss - heapTotal - external;
  const freedBytes = Math.max(0, last.external - external);
  slackBytes = Math.max(0, Math.min(MAX_SLACK_BYTES, slackBytes + Math.min(freedBytes, restBytes - last.restBytes)));
  last = { restBytes, external };
  return restBytes - slackBytes;
}

/** Between turns the charge is what the engine does not count, so the limit applies to it as it is. */
const restingAllowance = ({ memoryLimitMib, largestMessage, threadBytes }: Run): number =>
  memoryLimitMib * MIB + OVERHEAD_BYTES + 6 * largestMessage + threadBytes;

/** During a turn it includes the heap, which holds garbage too. */
const runningAllowance = (run: Run): number => restingAllowance(run) + (run.memoryLimitMib * MIB) / 2;

export class MemoryWatch {
  /** Those whose code runs now. */
  readonly #running = new Set<Account>();
  /** Those whose code has run since the last sample. */
  readonly #ran = new Set<Account>();
  readonly #measure: () => number;
  #lastBytes = 0;

  constructor(measure = unexplainedBytes) {
    this.#measure = measure;
  }

  /** Call it before the first `enter` after a time with no samples. */
  restart(): void {
    this.#lastBytes = this.#measure();
    this.#ran.clear();
  }

  enter(account: Account): void {
    this.#running.add(account);
    this.#ran.add(account);
  }

  leave(account: Account): void {
    this.#running.delete(account);
  }

  /** The cause of the growth has been found and stopped. */
  forgive(): void {
    for (const account of this.#ran) account.chargedBytes = 0;
    this.#lastBytes = this.#measure();
  }

  /** Growth whose cause is known. */
  excuse(bytes: number): void {
    this.#lastBytes += bytes;
  }

  /**
   * Charges the growth since the last sample. If a charge is then more than all who ran are allowed together, it
   * returns the suspects, in the order in which they began: those who were there for nearly all of that growth.
   */
  sample(): Account[] {
    const bytes = this.#measure();
    const growth = bytes - this.#lastBytes;
    this.#lastBytes = bytes;
    const ran = [...this.#ran];
    let allowed = 0;
    let most = 0;
    for (const account of ran) {
      account.hadCompany ||= ran.length > 1;
      account.chargedBytes = Math.max(0, account.chargedBytes + growth);
      account.run.memoryBytes = Math.max(account.run.memoryBytes, account.hadCompany ? 0 : account.chargedBytes);
      most = Math.max(most, account.chargedBytes);
      // One that came and went between two samples, with no charge from before, is too brief to matter.
      if (this.#running.has(account) || account.chargedBytes > Math.max(0, growth))
        allowed += runningAllowance(account.run);
      if (!this.#running.has(account)) this.#ran.delete(account);
    }
    return allowed > 0 && most > allowed ? ran.filter(({ chargedBytes }) => chargedBytes > 0.75 * most) : [];
  }

  /** After a turn, once the growth of the engine's heap has been excused: is the rest past the limit? */
  isOverAtRest(account: Account): boolean {
    if (account.chargedBytes === 0 || account.hadCompany) return false;
    this.sample();
    return account.chargedBytes > restingAllowance(account.run);
  }
}
