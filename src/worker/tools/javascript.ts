export { compileSnippet as snippet } from '../compile/snippet.js';

/** acorn does not backtrack, so a short source is always quick. */
export const QUICK_LENGTH = 8 * 1024;
