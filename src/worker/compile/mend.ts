/** Mends what sucrase leaves with another meaning than TypeScript gives it. */
import type { File } from 'sucrase/dist/esm/parser/index.js';
import { TokenType } from 'sucrase/dist/esm/parser/tokenizer/types.js';
import { type Edited, Edits } from './edits.js';
import { tokenTexts } from './tokens.js';

/** What a token starts with if it can carry on the expression before it. */
const CONTINUES = '([`*+-/';
const REMOVED_WORD = /^(?:public|private|protected|readonly|override|abstract|declare)$/;

/** `starts` has the offset in `code` of each of the source's tokens. */
export function mend(source: string, { tokens, scopes }: File, code: string, starts: (number | undefined)[]): Edited {
  const edits = new Edits(code);
  const textAt = tokenTexts(source, tokens);
  const isGone = (index: number): boolean => !code.startsWith(textAt(index), starts[index]);
  const isErased = (index: number): boolean =>
    tokens[index]?.isType === true || (REMOVED_WORD.test(textAt(index)) && isGone(index));

  const hasLineEnd = (from: number, to: number): boolean =>
    /[\n\r]/.test(source.slice(tokens[from]?.end, tokens[to]?.start));

  /** Where there are no semicolons, taking out a type can join two statements, or two members of a class. */
  function followsBoundary(index: number, character: string): boolean {
    let first = index;
    while (isErased(first - 1)) first--;
    if (first === index || textAt(first - 1) === '(' || textAt(first - 1) === 'static') return false;
    if (textAt(index - 1) === ';') return true;
    if (textAt(first) !== 'as' && textAt(first) !== 'satisfies') return !'<!?:'.includes(textAt(first).charAt(0));
    return '([`'.includes(character) && hasLineEnd(index - 1, index);
  }

  /** As the name of a method, the word is followed by type parameters, and sucrase has made it a plain name. */
  const isCastNext = (index: number): boolean =>
    tokens[index]?.type !== TokenType.name && isErased(index + 1) && textAt(index + 1) === '<';

  /** A cast of several lines would leave the keyword alone on its own. */
  function keepOperand(keyword: number, at: number): void {
    let operand = keyword + 1;
    while (isErased(operand)) operand++;
    if (hasLineEnd(keyword, operand) && !hasLineEnd(keyword, keyword + 1)) edits.insert(at, ' 0,');
  }

  const enums = new Set<string>();

  /** sucrase declares an enum with `var`, though it belongs to its block. */
  function scopeEnum(index: number): void {
    const declaration = `var ${textAt(index + 1)}`;
    const at = starts[index + 1] ?? 0;
    if (!code.startsWith(`${declaration}; (function`, at)) return;
    // An inner scope comes before those around it, and the last is the program.
    const scope = scopes.findIndex(
      ({ startTokenIndex, endTokenIndex }) => startTokenIndex <= index && index < endTokenIndex,
    );
    if (scope === scopes.length - 1) return;
    const key = `${scope} ${declaration}`;
    if (enums.has(key)) edits.overwrite(at, at + declaration.length);
    else edits.overwrite(at, at + 'var'.length, 'let');
    enums.add(key);
  }

  tokens.forEach(({ start, end, isType }, index) => {
    const at = starts[index];
    if (isType || start === end || at === undefined) return;
    const character = source.charAt(start);
    const word = end - start <= 'return'.length ? textAt(index) : '';
    if (CONTINUES.includes(character) ? followsBoundary(index, character) : word === 'import' && isGone(index))
      edits.insert(at, ';');
    else if (word === 'enum') scopeEnum(index);
    else if ((word === 'return' || word === 'throw') && isCastNext(index)) keepOperand(index, at + word.length);
  });
  return edits.apply();
}
