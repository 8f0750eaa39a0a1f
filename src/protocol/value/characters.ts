import { apply, fromCharCode } from '../primordials.js';

const PER_CALL = 8192;

/** The text whose code units are `codeAt(0)` to `codeAt(length - 1)`. */
export function characters(length: number, codeAt: (index: number) => number): string {
  // A plain array: the engine spreads one into arguments several times faster than it does a typed array.
  const codes: number[] = [];
  let text = '';
  for (let start = 0; start < length; start += PER_CALL) {
    const count = length - start < PER_CALL ? length - start : PER_CALL;
    for (let i = 0; i < count; i++) codes[i] = codeAt(start + i);
    codes.length = count;
    text += apply(fromCharCode, undefined, codes);
  }
  return text;
}
