/** The language of what `glovebox run` is given. */
import { basename } from 'node:path';
import { languageOfFile } from '../index.js';

export const isSnippet = (lang: string | undefined): boolean => lang === 'javascript' || lang === 'typescript';

/** A script for Node is a snippet, as it is with `.js`. */
const INTERPRETERS: [name: RegExp, lang: string][] = [
  [/^(node|nodejs|glovebox)$/, 'javascript'],
  [/^python[\d.]*$/, 'python3'],
  [/^bash$/, 'bash'],
  [/^(sh|dash)$/, 'sh'],
  [/^ruby[\d.]*$/, 'ruby'],
  [/^php[\d.]*$/, 'php'],
  [/^perl[\d.]*$/, 'perl'],
  [/^lua[\d.]*$/, 'lua'],
];

const SHEBANG = /^#![ \t]*(?:\S*\/env(?:[ \t]+-\S+)*[ \t]+)?(\S+)/;

/** By the extension, or else by the shebang. With neither, it is JavaScript. */
export function languageOf(file: string, code: string): string {
  const interpreter = SHEBANG.exec(code)?.[1];
  const byShebang = interpreter && INTERPRETERS.find(([name]) => name.test(basename(interpreter)))?.[1];
  const lang = languageOfFile(file) ?? byShebang ?? (interpreter || basename(file).includes('.') ? '' : 'javascript');
  if (lang) return lang;
  throw new Error(`Cannot tell the language of ${JSON.stringify(file)} by its extension or shebang. Give --lang.`);
}
