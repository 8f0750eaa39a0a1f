/**
 * V8's compilers are tuned for one heap that lives long. These flags change no result. None is set at the start, since
 * Node's own modules load slowly once a flag has changed, and a code cache holds only for the flags that it was made with.
 */
import { UNOPTIMIZED } from '../../../protocol/turns.js';

const setFlags = (...flags: string[]): void => process.getBuiltinModule('node:v8').setFlagsFromString(flags.join(' '));

let isTunedForRecycling = false;

export function tuneForRecycling(): void {
  if (isTunedForRecycling) return;
  isTunedForRecycling = true;
  setFlags(
    // After some 400 runs of a script, Maglev would inline a hot loop into its top level, where it never reaches the
    // better compiler and runs three times slower.
    '--no-maglev-inlining',
    // To optimise the audit's loop would cost each isolate a millisecond.
    `--maglev-filter=-${UNOPTIMIZED}*`,
    `--turbo-filter=-${UNOPTIMIZED}*`,
    // The first full collection would come at half of the memory limit. By then a warm isolate has been disposed of for
    // its size, though that is only garbage: see `isReusable`.
    '--initial-old-space-size=16',
  );
}

/**
 * For a worker with many isolates, most of which do little. Each compiles the runtime for itself, which takes
 * milliseconds and a tenth of its memory, and by default does so within its first few runs. A guest's own hot loop still
 * passes these counts in under a millisecond. Inline caches, which are cheap and gain more, come sooner instead.
 */
export function compileLater(): void {
  setFlags(
    '--invocation-count-for-feedback-allocation=2',
    '--baseline-batch-compilation-threshold=131072',
    '--invocation-count-for-maglev=4000',
    '--invocation-count-for-maglev-osr=1000',
    '--invocation-count-for-turbofan=10000',
    '--invocation-count-for-osr=1500',
  );
}
