/** The one place where text becomes code. The snippet's own ways to do that are closed unless it may use them. */
import { defineProperty, getPrototypeOf, setOwn } from '../protocol/primordials.js';
import { makeError } from '../protocol/value/build.js';

// biome-ignore lint/security/noGlobalEval: the runtime's private, indirect eval
const FERAL_EVAL = eval;

/** `url` is what stack frames call the code. */
export const named = (code: string, url: string): string => `${code}\n//# sourceURL=${url}`;

/** Evaluates named code in the global scope. */
export const evaluate = (code: string): unknown => FERAL_EVAL(code);

function refuse(): never {
  throw makeError('EvalError', 'Code generation from strings is not allowed. Set allowEval to allow it.');
}

export function forbidCodeGeneration(): void {
  const samples = [() => {}, async () => {}, function* () {}, async function* () {}];
  for (const sample of samples) {
    const prototype = getPrototypeOf(sample) as { constructor: { name: string } };
    const { name } = prototype.constructor;
    // The prototype stays, so that `instanceof Function` still works.
    // biome-ignore lint/complexity/useArrowFunction: `new Function()` must reach the refusal
    const standIn = function (): never {
      refuse();
    };
    defineProperty(standIn, 'name', { value: name });
    defineProperty(standIn, 'length', { value: 1 });
    defineProperty(standIn, 'prototype', { value: prototype, writable: false });
    defineProperty(prototype, 'constructor', { value: standIn });
    if (name === 'Function') setOwn(globalThis, 'Function', standIn, false);
  }
  const standIn = (): never => refuse();
  defineProperty(standIn, 'name', { value: 'eval' });
  setOwn(globalThis, 'eval', standIn, false);
}
