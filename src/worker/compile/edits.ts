/** Changes to a source that keep every line where it is, and record how columns move. */
import type { Shift } from '../../protocol/place.js';

interface Edit {
  start: number;
  end: number;
  text: string;
}

interface Edited {
  text: string;
  shifts: Shift[];
}

const LINE_END = /\r\n|[\n\r\u2028\u2029]/g;

/** The offset of each line. */
function lineStarts(text: string): number[] {
  const starts = [0];
  for (LINE_END.lastIndex = 0; LINE_END.test(text); ) starts.push(LINE_END.lastIndex);
  return starts;
}

export class Edits {
  readonly #source: string;
  readonly #appended: Edit[] = [];
  readonly #edits: Edit[] = [];

  constructor(source: string) {
    this.#source = source;
  }

  /** At one place, insertions come in the order in which they were made. */
  insert(at: number, text: string): void {
    this.#edits.push({ start: at, end: at, text });
  }

  /** Extends what ends here, so it comes before any insertion. */
  append(at: number, text: string): void {
    this.#appended.push({ start: at, end: at, text });
  }

  /** Writes `text` over the start of the range, which must have room on its first line, and blanks the rest. */
  overwrite(start: number, end: number, text = ''): void {
    const blank = this.#source.slice(start, end).replace(/[^\n\r\u2028\u2029]/g, ' ');
    this.#edits.push({ start, end, text: text + blank.slice(text.length) });
  }

  apply(): Edited {
    const source = this.#source;
    const starts = lineStarts(source);
    let line = 1;
    let text = '';
    let at = 0;
    const shifts: Shift[] = [];
    for (const edit of this.#appended.concat(this.#edits).sort((a, b) => a.start - b.start || a.end - b.end)) {
      text += source.slice(at, edit.start) + edit.text;
      at = edit.end;
      if (edit.start !== edit.end) continue;
      while ((starts[line] ?? Infinity) <= edit.start) line++;
      shifts.push([line, edit.start - (starts[line - 1] ?? 0) + 1, edit.text.length]);
    }
    return { text: text + source.slice(at), shifts };
  }
}
