/** Compiles one of the `modules` option, CommonJS, ES or JSON, to the text of a CompiledModule. */
import { compileFunction } from 'node:vm';
import type { Program } from 'acorn';
import { SCOPE, type Shift } from '../../protocol/turns.js';
import { cleaned, type Fault, positions } from '../compile/compiled.js';
import { Edits } from '../compile/edits.js';
import { linkModule } from '../compile/es-module.js';
import { linkDynamicImports } from '../compile/import-export.js';
import { MAY_CALL_IMPORT } from '../compile/needs-parser.js';
import { faultAt, isFault, parseSource } from '../compile/parse.js';
import { survey } from '../compile/survey.js';

const PARAMETERS = ['exports', 'require', 'module'];

/**
 * What is outside the module's function outlives the run, so the source must not be able to close that function.
 * This only compiles it.
 */
function isFunctionBody(source: string, parameters: string[]): boolean {
  try {
    compileFunction(source, parameters);
    return true;
  } catch {
    return false;
  }
}

function isJson(source: string): boolean {
  try {
    return JSON.parse(source) !== undefined;
  } catch {
    return false;
  }
}

/** The parentheses have V8 compile a function as it first reads it, and not read it again when it is called. */
const wrapped = (made: string, shifts: Shift[]): string =>
  `({positions:${JSON.stringify(positions(1, shifts))},make:(function(${SCOPE}){return ${made}})})`;

const parseCommonJs = (source: string): Program | Fault => parseSource(source, { allowReturnOutsideFunction: true });

function commonJs(source: string): string {
  const program = MAY_CALL_IMPORT.test(source) ? parseCommonJs(source) : undefined;
  const asFunction = (body: string): string => `(function(${PARAMETERS}){\n${body}\n})`;
  if (!program || isFault(program)) return wrapped(asFunction(source), []);
  const edits = new Edits(source);
  linkDynamicImports(survey(program, source).dynamicImports, edits);
  const { text, shifts } = edits.apply();
  return wrapped(asFunction(text), shifts);
}

function esModule(program: Program, source: string): string | Fault {
  const found = survey(program, source);
  if (found.fault) return faultAt(source, ...found.fault);
  if (found.firstAwait !== undefined) return faultAt(source, found.firstAwait, 'A module cannot use top-level await');
  const edits = new Edits(source);
  const prologue = linkModule(program, source, edits);
  linkDynamicImports(found.dynamicImports, edits);
  const { text, shifts } = edits.apply();
  // The parser read it as a module, and the engine will not: to the engine, `<!--` starts a comment.
  if (!isFunctionBody(`"use strict";${text}`, [])) return faultAt(source, 0, 'The engine cannot compile this module');
  const generator = `(function*(){${prologue}\n${text}\n})`;
  return wrapped(`{start:(function(require){"use strict";return ${generator}()})}`, shifts);
}

/** The fault of the reading that got further. */
const further = (a: Fault, b: Program | Fault): Fault =>
  isFault(b) && (b.line - a.line || b.column - a.column) > 0 ? b : a;

export function compileModule(text: string): string | Fault {
  const source = cleaned(text);
  if (isJson(source)) return commonJs(`module.exports=JSON.parse(${JSON.stringify(source)})`);
  if (isFunctionBody(source, PARAMETERS)) return commonJs(source);
  const program = parseSource(source, { sourceType: 'module' });
  return isFault(program) ? further(program, parseCommonJs(source)) : esModule(program, source);
}
