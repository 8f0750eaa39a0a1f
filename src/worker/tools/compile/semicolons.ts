/** Where there are no semicolons, taking out a type can join two statements, or two members of a class. */
import { type Token, tokenTexts } from './tokens.js';

/** What a token starts with if it can carry on the expression before it. */
const CONTINUES = '([`*+-/';
const REMOVED_WORD = /^(?:public|private|protected|readonly|override|abstract|declare)$/;

/** The offsets in `code` that need a semicolon. `starts` has the offset there of each of the source's tokens. */
export function lostBoundaries(
  source: string,
  tokens: Token[],
  code: string,
  starts: (number | undefined)[],
): number[] {
  const textAt = tokenTexts(source, tokens);
  const isGone = (index: number): boolean => !code.startsWith(textAt(index), starts[index]);
  const isErased = (index: number): boolean =>
    tokens[index]?.isType === true || (REMOVED_WORD.test(textAt(index)) && isGone(index));

  function followsBoundary(index: number, character: string): boolean {
    let first = index;
    while (isErased(first - 1)) first--;
    if (first === index || textAt(first - 1) === '(' || textAt(first - 1) === 'static') return false;
    if (textAt(index - 1) === ';') return true;
    if (textAt(first) !== 'as' && textAt(first) !== 'satisfies') return !'<!?:'.includes(textAt(first).charAt(0));
    return '([`'.includes(character) && /[\n\r]/.test(source.slice(tokens[index - 1]?.end, tokens[index]?.start));
  }

  const offsets: number[] = [];
  tokens.forEach(({ start, end, isType }, index) => {
    if (isType || start === end) return;
    const character = source.charAt(start);
    const isLost = CONTINUES.includes(character)
      ? followsBoundary(index, character)
      : end - start === 'import'.length && textAt(index) === 'import' && isGone(index);
    if (isLost && starts[index] !== undefined) offsets.push(starts[index]);
  });
  return offsets;
}
