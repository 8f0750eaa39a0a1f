/** Of each part of an answer's text. A model's context is far smaller than a run's output limit. */
export const MAX_PART_CHARS = 20_000;

/** Cuts long text in the middle, since a program's last words often matter most. */
export function clip(text: string, maxChars: number = MAX_PART_CHARS): string {
  if (text.length <= maxChars) return text.toWellFormed();
  const half = Math.ceil(maxChars / 2);
  const leftOut = text.length - 2 * half;
  return `${text.slice(0, half)}\n[${leftOut} characters left out]\n${text.slice(-half)}`.toWellFormed();
}
