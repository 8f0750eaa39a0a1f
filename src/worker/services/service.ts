import type { Run } from '../run.js';

/**
 * Work that the worker does for a guest, who waits for it. The arguments are the guest's, and may be anything.
 * A service that returns at once holds up the whole worker meanwhile, so it must be quick for any arguments: slow
 * work returns a promise. Its time is charged to the run. An error reaches the guest as its name, message and code.
 */
export type Service<Result = unknown> = (run: Run, ...untrustedArgs: never[]) => Result | Promise<Result>;

/** A service whose result the guest runtime evaluates. It must never pass a guest's text through as code. */
export type CodeService = (run: Run, untrustedKey: string) => string | Promise<string>;
