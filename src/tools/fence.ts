/** Models often wrap code in a Markdown fence. Only one that encloses the whole text is taken off. */
export function unfence(text: string): { code: string; tag: string | undefined } {
  const trimmed = text.trim();
  const opening = /^(`{3,}|~{3,})(?![`~])([^\n]*)\n/.exec(trimmed);
  if (!opening?.[1] || !trimmed.endsWith(opening[1])) return { code: text, tag: undefined };
  const code = trimmed.slice(opening[0].length, -opening[1].length);
  return { code, tag: opening[2]?.trim().split(/\s/, 1)[0]?.toLowerCase() || undefined };
}
