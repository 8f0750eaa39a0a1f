/** What compiling gives, and the part of it that needs no parser. */
import type { Positions, Shift } from '../../../protocol/turns.js';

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

/** A syntax error. Line and column count from 1. */
export interface Fault {
  message: string;
  line: number;
  column: number;
}

export interface Compiled {
  code: string;
  positions: Positions;
  isFunction: boolean;
  mayDelete: boolean;
  fault?: Fault;
}

export const positions = (linesAdded: number, shifts: Shift[]): Positions => JSON.stringify([linesAdded, shifts]);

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

/** False if `eval` surely gives the source its meaning, and its speed. `isScript` may say that it parses as one. */
export function needsParser(source: string, options: CompileOptions, isScript: (source: string) => boolean): boolean {
  if (options.typescript || options.session || options.mustParse) return true;
  if (!/\b(?:return|await|import|export|for|while|use strict)\b/.test(source)) return false;
  const loopsOnVars = /\bvar\b/.test(source) && /\b(?:for|while)\b/.test(source);
  return loopsOnVars || /\b(?:await|import|use strict)\b/.test(source) || !isScript(source);
}
