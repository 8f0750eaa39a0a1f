/** The parser for TypeScript: it takes out the types, and compiles the rest as JavaScript. */
import type { Fault } from '../../../protocol/compiled-code.js';
import { authorsPosition, type LineMap } from '../../../protocol/place.js';
import { isFault } from '../../../syntax/syntax-errors.js';
import { asScript, type Compiled, type CompileOptions, cleaned, faulty } from '../compiled.js';
import { compileModule } from '../module-source.js';
import { needsParser } from '../needs-parser.js';
import { compileSnippet } from '../snippet.js';
import { toJavaScript } from '../typescript.js';

const atAuthors = (fault: Fault, lineMap: LineMap | null): Fault => ({
  ...fault,
  ...authorsPosition([0, [], lineMap], fault.line, fault.column),
});

export function snippet(source: string, options: CompileOptions): Compiled {
  const converted = toJavaScript(cleaned(source), options.session);
  if (isFault(converted)) return faulty(converted);
  const { text, lineMap } = converted;
  if (!needsParser(text, options)) return asScript(text, lineMap);
  const compiled = compileSnippet(text, options, lineMap);
  return compiled.fault ? faulty(atAuthors(compiled.fault, lineMap)) : compiled;
}

function module(source: string): string | Fault {
  const converted = toJavaScript(cleaned(source), false);
  if (isFault(converted)) return converted;
  const compiled = compileModule(converted.text, converted.lineMap);
  return typeof compiled === 'string' ? compiled : atAuthors(compiled, converted.lineMap);
}

export { module };

/** The compiler's first job takes many times as long as its next, and no run should pay for that. */
export function warmUp(): void {
  module('export const next = (n: number): number => n + 1');
}
