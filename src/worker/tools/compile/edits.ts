/** Changes to a source that keep every line where it is, and record how columns move. */
import type { Shift } from '../../../protocol/turns.js';

interface Edit {
  start: number;
  end: number;
  text: string;
}

const LINE_END = /\r\n|[\n\r\u2028\u2029]/g;

export class Edits {
  readonly #source: string;
  readonly #edits: Edit[] = [];

  constructor(source: string) {
    this.#source = source;
  }

  /** At one place, insertions come in the order in which they were made. */
  insert(at: number, text: string): void {
    this.#edits.push({ start: at, end: at, text });
  }

  /** Writes `text` over the start of the range, which must have room on its first line, and blanks the rest. */
  overwrite(start: number, end: number, text = ''): void {
    const blank = this.#source.slice(start, end).replace(/[^\n\r\u2028\u2029]/g, ' ');
    this.#edits.push({ start, end, text: text + blank.slice(text.length) });
  }

  apply(): { text: string; shifts: Shift[] } {
    const source = this.#source;
    const lineEnds = source.matchAll(LINE_END);
    let lineEnd = lineEnds.next().value;
    let line = 1;
    let lineStart = 0;
    let text = '';
    let at = 0;
    const shifts: Shift[] = [];
    for (const edit of this.#edits.sort((a, b) => a.start - b.start || a.end - b.end)) {
      text += source.slice(at, edit.start) + edit.text;
      at = edit.end;
      if (edit.start !== edit.end) continue;
      for (; lineEnd && lineEnd.index < edit.start; lineEnd = lineEnds.next().value) {
        line++;
        lineStart = lineEnd.index + lineEnd[0].length;
      }
      shifts.push([line, edit.start - lineStart + 1, edit.text.length]);
    }
    return { text: text + source.slice(at), shifts };
  }
}
