import { type Options, Parser, type Program } from 'acorn';
import type { Fault } from '../protocol/compiled-code.js';
import { faultAt, unexpectedToken } from './syntax-errors.js';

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

export function parseSource(source: string, options: Omit<Options, 'ecmaVersion'>): Program | Fault {
  try {
    return LinearParser.parse(source, { ecmaVersion: 'latest', ...options });
  } catch (thrown) {
    const { message, pos } = thrown as SyntaxError & { pos?: number };
    if (pos === undefined) throw thrown;
    const problem = message.replace(/ \(\d+:\d+\)$/, '');
    return faultAt(source, pos, problem === 'Unexpected token' ? unexpectedToken(source, pos) : problem);
  }
}

export const parseSnippet = (source: string, strict = false): Program | Fault =>
  parseSource(source, {
    sourceType: 'script',
    strict,
    allowReturnOutsideFunction: true,
    allowAwaitOutsideFunction: true,
    allowImportExportEverywhere: true,
  });
