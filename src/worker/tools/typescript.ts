/** TypeScript snippets: the types are taken out, and the rest is compiled as JavaScript. */
import { authorsColumn } from '../../protocol/place.js';
import type { Shift } from '../../protocol/turns.js';
import {
  asScript,
  type Compiled,
  type CompileOptions,
  cleaned,
  type Fault,
  faulty,
  needsParser,
} from './compile/compiled.js';
import { type Edited, LINE_END } from './compile/edits.js';
import { disguiseNamespaces, lowerNamespaces } from './compile/namespaces.js';
import { isFault, parseSnippet } from './compile/parse.js';
import { compileSnippet } from './compile/snippet.js';
import { parseTypeScript, stripTypes } from './compile/sucrase.js';

const ERASED =
  /^\s*(?:export\s+)?(?:interface\s+\w|type\s+\w+\s*[=<]|type\s*[{*]|declare\s+\w|import\s+type\b|abstract\s+\w)/;

/** Where there are no semicolons, a declaration that is erased whole would join the statements around it. */
function keptApart(source: string, code: string): string {
  const authors = source.split(LINE_END);
  const mark = (line: string, index: number): string =>
    ERASED.test(authors[index] ?? '') && /^\s*(?:$|\/[/*])/.test(line) ? `;${line}` : line;
  return code.split(LINE_END).map(mark).join('');
}

const atAuthors = (fault: Fault, shifts: Shift[]): Fault => ({
  ...fault,
  column: authorsColumn(shifts, fault.line, fault.column),
});

/** One step after another. */
const chained = (first: Edited, second: Edited): Edited => ({
  text: second.text,
  shifts: second.shifts.concat(first.shifts),
});

function toJavaScript(source: string, keepUnusedImports: boolean): Edited | Fault {
  const file = parseTypeScript(source);
  if (isFault(file)) return file;
  const disguised = /\b(?:namespace|module)\s/.test(source) ? disguiseNamespaces(source, file.tokens) : undefined;
  if (!disguised) {
    const { text, shifts } = stripTypes(source, file, keepUnusedImports);
    return { text: keptApart(source, text), shifts };
  }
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
