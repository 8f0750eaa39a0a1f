/** The runs that want a core, new and woken alike, and which of them gets it next. */
import { admits, nextToGrant } from '../protocol/admission.js';
import { FairQueue } from '../protocol/fair-queue.js';
import { MIB } from '../protocol/limits.js';
import { RunFlag } from '../protocol/messages.js';
import type { MemoryShare } from './limits/memory-share.js';
import { headroom } from './limits/turn-meter.js';
import type { Run } from './run.js';

/** A run that holds less than this frees too little by finishing to go ahead of a lighter tenant's. */
const UNDER_WAY_BYTES = 8 * MIB;

export interface Holdings {
  /** Every run in the worker. */
  runs: ReadonlyMap<number, Run>;
  heldBytes(run: Run): number;
}

export class ReadyQueue {
  readonly #queue = new FairQueue<Run>();
  readonly #share: MemoryShare;
  readonly #holdings: Holdings;
  readonly #batchKeyOf: (run: Run) => string;

  /** New runs with the same `batchKeyOf` stand in one line, and may follow one another in a batch. */
  constructor(share: MemoryShare, holdings: Holdings, batchKeyOf: (run: Run) => string) {
    this.#share = share;
    this.#holdings = holdings;
    this.#batchKeyOf = batchKeyOf;
  }

  get size(): number {
    return this.#queue.size;
  }

  runs(): Run[] {
    return [...this.#queue.items()];
  }

  /** `atFront` is for a run that had its turn and could not use it. */
  add(run: Run, atFront = false): void {
    const line = run.session
      ? `session ${run.session}`
      : run.state === 'ready'
        ? `woken ${run.tenant ?? ''}`
        : undefined;
    this.#queue.add(run, line ?? this.#batchKeyOf(run), atFront);
  }

  remove(run: Run): void {
    this.#queue.remove(run);
  }

  /** Takes the run whose turn it is, of those that may compute beside `busy`. If it lacks memory, that is asked for. */
  take(busy: readonly Run[]): Run | undefined {
    const mayCompute = (run: Run): boolean => admits(busy, run, run.isAnnounced);
    let [run] = this.#queue.find(mayCompute) ?? [];
    if (run && (this.#share.isShort || !this.#share.fits(this.#headroomOf(run)))) {
      run = this.#takeByMemory(this.runs().filter(mayCompute));
      if (!run) return undefined;
    }
    this.#share.withdraw();
    if (run) this.#queue.serve(run);
    return run;
  }

  /** Takes the next run of the same line as `first`, if `mayFollow` holds for it. */
  takeFollower(first: Run, mayFollow: (run: Run) => boolean): Run | undefined {
    const run = this.#queue.firstOf(this.#batchKeyOf(first));
    if (!run || !mayFollow(run)) return undefined;
    this.#queue.remove(run);
    return run;
  }

  #headroomOf(run: Run): number {
    return run.has(RunFlag.Nested) ? 0 : headroom(run.memoryLimitMib, this.#holdings.heldBytes(run));
  }

  #takeByMemory(candidates: Run[]): Run | undefined {
    const { runs, heldBytes } = this.#holdings;
    const byTenant = new Map<string | undefined, number>();
    for (const run of runs.values()) byTenant.set(run.tenant, (byTenant.get(run.tenant) ?? 0) + heldBytes(run));
    const next = nextToGrant(
      candidates.map((run) => ({
        run,
        bytes: this.#headroomOf(run),
        tenantBytes: byTenant.get(run.tenant) ?? 0,
        isUnderWay: run.has(RunFlag.Nested) || heldBytes(run) >= UNDER_WAY_BYTES,
      })),
    );
    if (!next || this.#share.fits(next.bytes)) return next?.run;
    this.#share.request(next, runs.size > this.size);
    return undefined;
  }
}
