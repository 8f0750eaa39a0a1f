/** Tells a model which tools its code can call, and how. */
import { byGroup, countThatFit, declarations, type Entry, pathOf } from './declarations.js';
import { PYTHON_KEYWORDS } from './names.js';

export type GuestLanguage = 'javascript' | 'python';

export interface Listing {
  entries: Entry[];
  /** The groups whose tools are not known. */
  unavailable: string[];
  /** `search`, unless a tool or a group has that name. */
  searchName: string;
}

function howToCall({ entries }: Listing, languages: GuestLanguage[]): string[] {
  const callee = entries.some(({ group }) => group !== undefined) ? 'tools.SERVER.TOOL' : 'tools.TOOL';
  const keyword = entries.flatMap(({ group = '', name }) => [group, name]).find((word) => PYTHON_KEYWORDS.has(word));
  const how = {
    javascript: `In JavaScript: \`await ${callee}({ name: value })\`; Promise.all makes calls in parallel.`,
    python:
      `In Python: \`${callee}(name=value)\`, with no await; objects come back as dicts.` +
      (keyword ? ` Write a name that is a keyword as \`["${keyword}"]\`.` : ''),
  };
  return languages.map((language) => how[language]);
}

/** The most that fits in `limit` characters: every declaration, or else every name, or else how many there are. */
function list({ entries, searchName }: Listing, limit: number): string {
  if (countThatFit(entries, limit) === entries.length) return `\`\`\`ts\n${declarations(entries)}\n\`\`\``;
  const lines = (say: (inGroup: Entry[]) => string): string =>
    [...byGroup(entries)].map(([group, inGroup]) => `tools${group ? `.${group}` : ''}: ${say(inGroup)}`).join('\n');
  const names = lines((inGroup) => inGroup.map(({ name }) => name).join(', '));
  return (
    `Before you call a tool, read its TypeScript declaration: \`tools.${searchName}(text)\` gives those that match ` +
    `some words, or a name such as "${pathOf(entries[0] as Entry)}".\n` +
    (names.length <= limit ? names : lines(({ length }) => `${length} tools`))
  );
}

export function describeTools(listing: Listing, languages: GuestLanguage[], limit: number): string {
  const missing = listing.unavailable.map((group) => `tools.${group}`).join(', ');
  const notice = missing ? [`Not available at present: ${missing}.`] : [];
  if (listing.entries.length === 0) return notice.join('');
  const introduction = [
    'The code can call the tools below. Chain and filter calls in one run, and output only what you need.',
    ...howToCall(listing, languages),
    'A tool that fails throws an error.',
  ];
  return [introduction.join(' '), list(listing, limit), ...notice].join('\n');
}
