/** What compiling takes and gives. */
import type { Fault, Positions, Shift } from '../../protocol/turns.js';

export interface CompileOptions {
  typescript: boolean;
  allowEval: boolean;
  session: boolean;
  hasModules: boolean;
  /** One of the modules may change what it exports, and an imported name must follow. */
  liveImports: boolean;
  /** Report a syntax error, where otherwise the engine would be left to judge. */
  mustParse: boolean;
}

export type { Fault };

export interface Compiled {
  code: string;
  positions: Positions;
  isFunction: boolean;
  /** `eval` refuses the source as it was written. */
  beyondEval?: boolean;
  mayDelete: boolean;
  fault?: Fault;
}

export const positions = (linesAdded: number, shifts: Shift[]): Positions => JSON.stringify([linesAdded, shifts, null]);

/** Without a byte order mark, and with a shebang as the comment that it is. */
export const cleaned = (source: string): string => source.replace(/^\uFEFF/, '').replace(/^#!/, '//');

/** A keyword cannot be spelt with escapes, so a source without the word has no `delete`. */
export const mayDelete = (source: string): boolean => source.includes('delete');

/** The source as it is, for `eval`. */
export const asScript = (source: string, shifts: Shift[] = []): Compiled => ({
  code: cleaned(source),
  positions: positions(0, shifts),
  isFunction: false,
  mayDelete: mayDelete(source),
});

export const faulty = (fault: Fault): Compiled => ({ ...asScript(''), fault });
