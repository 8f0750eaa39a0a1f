import type { LogLine } from '../../protocol/types.js';

/** What a line counts for beside its text, so that a flood of empty ones is cut too. */
const LINE_CHARS = 8;

const charsOf = ({ text }: LogLine): number => text.length + LINE_CHARS;

/**
 * The option `cutOutput`: keeps the first and the last lines of any number, in bounded memory. The very first and the
 * very last are kept whatever their length, which the guest runtime has cut already.
 */
export class CutLogs {
  readonly #half: number;
  readonly #head: LogLine[] = [];
  #headChars = 0;
  #tail: LogLine[] = [];
  /** The lines of the tail before this index have been left out. They are removed many at a time. */
  #tailStart = 0;
  #tailChars = 0;
  #leftOut = 0;

  constructor(keptChars: number) {
    this.#half = keptChars / 2;
  }

  push(line: LogLine): void {
    const fitsInHead = this.#tail.length === 0 && this.#headChars + charsOf(line) <= this.#half;
    if (fitsInHead || this.#head.length === 0) {
      this.#head.push(line);
      this.#headChars += charsOf(line);
      return;
    }
    this.#tail.push(line);
    this.#tailChars += charsOf(line);
    while (this.#tailChars > this.#half && this.#tailStart < this.#tail.length - 1) {
      this.#tailChars -= charsOf(this.#tail[this.#tailStart++] as LogLine);
      this.#leftOut++;
    }
    if (2 * this.#tailStart > this.#tail.length) [this.#tail, this.#tailStart] = [this.#tail.slice(this.#tailStart), 0];
  }

  get lines(): LogLine[] {
    const gap: LogLine[] = this.#leftOut ? [{ level: 'log', text: `[${this.#leftOut} lines left out]` }] : [];
    return [...this.#head, ...gap, ...this.#tail.slice(this.#tailStart)];
  }
}
