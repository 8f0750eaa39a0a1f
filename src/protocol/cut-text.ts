/**
 * Keeps at most so many characters of each end of a text, around a line that counts the rest. A surrogate pair at a cut
 * is left out whole. `fullLength` is for a text whose middle has been cut out already.
 */
export function cutText(text: string, startChars: number, endChars: number, fullLength = text.length): string {
  if (fullLength <= startChars + endChars) return text;
  const start = text.slice(0, startChars).replace(/[\ud800-\udbff]$/, '');
  const end = text.slice(text.length - endChars).replace(/^[\udc00-\udfff]/, '');
  const gap = `[${fullLength - start.length - end.length} characters left out]`;
  return [start, gap, end].filter(Boolean).join('\n');
}
