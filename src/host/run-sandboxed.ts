import { invalidOption } from '../protocol/errors.js';
import type { SnippetResult, SnippetRun } from '../protocol/types.js';
import { checkNoCode } from './options.js';
import { Sandbox } from './sandbox.js';

let shared: Sandbox | undefined;

/** What a function's text starts with, unless it is a method. */
const EXPRESSION = /^(?:async\s*)?(?:function\b|\(|[^\s(]+\s*=>)/;

/**
 * Runs source text, or a function, on a sandbox that all callers share. A function crosses as its text: it is called
 * with `params`, and sees none of the variables around it.
 */
export async function runSandboxed<Value = unknown>(
  code: string | ((params: never) => Value | PromiseLike<Value>),
  options: Omit<SnippetRun, 'code'> = {},
): Promise<SnippetResult<Value>> {
  checkNoCode(options);
  shared ??= new Sandbox();
  if (typeof code !== 'function') return shared.run({ ...options, code });

  const text = Function.prototype.toString.call(code);
  if (/\{\s*\[native code\]\s*\}$/.test(text))
    throw invalidOption('code', 'is a native or bound function, which has no source text');
  const main = EXPRESSION.test(text) ? `(\n${text})` : `Object.values({\n${text}})[0]`;
  const { lineOffset = 0 } = options;
  return shared.run({
    ...options,
    code: `export default ${main}`,
    lineOffset: typeof lineOffset === 'number' ? lineOffset - 1 : lineOffset,
  });
}
