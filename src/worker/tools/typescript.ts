/** TypeScript snippets: the types are taken out, and the rest is compiled as JavaScript. */
import { authorsColumn } from '../../protocol/place.js';
import { type Compiled, type CompileOptions, cleaned, faulty } from './compile/compiled.js';
import { faultAt, isFault } from './compile/parse.js';
import { compileSnippet } from './compile/snippet.js';
import { transformed } from './compile/sucrase.js';

const NAMESPACE = /^[ \t]*(?:export[ \t]+)?(?:namespace|module)[ \t]+(\w+)[\w.]*\s*\{/gm;

/** sucrase drops every namespace, which is right only for one that holds nothing but types. */
function droppedNamespace(source: string, code: string): number | undefined {
  const matches = [...source.matchAll(NAMESPACE)];
  const used = matches.length > 0 ? new Set(code.match(/(?<![\w.$])\w+/g)) : undefined;
  return matches.find(([header, name = '']) => used?.has(name) && !code.includes(header))?.index;
}

const ERASED =
  /^\s*(?:export\s+)?(?:interface\s+\w|type\s+\w+\s*[=<]|type\s*[{*]|declare\s+\w|namespace\s+\w|import\s+type\b)/;

/** Where there are no semicolons, a declaration that is erased whole would join the statements around it. */
function keptApart(source: string, code: string): string {
  const authors = source.split('\n');
  const mark = (line: string, index: number): string =>
    line.trim() === '' && ERASED.test(authors[index] ?? '') ? `;${line}` : line;
  return code.split('\n').map(mark).join('\n');
}

export function snippet(text: string, options: CompileOptions): Compiled {
  const source = cleaned(text);
  const stripped = transformed(source, 'typescript', options.session);
  if (isFault(stripped)) return faulty(stripped);
  const namespace = droppedNamespace(source, stripped.code);
  if (namespace !== undefined) {
    return faulty(faultAt(source, namespace, 'A namespace that holds values is not supported: use an object'));
  }
  const compiled = compileSnippet(keptApart(source, stripped.code), options, stripped.shifts);
  const { fault } = compiled;
  return fault ? faulty({ ...fault, column: authorsColumn(stripped.shifts, fault.line, fault.column) }) : compiled;
}
