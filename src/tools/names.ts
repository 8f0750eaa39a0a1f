/** The names under which guests find tools. Each is an identifier in both JavaScript and Python. */

/** Python cannot write these after a dot. JavaScript can write any word there. */
export const PYTHON_KEYWORDS = new Set(
  (
    'False None True and as assert async await break class continue def del elif else except finally for from global ' +
    'if import in is lambda nonlocal not or pass raise return try while with yield'
  ).split(' '),
);

/** In NFKC form, because Python turns the identifiers in its source into that. */
function identifier(name: string): string {
  const word = name.normalize('NFKC').replace(/[^\p{XID_Continue}]/gu, '_');
  return /^[\p{XID_Start}_]/u.test(word) ? word : `_${word}`;
}

/**
 * Identifier → item, in the order given. Where two names would give one identifier, the name that needs no change keeps
 * it, and the others get `_2`, `_3` and so on in alphabetical order. So the order of a server's list decides nothing.
 */
export function byIdentifier<Item extends { name: string }>(items: Item[]): Map<string, Item> {
  const isChanged = ({ name }: Item): number => Number(identifier(name) !== name);
  const taken = new Set<string>();
  const chosen = new Map<Item, string>();
  for (const item of items.toSorted((a, b) => isChanged(a) - isChanged(b) || (a.name < b.name ? -1 : 1))) {
    const word = freeName(identifier(item.name), taken);
    taken.add(word);
    chosen.set(item, word);
  }
  return new Map(items.map((item) => [chosen.get(item) as string, item]));
}

export function freeName(wanted: string, taken: { has(name: string): boolean }): string {
  let name = wanted;
  for (let number = 2; taken.has(name); number++) name = `${wanted}_${number}`;
  return name;
}
