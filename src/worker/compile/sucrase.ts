/**
 * Takes out TypeScript's types with sucrase, which keeps every line where it is. Its `transform` gives neither its
 * tokens nor, but for a slow source map, where they went. So its steps are called here, and its version is pinned.
 */
import { HelperManager } from 'sucrase/dist/esm/HelperManager.js';
import identifyShadowedGlobals from 'sucrase/dist/esm/identifyShadowedGlobals.js';
import NameManager from 'sucrase/dist/esm/NameManager.js';
import { type File, parse, type Token } from 'sucrase/dist/esm/parser/index.js';
import TokenProcessor from 'sucrase/dist/esm/TokenProcessor.js';
import RootTransformer from 'sucrase/dist/esm/transformers/RootTransformer.js';
import TypeScriptTransformer from 'sucrase/dist/esm/transformers/TypeScriptTransformer.js';
import getTSImportedNames from 'sucrase/dist/esm/util/getTSImportedNames.js';
import { SCOPE, type Shift } from '../../protocol/turns.js';
import type { Fault } from './compiled.js';
import { chained, type Edited, lineStarts } from './edits.js';
import { mend } from './mend.js';
import { faultOf } from './parse.js';

// sucrase maps any value but a string literal back to its name, so `enum E { A = 'A', B = A }` would make `E.A` 'B'.
TypeScriptTransformer.prototype.processExplicitValueEnumMember = function (object, key, variable) {
  const { tokens } = this;
  const end = tokens.currentToken().rhsEndIndex ?? 0;
  const member = `${object}[${key}]`;
  tokens.appendCode(variable ? `const ${variable}=${member}` : member);
  while (tokens.currentIndex() < end) this.rootTransformer.processToken();
  tokens.appendCode(`;if(typeof ${member}!=="string")${object}[${member}]=${key};`);
};

// Each member is a constant, which would clash with the enum's parameter in `enum B { A, B }`.
const { processEnumBody } = TypeScriptTransformer.prototype;
TypeScriptTransformer.prototype.processEnumBody = function (name) {
  this.tokens.appendCode(`const ${SCOPE}Enum=${name};{`);
  processEnumBody.call(this, `${SCOPE}Enum`);
  this.tokens.appendCode('}');
};

export function parseTypeScript(source: string): File | Fault {
  try {
    return parse(source, false, true, false);
  } catch (thrown) {
    // Its columns count from 1 already.
    return faultOf(thrown, 0);
  }
}

/** `starts` has the offset of each token in `code`. */
function shiftsOf(source: string, tokens: Token[], code: string, starts: (number | undefined)[]): Shift[] {
  const shifts: Shift[] = [];
  const [lines, codeLines] = [lineStarts(source), lineStarts(code)];
  let line = 1;
  let moved = 0;
  for (let index = 0; index < tokens.length; index++) {
    const { start, isType } = tokens[index] as Token;
    const codeStart = starts[index];
    if (isType || codeStart === undefined) continue;
    for (; (lines[line] ?? Infinity) <= start; line++) moved = 0;
    const column = start - (lines[line - 1] ?? 0);
    const length = codeStart - (codeLines[line - 1] ?? 0) - column - moved;
    if (length !== 0) shifts.push([line, length > 0 ? column + 1 : column + length, length]);
    moved += length;
  }
  return shifts;
}

export function stripTypes(source: string, file: File, keepUnusedImports: boolean): Edited {
  const { tokens, scopes } = file;
  const nameManager = new NameManager(source, tokens);
  const helperManager = new HelperManager(nameManager);
  const tokenProcessor = new TokenProcessor(source, tokens, false, true, helperManager);
  if (!keepUnusedImports) identifyShadowedGlobals(tokenProcessor, scopes, getTSImportedNames(tokenProcessor));
  const context = { tokenProcessor, scopes, nameManager, helperManager, importProcessor: null };
  const options = { keepUnusedImports, disableESTransforms: true };
  const { code, mappings } = new RootTransformer(context, ['typescript'], false, options).transform();
  return chained({ text: code, shifts: shiftsOf(source, tokens, code, mappings) }, mend(source, file, code, mappings));
}
