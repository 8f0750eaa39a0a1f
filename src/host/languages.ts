import { extname } from 'node:path';
import { languageOfFile as programLanguageOfFile } from '../jail/languages.js';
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
