/** Compiles one of the `modules` option, CommonJS, ES or JSON, to the text of a CompiledModule. */
import { compileFunction } from 'node:vm';
import type { Program } from 'acorn';
import type { Fault } from '../../protocol/compiled-code.js';
import type { LineMap, Shift } from '../../protocol/place.js';
import { parseSource } from '../../syntax/parse.js';
import { faultAt, isFault } from '../../syntax/syntax-errors.js';
import { asCommonJs, asModule, COMMON_JS_PARAMETERS, cleaned, further } from './compiled.js';
import { Edits } from './edits.js';
import { linkModule } from './es-module.js';
import { linkDynamicImports } from './import-export.js';
import { MAY_CALL_IMPORT } from './needs-parser.js';
import { scanTopLevel } from './top-level.js';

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

/** An expression for a CommonJsModule or an EsModule, and what was put into the source's lines. */
type Made = [code: string, shifts: Shift[]];

const parseCommonJs = (source: string): Program | Fault => parseSource(source, { allowReturnOutsideFunction: true });

function commonJs(source: string): Made {
  const program = MAY_CALL_IMPORT.test(source) ? parseCommonJs(source) : undefined;
  if (!program || isFault(program)) return [asCommonJs(source), []];
  const edits = new Edits(source);
  linkDynamicImports(scanTopLevel(program, source).dynamicImports, edits);
  const { text, shifts } = edits.apply();
  return [asCommonJs(text), shifts];
}

function esModule(program: Program, source: string): Made | Fault {
  const found = scanTopLevel(program, source);
  if (found.fault) return faultAt(source, ...found.fault);
  if (found.firstAwait !== undefined) return faultAt(source, found.firstAwait, 'A module cannot use top-level await');
  const edits = new Edits(source);
  const prologue = linkModule(program, source, edits);
  linkDynamicImports(found.dynamicImports, edits);
  const { text, shifts } = edits.apply();
  // The parser read it as a module, and the engine will not: to the engine, `<!--` starts a comment.
  if (!isFunctionBody(`"use strict";${text}`, [])) return faultAt(source, 0, 'The engine cannot compile this module');
  const generator = `(function*(){${prologue}\n${text}\n})`;
  // The last two parameters get no value. They hide the snippet's own `module` and `exports`.
  return [`{start:(function(require,module,exports){"use strict";return ${generator}()})}`, shifts];
}

function make(source: string): Made | Fault {
  if (isJson(source)) return commonJs(`module.exports=JSON.parse(${JSON.stringify(source)})`);
  if (isFunctionBody(source, COMMON_JS_PARAMETERS)) return commonJs(source);
  const program = parseSource(source, { sourceType: 'module' });
  if (!isFault(program)) return esModule(program, source);
  const script = parseCommonJs(source);
  return isFault(script) ? further(program, script) : program;
}

/** `lineMap` leads from `text` to the author's source, if that was TypeScript. */
export function compileModule(text: string, lineMap: LineMap | null): string | Fault {
  const made = make(cleaned(text));
  return isFault(made) ? made : asModule(...made, lineMap);
}
