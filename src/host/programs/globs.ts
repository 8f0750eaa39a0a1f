/** The globs of `collect`. A jail matches `*`, `?`, `[a-z]` and `**`; braces are spelled out here. */
import { invalidOption, tooLarge } from '../../protocol/errors.js';

const MAX_ALTERNATIVES = 256;

/** Syntax of other glob dialects. Taken as plain characters, it would match nothing, and say nothing. */
const NOT_UNDERSTOOD: Array<[syntax: RegExp, what: string]> = [
  [/^!/, 'a leading "!"'],
  [/[+@!]\(.*\)|[?*]\(.*\|.*\)/, 'a group in parentheses'],
  [/\\/, 'a backslash; put a special character in brackets, as in "[*]"'],
  [/\[:\w+:\]/, 'a named class of characters'],
];

/** A class of characters, in which a first `]` is a member; or any one character. */
const TOKENS = /\[[!^]?\]?[^\]/]*\]|./gsu;

function spellOut(tokens: string[], field: string): string[] {
  const close = tokens.indexOf('}');
  const open = close < 0 ? tokens.indexOf('{') : tokens.lastIndexOf('{', close);
  if (open < 0 && close < 0) return [tokens.join('')];
  const inside = tokens.slice(open + 1, close);
  if (open < 0 || close < 0 || !inside.includes(',')) {
    throw invalidOption(field, 'has braces that are not a list such as "{png,csv}"');
  }
  const choices: string[][] = [[]];
  for (const token of inside) token === ',' ? choices.push([]) : choices.at(-1)?.push(token);
  const all: string[] = [];
  for (const choice of choices) {
    all.push(...spellOut(tokens.toSpliced(open, close - open + 1, ...choice), field));
    if (all.length > MAX_ALTERNATIVES) throw tooLarge(field, `${MAX_ALTERNATIVES} alternatives`);
  }
  return all;
}

/** The globs with no braces that one glob stands for. Throws if it has syntax that is not understood. */
export function plainGlobs(glob: string, field = 'collect'): string[] {
  const foreign = NOT_UNDERSTOOD.find(([syntax]) => syntax.test(glob));
  if (foreign) throw invalidOption(field, `cannot have ${foreign[1]}`);
  const tokens = (glob.match(TOKENS) ?? []).map((token) => token.replace(/^\[\^/, '[!'));
  if (tokens.some((token) => ['[', '[]', '[!]'].includes(token))) throw invalidOption(field, 'has a "[" with no "]"');
  return [...new Set(spellOut(tokens, field))].map((each) => each.replace(/^(\.\/)+/, ''));
}
