import type { Token } from 'sucrase/dist/esm/parser/index.js';

export type { Token };

/** Gives the text of the token at an index, which is empty if there is none. */
export const tokenTexts =
  (source: string, tokens: Token[]) =>
  (index: number): string =>
    source.slice(tokens[index]?.start ?? 0, tokens[index]?.end ?? 0);
