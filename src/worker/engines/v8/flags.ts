/**
 * V8's compilers are tuned for one heap that lives long. These flags change no result. None is set at the start, since
 * Node's own modules load slowly once a flag has changed, and a code cache holds only for the flags that it was made with.
 */

const setFlags = (...flags: string[]): void => process.getBuiltinModule('node:v8').setFlagsFromString(flags.join(' '));

let areLoopsKeptFast = false;

/**
 * After some 400 runs of a script, Maglev would inline a hot loop into its top level, where it never reaches the better
 * compiler and runs three times slower.
 */
export function keepLoopsFast(): void {
  if (!areLoopsKeptFast) setFlags('--no-maglev-inlining');
  areLoopsKeptFast = true;
}

/**
 * For a worker with many isolates, most of which do little. Each compiles the runtime for itself, which takes
 * milliseconds and a tenth of its memory, and by default does so within its first few runs. A guest's own hot loop still
 * passes these counts in under a millisecond.
 */
export function compileLater(): void {
  setFlags(
    '--invocation-count-for-feedback-allocation=64',
    '--invocation-count-for-maglev=4000',
    '--invocation-count-for-maglev-osr=1000',
    '--invocation-count-for-turbofan=10000',
    '--invocation-count-for-osr=1500',
  );
}
