/** Compiles one of the `modules` option, CommonJS or ES, to the text of a CompiledModule. */
import { compileFunction } from 'node:vm';
import type { Program } from 'acorn';
import { SCOPE, type Shift } from '../../protocol/turns.js';
import { cleaned, type Fault, positions } from './compile/compiled.js';
import { Edits } from './compile/edits.js';
import { linkDynamicImports } from './compile/import-export.js';
import { isFault, parseSource } from './compile/parse.js';
import { transformed } from './compile/sucrase.js';
import { survey } from './compile/survey.js';

const PARAMETERS = ['exports', 'require', 'module'];

/**
 * What is outside the module's function outlives the run, so the body must not be able to close that function.
 * This only compiles it.
 */
function bodyError(body: string): string | undefined {
  try {
    compileFunction(body, PARAMETERS);
    return undefined;
  } catch (thrown) {
    return (thrown as Error).message;
  }
}

function wrapped(body: string, shifts: Shift[]): string {
  const make = `${SCOPE}=>function(${PARAMETERS}){\n${body}\n}`;
  return `({positions:${JSON.stringify(positions(1, shifts))},make:${make}})`;
}

const parseCommonJs = (source: string): Program | Fault => parseSource(source, { allowReturnOutsideFunction: true });

function commonJs(source: string): string {
  const program = /\bimport\s*\(/.test(source) ? parseCommonJs(source) : undefined;
  if (!program || isFault(program)) return wrapped(source, []);
  const edits = new Edits(source);
  linkDynamicImports(survey(program, source).dynamicImports, edits);
  const { text, shifts } = edits.apply();
  return wrapped(text, shifts);
}

/** The fault of the reading that got further. */
const further = (a: Fault, b: Program | Fault): Fault =>
  isFault(b) && (b.line - a.line || b.column - a.column) > 0 ? b : a;

export function compileModule(text: string): string | Fault {
  const source = cleaned(text);
  if (bodyError(source) === undefined) return commonJs(source);

  const program = parseSource(source, { sourceType: 'module' });
  if (isFault(program)) return further(program, parseCommonJs(source));
  const converted = transformed(source, 'imports');
  if (isFault(converted)) return converted;
  // In a block, where the module may have a `module` of its own.
  const opening = '"use strict";{';
  const body = `${opening}${converted.code}\n}`;
  const error = bodyError(body);
  if (error === undefined) return wrapped(body, [[1, 1, opening.length], ...converted.shifts]);
  const hint = /await|import\.meta/.test(error) ? ': a module cannot use top-level await or import.meta' : '';
  return { message: error + hint, line: 1, column: 1 };
}
