/**
 * This worker's share of `memoryBudget`. A turn begins only if the share has room for all that its run may still take,
 * so the run that computed last can always go on to its end. A run that waits is counted for what it holds.
 */
import type { MemoryRequest } from '../../protocol/admission.js';
import { MIB } from '../../protocol/limits.js';
import { ToHost } from '../../protocol/messages.js';
import { send } from '../outbox.js';

/** Smaller differences are not worth a message. */
const STEP_BYTES = 4 * MIB;
/** The host repeats `Trim` more often than this while the budget is short. */
const SHORT_MS = 250;

export interface ShareUsage {
  residentBytes(): number;
  /** What the guests that compute may still take. */
  reservedBytes(): number;
}

export class MemoryShare {
  readonly #usage: ShareUsage;
  #bytes: number;
  /** The request that has not been granted. Its `bytes` are the run's headroom, and `askedBytes` what was lacking. */
  #asked: (MemoryRequest & { askedBytes: number; isWorking: boolean }) | undefined;
  #grantsHeard = 0;
  /** The headroom of a run that was granted it, until that run has had its turn. */
  #promisedBytes = 0;
  #trimmedAt = Number.NEGATIVE_INFINITY;

  constructor(bytes: number, usage: ShareUsage) {
    this.#bytes = bytes;
    this.#usage = usage;
  }

  /** Whether runs wait for memory, here or elsewhere. */
  get isShort(): boolean {
    return this.#asked !== undefined || performance.now() < this.#trimmedAt + SHORT_MS;
  }

  fits(headroomBytes: number): boolean {
    return headroomBytes === 0 || headroomBytes <= this.#spareBytes;
  }

  /** Asks for what a run's headroom lacks. `isWorking` says whether any other run can go on meanwhile. */
  request(request: MemoryRequest, isWorking: boolean): void {
    const askedBytes = Math.ceil(request.bytes - this.#spareBytes + STEP_BYTES);
    const asked = this.#asked;
    const isSame =
      asked?.isWorking === isWorking &&
      asked.isUnderWay === request.isUnderWay &&
      Math.abs(asked.askedBytes - askedBytes) < STEP_BYTES &&
      Math.abs(asked.tenantBytes - request.tenantBytes) < STEP_BYTES;
    if (isSame) return;
    this.#promisedBytes = 0;
    this.#asked = { ...request, askedBytes, isWorking };
    send([
      ToHost.Request,
      this.#grantsHeard,
      askedBytes,
      Math.round(request.tenantBytes),
      request.isUnderWay,
      isWorking,
    ]);
  }

  /** No run waits for memory any more. */
  withdraw(): void {
    this.#promisedBytes = 0;
    if (this.#asked) send([ToHost.Request, this.#grantsHeard, 0, 0, false, true]);
    this.#asked = undefined;
  }

  granted(bytes: number): void {
    this.#bytes += bytes;
    this.#promisedBytes = this.#asked?.bytes ?? 0;
    this.#asked = undefined;
    this.#grantsHeard++;
  }

  trimmed(): void {
    this.#trimmedAt = performance.now();
  }

  /** Tells the host of memory held beyond the share. What is spare goes back if others wait, or if `isIdle`. */
  settle(isIdle = false): void {
    const spareBytes = Math.round(this.#spareBytes);
    const mustGiveBack = isIdle || performance.now() < this.#trimmedAt + SHORT_MS;
    const givenBackBytes = mustGiveBack ? Math.max(0, spareBytes - this.#promisedBytes) : 0;
    const overdrawnBytes = Math.max(0, -spareBytes);
    if (givenBackBytes + overdrawnBytes < 2 * STEP_BYTES) return;
    this.#bytes += overdrawnBytes - givenBackBytes;
    send([ToHost.Resize, givenBackBytes, overdrawnBytes, this.#usage.residentBytes()]);
  }

  get #spareBytes(): number {
    return this.#bytes - this.#usage.residentBytes() - this.#usage.reservedBytes();
  }
}
