/** The parser for JavaScript. */
import type { Fault } from '../../../protocol/compiled-code.js';
import { compileModule } from '../module-source.js';

export { compileSnippet as snippet } from '../snippet.js';

export const module = (source: string): string | Fault => compileModule(source, null);

/** acorn does not backtrack, so a short source is always quick. */
export const QUICK_LENGTH = 8 * 1024;
