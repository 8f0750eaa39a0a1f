/** `tools.search(text)`: finds tools by the words of their names, descriptions and inputs. */
import MiniSearch from 'minisearch';
import { countThatFit, declarations, type Entry, pathOf } from './declarations.js';

/** The search runs on the host's thread, and its cost grows with each word. */
const MAX_QUERY_CHARS = 300;
const MAX_DECLARED = 8;
const MAX_DECLARED_CHARS = 12_000;
const MAX_NAMED = 30;

/** `readFile`, `read_file` and `read-file` are the same two words. */
const words = (text: string): string[] => text.split(/[^\p{L}\p{N}]+|(?<=\p{Ll})(?=\p{Lu})/u).filter(Boolean);

function indexOf(entries: Entry[]): MiniSearch {
  const index = new MiniSearch({
    fields: ['path', 'description', 'inputs'],
    tokenize: words,
    searchOptions: { boost: { path: 3 }, prefix: (word) => word.length > 2, fuzzy: 0.2, maxFuzzy: 2 },
  });
  for (const [id, entry] of entries.entries()) {
    const { description, inputSchema } = entry.tool;
    index.add({ id, path: pathOf(entry), description, inputs: Object.keys(inputSchema.properties ?? {}).join(' ') });
  }
  return index;
}

/** Models also write `search({ query })` and, in Python, `search(text=...)`. */
function queryOf(untrusted: unknown): string {
  const query = typeof untrusted === 'object' ? Object.values(untrusted ?? {})[0] : untrusted;
  if (typeof query === 'string' && query.length <= MAX_QUERY_CHARS) return query.trim();
  throw new TypeError(`The search takes a text of up to ${MAX_QUERY_CHARS} characters, such as "read file"`);
}

/** Gives the host function. It answers with the declarations of the best matches, and the names of the next best. */
export function searchAmong(entries: Entry[]): (untrustedQuery: unknown) => string {
  let index: MiniSearch | undefined;
  return (untrustedQuery) => {
    const query = queryOf(untrustedQuery);
    const named = entries.filter((entry) => [entry.name, pathOf(entry)].includes(query.replace(/^tools\./, '')));
    index ??= indexOf(entries);
    const found = [...new Set([...named, ...index.search(query).map(({ id }) => entries[id] as Entry)])];
    if (found.length === 0) return 'No tool matches. Try other words.';
    const count = Math.max(1, countThatFit(found.slice(0, MAX_DECLARED), MAX_DECLARED_CHARS));
    const others = found.slice(count, count + MAX_NAMED).map(pathOf);
    return declarations(found.slice(0, count)) + (others.length > 0 ? `\n// Also matching: ${others.join(', ')}` : '');
  };
}
