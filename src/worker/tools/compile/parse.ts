import { getLineInfo, type Options, type Program, parse } from 'acorn';
import type { Fault } from './compiled.js';

export const isFault = (parsed: object): parsed is Fault => 'message' in parsed;

/** Reads a parser's error, and throws any other again. `toColumn` makes the parser's columns count from 1. */
export function faultOf(thrown: unknown, toColumn: number): Fault {
  const { message, loc } = thrown as SyntaxError & { loc?: { line: number; column: number } };
  if (!loc) throw thrown;
  return { message: message.replace(/ \(\d+:\d+\)$/, ''), line: loc.line, column: loc.column + toColumn };
}

export function parseSource(source: string, options: Omit<Options, 'ecmaVersion'>): Program | Fault {
  try {
    return parse(source, { ecmaVersion: 'latest', ...options });
  } catch (thrown) {
    return faultOf(thrown, 1);
  }
}

export function faultAt(source: string, offset: number, message: string): Fault {
  const { line, column } = getLineInfo(source, offset);
  return { message, line, column: column + 1 };
}
