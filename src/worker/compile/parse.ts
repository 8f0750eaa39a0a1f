import { getLineInfo, type Options, Parser, type Program } from 'acorn';
import type { Fault } from './compiled.js';

/** What acorn has besides its published types. */
interface Scopes {
  scopeStack: Record<'var' | 'lexical' | 'functions', string[]>[];
  declareName(name: string, kind: number, at: number): void;
}

const LONG_LIST = 64;

/** acorn only asks whether the name is there. */
function searchBySet(names: string[]): void {
  if (names.length !== LONG_LIST || Object.hasOwn(names, 'indexOf')) return;
  const known = new Set<unknown>();
  let count = 0;
  names.indexOf = (name) => {
    while (count < names.length) known.add(names[count++]);
    return known.has(name) ? 0 : -1;
  };
}

/** acorn searches a scope's lists of names at each declaration, which takes seconds if there are 20,000. */
const LinearParser = class extends (Parser as unknown as new () => Scopes) {
  override declareName(name: string, kind: number, at: number): void {
    super.declareName(name, kind, at);
    for (const scope of this.scopeStack) {
      searchBySet(scope.var);
      searchBySet(scope.lexical);
      searchBySet(scope.functions);
    }
  }
} as unknown as typeof Parser;

export const isFault = (parsed: object): parsed is Fault => 'message' in parsed;

/** Reads a parser's error, and throws any other again. `toColumn` makes the parser's columns count from 1. */
export function faultOf(thrown: unknown, toColumn: number): Fault {
  const { message, loc } = thrown as SyntaxError & { loc?: { line: number; column: number } };
  if (!loc) throw thrown;
  return { message: message.replace(/ \(\d+:\d+\)$/, ''), line: loc.line, column: loc.column + toColumn };
}

export function parseSource(source: string, options: Omit<Options, 'ecmaVersion'>): Program | Fault {
  try {
    return LinearParser.parse(source, { ecmaVersion: 'latest', ...options });
  } catch (thrown) {
    return faultOf(thrown, 1);
  }
}

export const parseSnippet = (source: string): Program | Fault =>
  parseSource(source, {
    sourceType: 'script',
    allowReturnOutsideFunction: true,
    allowAwaitOutsideFunction: true,
    allowImportExportEverywhere: true,
  });

export function faultAt(source: string, offset: number, message: string): Fault {
  const { line, column } = getLineInfo(source, offset);
  return { message, line, column: column + 1 };
}
