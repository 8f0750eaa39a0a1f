/** TypeScript snippets: the types are taken out, and the rest is compiled as JavaScript. */
import { authorsColumn } from '../../protocol/place.js';
import type { Shift } from '../../protocol/turns.js';
import { asScript, type Compiled, type CompileOptions, cleaned, type Fault, faulty } from '../compile/compiled.js';
import { chained, type Edited } from '../compile/edits.js';
import { disguiseNamespaces, lowerNamespaces } from '../compile/namespaces.js';
import { needsParser } from '../compile/needs-parser.js';
import { isFault, parseSnippet } from '../compile/parse.js';
import { compileSnippet } from '../compile/snippet.js';
import { parseTypeScript, stripTypes } from '../compile/sucrase.js';

const atAuthors = (fault: Fault, shifts: Shift[]): Fault => ({
  ...fault,
  column: authorsColumn(shifts, fault.line, fault.column),
});

function toJavaScript(source: string, keepUnusedImports: boolean): Edited | Fault {
  const file = parseTypeScript(source);
  if (isFault(file)) return file;
  const disguised = /\b(?:namespace|module)\s/.test(source) ? disguiseNamespaces(source, file.tokens) : undefined;
  if (!disguised) return stripTypes(source, file, keepUnusedImports);
  const inner = toJavaScript(disguised.text, keepUnusedImports);
  if (isFault(inner)) return atAuthors(inner, disguised.shifts);
  const stripped = chained(disguised, inner);
  const program = parseSnippet(stripped.text);
  if (isFault(program)) return atAuthors(program, stripped.shifts);
  return chained(stripped, lowerNamespaces(program, stripped.text));
}

export function snippet(source: string, options: CompileOptions): Compiled {
  const converted = toJavaScript(cleaned(source), options.session);
  if (isFault(converted)) return faulty(converted);
  const { text, shifts } = converted;
  if (!needsParser(text, options)) return asScript(text, shifts);
  const compiled = compileSnippet(text, options, shifts);
  return compiled.fault ? faulty(atAuthors(compiled.fault, shifts)) : compiled;
}
