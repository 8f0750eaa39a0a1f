/** The names of languages: by a file's extension, and by the other names that people use. */
import { extname } from 'node:path';
import { isBuiltIn, languageOfFile as programLanguageOfFile } from '../jail/languages.js';
import type { SandboxOptions, SnippetLanguage } from '../protocol/types.js';

export const SNIPPET_LANGUAGES: [name: SnippetLanguage, extensions: string[]][] = [
  ['javascript', ['.js', '.mjs', '.cjs']],
  ['typescript', ['.ts', '.mts', '.cts']],
];

/** The `lang` for a file, by its extension in any case. `languages` is the sandbox option of that name. */
export function languageOfFile(path: string, languages?: SandboxOptions['languages']): string | undefined {
  const extension = extname(path).toLowerCase();
  const snippet = SNIPPET_LANGUAGES.find(([, extensions]) => extensions.includes(extension));
  return snippet?.[0] ?? programLanguageOfFile(path, languages);
}

const ALIASES = new Map([
  ['js', 'javascript'],
  ['ts', 'typescript'],
  ['python', 'python3'],
  ['py', 'python3'],
  ['c++', 'cpp'],
  // Scripts called "shell" commonly use bash's syntax, and bash runs the others too.
  ['shell', 'bash'],
  ['golang', 'go'],
]);

/**
 * The language that `name` stands for. Built-in names and their aliases match in any letter case. A row of `languages`,
 * the sandbox option, keeps its own name even where that is an alias. An unknown name comes back unchanged.
 */
export function languageNamed(name: string, languages?: SandboxOptions['languages']): string {
  if (languages && Object.hasOwn(languages, name)) return name;
  const lower = name.toLowerCase();
  if (languages && Object.hasOwn(languages, lower)) return lower;
  const isKnown = isBuiltIn(lower) || SNIPPET_LANGUAGES.some(([snippet]) => snippet === lower);
  return isKnown ? lower : (ALIASES.get(lower) ?? name);
}

/** The aliases that stand for a language, less those that a row of `languages` has taken as its name. */
export const aliasesOf = (name: string, languages?: SandboxOptions['languages']): string[] =>
  [...ALIASES.keys()].filter((alias) => alias !== name && languageNamed(alias, languages) === name);
