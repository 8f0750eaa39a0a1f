/** What compiling takes and gives. */

import { type Fault, SCOPE } from '../../protocol/compiled-code.js';
import { mayDelete } from '../../protocol/may-delete.js';
import type { LineMap, PositionMap, Positions, Shift } from '../../protocol/place.js';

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

export interface Compiled {
  code: string;
  positions: Positions;
  isFunction: boolean;
  /** `eval` refuses the source as it was written. */
  beyondEval?: boolean;
  mayDelete: boolean;
  /** Its last statement is a function expression, which is there to be called. */
  endsInFunction?: boolean;
  /** Known when it was compiled with `mustParse`. */
  exports?: string[];
  fault?: Fault;
}

export const positions = (...map: PositionMap): Positions => JSON.stringify(map);

/** Without a byte order mark, and with a shebang as the comment that it is. */
export const cleaned = (source: string): string => source.replace(/^\uFEFF/, '').replace(/^#!/, '//');

/** The source as it is, for `eval`. */
export const asScript = (source: string, lineMap: LineMap | null = null): Compiled => ({
  code: cleaned(source),
  positions: positions(0, [], lineMap),
  isFunction: false,
  mayDelete: mayDelete(source),
});

export const COMMON_JS_PARAMETERS = ['exports', 'require', 'module'];

/** An expression for a CommonJsModule. */
export const asCommonJs = (body: string): string => `(function(${COMMON_JS_PARAMETERS}){\n${body}\n})`;

/**
 * The text of a CompiledModule, from an expression that has the source from its second line on. The parentheses have V8
 * compile a function as it first reads it, and not read it again when it is called.
 */
export const asModule = (made: string, shifts: Shift[], lineMap: LineMap | null): string =>
  `({positions:${JSON.stringify(positions(1, shifts, lineMap))},make:(function(${SCOPE}){return ${made}})})`;

export const faulty = (fault: Fault): Compiled => ({ ...asScript(''), fault });

/** Of two readings of one text that both failed, the one that got further is likelier to be what the author meant. */
export const further = (first: Fault, second: Fault): Fault =>
  (second.line - first.line || second.column - first.column) > 0 ? second : first;
