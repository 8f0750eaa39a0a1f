/** Syntax errors, with their position and the token at fault. */
import { getLineInfo, tokenizer, tokTypes } from 'acorn';
import type { Fault } from '../protocol/compiled-code.js';

const MAX_TOKEN_LENGTH = 60;

export const isFault = (parsed: object): parsed is Fault => 'message' in parsed;

export function faultAt(source: string, offset: number, message: string): Fault {
  const { line, column } = getLineInfo(source, offset);
  return { message, line, column: column + 1 };
}

/** Names the token at `offset`, in V8's words. */
export function unexpectedToken(source: string, offset: number): string {
  const rest = source.slice(offset);
  try {
    const { type, start, end } = tokenizer(rest, { ecmaVersion: 'latest' }).getToken();
    const text = rest.slice(start, Math.min(end, start + MAX_TOKEN_LENGTH));
    if (type === tokTypes.eof) return 'Unexpected end of input';
    if (type === tokTypes.name || type === tokTypes.privateId) return `Unexpected identifier '${text}'`;
    if (type === tokTypes.string) return `Unexpected string ${text}`;
    if (type === tokTypes.num) return `Unexpected number ${text}`;
    if (type === tokTypes.backQuote) return 'Unexpected template string';
    if (type !== tokTypes.regexp) return `Unexpected token '${text}'`;
  } catch {
    // No token starts here, or a lone `/` was read as a regular expression.
  }
  return `Unexpected token '${String.fromCodePoint(rest.codePointAt(0) ?? 0x20)}'`;
}
