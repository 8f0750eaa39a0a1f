import { cutText } from '../../protocol/cut-text.js';
import type { LogLine } from '../../protocol/types.js';

/** What a line counts for beside its text, so that a flood of empty ones is cut too. */
const LINE_CHARS = 8;
/** A smaller part of a line would say less than the remark that it was cut. */
const MIN_PART_CHARS = 32;

const charsOf = ({ text }: LogLine): number => text.length + LINE_CHARS;

/**
 * The option `cutOutput`: keeps the two ends of any number of lines, in bounded memory. A line that reaches from one of
 * those ends into the middle keeps the part of it that lies in that end.
 */
export class CutLogs {
  readonly #keptChars: number;
  readonly #half: number;
  /** The lines that start in the first `half` characters. */
  readonly #head: LogLine[] = [];
  #headChars = 0;
  /** The later lines that end in the last `half` characters. */
  #tail: LogLine[] = [];
  /** The lines of the tail before this index have been left out. They are removed many at a time. */
  #tailStart = 0;
  #tailChars = 0;
  #leftOut = 0;
  #leftOutChars = 0;

  constructor(keptChars: number) {
    this.#keptChars = keptChars;
    this.#half = keptChars >> 1;
  }

  push(line: LogLine): void {
    if (this.#headChars < this.#half) {
      this.#head.push(line);
      this.#headChars += charsOf(line);
      return;
    }
    this.#tail.push(line);
    this.#tailChars += charsOf(line);
    for (;;) {
      const oldestChars = charsOf(this.#tail[this.#tailStart] as LogLine);
      if (this.#tailChars - oldestChars < this.#half) break;
      this.#tailChars -= oldestChars;
      this.#leftOutChars += oldestChars;
      this.#tailStart++;
      this.#leftOut++;
    }
    if (2 * this.#tailStart > this.#tail.length) [this.#tail, this.#tailStart] = [this.#tail.slice(this.#tailStart), 0];
  }

  /** A line as `onLog` gets it. The guest runtime's own cut may have split a character. */
  alone(line: LogLine): LogLine {
    return line.text.length > this.#keptChars ? (this.#fit(line, this.#half, this.#half) ?? line) : line;
  }

  get lines(): LogLine[] {
    const allChars = this.#headChars + this.#leftOutChars + this.#tailChars;
    let before = 0;
    const fit = (line: LogLine): LogLine | undefined => {
      const startRoom = this.#half - before;
      before += charsOf(line);
      return this.#fit(line, Math.max(startRoom, 0), Math.max(this.#half - (allChars - before), 0));
    };
    const head = this.#head.map(fit);
    before += this.#leftOutChars;
    const fitted = [...head, ...this.#tail.slice(this.#tailStart).map(fit)];
    const kept = fitted.filter((line) => line !== undefined);
    const leftOut = this.#leftOut + fitted.length - kept.length;
    // Only the lines on either side of the middle can have been left out just now.
    if (leftOut) kept.splice(head.filter(Boolean).length, 0, { level: 'log', text: `[${leftOut} lines left out]` });
    return kept;
  }

  #fit(line: LogLine, startRoom: number, endRoom: number): LogLine | undefined {
    if (startRoom + endRoom < MIN_PART_CHARS) return charsOf(line) <= startRoom + endRoom ? line : undefined;
    return { level: line.level, text: cutText(line.text, startRoom, endRoom, this.#fullLength(line.text)) };
  }

  /** The guest runtime sends only `half` characters of each end of a long line, and says between them what it left out. */
  #fullLength(text: string): number {
    const gap = /^\n\[(\d+) characters left out\]\n$/.exec(text.slice(this.#half, -this.#half));
    return gap ? 2 * this.#half + Number(gap[1]) : text.length;
  }
}
