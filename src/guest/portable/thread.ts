/** The link to the thread that runs this guest. No snippet may get hold of it. */
import type { ThreadFunction } from '../../protocol/portable.js';

// Each bundle of this folder is the body of a function with this parameter: see scripts/bundles/quickjs.mjs.
declare const FERAL_THREAD: ThreadFunction;

export const thread = FERAL_THREAD;
