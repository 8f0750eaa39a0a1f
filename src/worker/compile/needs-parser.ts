/** What a search of a source's text can tell, with no parser loaded. Each test errs toward parsing. */
import type { CompileOptions } from './compiled.js';

/** `import(` or `import.meta`, with or without a comment in it. */
export const MAY_CALL_IMPORT = /\bimport\s*(?:\(|\.\s*(?:meta|\/)|\/[/*]|<!--|-->)/;
/** In a script `await (x)` is a call and `await -x` a subtraction, where `await x` is an error. */
const AWAIT_AS_NAME = /\bawait\s*[([`+\-/<\n\r\u2028\u2029]/;
const BEYOND_EVAL = /\b(?:return|await|import|export)\b/;
/** With no indentation, these are seldom in a function. */
const LIKELY_BEYOND_EVAL = /^(?:return|import|export|(?:(?:const|let|var) [^=\n]{1,99}= )?await)\b/m;
/** Without these words, `eval` or a module, nothing can tell a top-level `var` from a property of the global object. */
const SEES_GLOBAL_OBJECT = /\b(?:this|global|globalThis|delete)\b|\\u/;
/** `module.exports =` or `exports.default =`, which may give the snippet a main function. */
const ASSIGNS_MAIN = /\bexports['"\]\s]{0,9}(?:\.default\s{0,9})?=[^=]/;
/** Parsing this much costs less than finding out from the engine that it had to be parsed. */
const SHORT_LENGTH = 2048;

export const doGlobalsShow = (source: string, { session, allowEval, hasModules }: CompileOptions): boolean =>
  session || allowEval || hasModules || SEES_GLOBAL_OBJECT.test(source);

/** Whether a string comes first, after any comments. */
function hasDirective(source: string): boolean {
  const skipped = /\s+|(?:\/\/|#!|<!--|-->).*|\/\*[\s\S]*?\*\//y;
  let at = 0;
  while (skipped.test(source)) at = skipped.lastIndex;
  return source[at] === '"' || source[at] === "'";
}

/**
 * False if `eval` either gives the JavaScript its meaning and its speed, or refuses it before any of it has run. The
 * guest runtime then asks for the parser after all.
 */
export function needsParser(source: string, options: CompileOptions): boolean {
  if (options.session || options.mustParse) return true;
  const isShort = source.length <= SHORT_LENGTH;
  if ((isShort ? BEYOND_EVAL : LIKELY_BEYOND_EVAL).test(source)) return true;
  if (AWAIT_AS_NAME.test(source) || MAY_CALL_IMPORT.test(source) || ASSIGNS_MAIN.test(source)) return true;
  if (source.includes('use strict') && hasDirective(source)) return true;
  const loops = /\b(?:for|while)\b/.test(source) && (source.length <= 4 * SHORT_LENGTH || /\bvar\b/.test(source));
  return loops && !doGlobalsShow(source, options);
}

/** Where type arguments can end, in text that JavaScript reads as comparisons: `f<T>(x)`, or `f<T>` at a line's end. */
const ENDS_TYPE_ARGUMENTS = /(?<!=)>[^\S\r\n\u2028\u2029]*[(`/\r\n\u2028\u2029]/;
/** The TypeScript compiler drops the imports that are not used, and rewrites the rest of these. */
const REWRITTEN_BY_TYPESCRIPT = /\b(?:import|export|using|accessor)\b/;
/** The JavaScript parser is always quick on this much. */
const MAX_LENGTH_TO_TRY = 8 * 1024;

/** Whether a TypeScript source, if it parses as JavaScript, surely means the same in both. Models write many such. */
export const mayBeJavaScript = (source: string): boolean =>
  source.length <= MAX_LENGTH_TO_TRY && !ENDS_TYPE_ARGUMENTS.test(source) && !REWRITTEN_BY_TYPESCRIPT.test(source);
