/** Decides the language of a call. */
import type { Language } from '../policy.js';
import { Refusal } from '../refusal.js';

export const named = (name: string, languages: Language[]): Language | undefined =>
  languages.find((each) => each.name === name) ??
  languages.find((each) => [each.name, ...(each.aliases ?? [])].includes(name.toLowerCase()));

/** A Markdown fence may also name a language by its file extension. */
export const tagged = (tag: string, languages: Language[]): Language | undefined =>
  named(tag, languages) ?? languages.find(({ extensions }) => extensions.includes(`.${tag}`));

/** Only a Python is probed for its packages. */
export const isPython = (language: Language): boolean => language.packages !== undefined;

/** The start of the code shows its language, and a bound keeps the patterns cheap. */
const EXAMINED_CHARS = 4000;
const STRINGS_AND_HASH_COMMENTS = /"""[\s\S]*?"""|'''[\s\S]*?'''|"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'|#.*/g;

/** What no Python has. */
const JAVASCRIPT_SIGNS = [
  /\b(const|let|var) +[\w$[{]|\b(new|typeof) +(?!in\b|is\b|if\b|for\b|and\b|or\b)\w|\bfunction\b[ *\w]*\(.*\) *\{/,
  /=>|[=!]==|&&|\|\||`|\/\*|\b(console|JSON|Math|Object|Promise)\.|\brequire\(/,
  /^[ \t]*(\/\/|export |import .*\bfrom +"")|; *\/\//m,
];

const PYTHON_SIGNS = [
  // These two are valid JavaScript as well: `print` logs, and `//` starts a comment.
  /\bprint\(|[\w)\]] *\/\/=? *[\w(-]/,
  /^[ \t]*(import \w|from [\w.]+ import |(async )?def |[%!]\w)|^[ \t]*(if|for|while|with|class|try)\b.*: *$/m,
  /\b(True|False|None)\b|\bf""|(?<![.\w])(len|range|sum|sorted|open)\(/,
];

/** A guess, which never picks a language by itself: it only stops a default that is likely to be wrong. */
export function looksLike(code: string): 'javascript' | 'python' | undefined {
  const bare = code
    .slice(0, EXAMINED_CHARS)
    .replace(STRINGS_AND_HASH_COMMENTS, (text) => (text[0] === '#' ? '' : '""'));
  if (JAVASCRIPT_SIGNS.some((sign) => sign.test(bare))) return 'javascript';
  return PYTHON_SIGNS.some((sign) => sign.test(bare)) ? 'python' : undefined;
}

/**
 * For code that names no language. `x = 7 // 2` is valid in both Python and JavaScript, with different results, so code
 * that looks like Python is refused rather than run as JavaScript. No guess can tell `-7 % 3`, so the caller must also
 * say in its answer which language ran. `last` is the one in which the call's session last kept variables.
 */
export function defaultLanguage(code: string, languages: Language[], last: Language | undefined): Language {
  const look = looksLike(code);
  const usual = languages[0] as Language;
  const language = last && !(isPython(last) && look === 'javascript') ? last : usual;
  if (language.kind !== 'snippet' || look !== 'python') return language;
  const python = languages.find(isPython);
  const advice = python ? `Send it again with lang "${python.name}".` : 'There is no Python here.';
  throw new Refusal(
    'GLOVEBOX_NO_LANGUAGE',
    `Nothing ran: the code looks like Python, and has no lang. ${advice} To run it as ${language.name}, give that as lang.`,
  );
}
