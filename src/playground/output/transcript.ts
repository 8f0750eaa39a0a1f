/**
 * What a run has written, as a terminal would show it. A page slows down long before a run reaches its output limit,
 * so of a flood only the start and the end are kept. Each stream keeps its own end: a traceback must not be pushed out
 * by the standard output that was still buffered when it was written.
 */
import { counted, element } from '../dom.js';
import { CONTROL, PLAIN, restyled, type Style, UNFINISHED } from './ansi.js';

/** Room is counted in characters. A line and a change of style count as several, since they cost the page more. */
const HEAD_ROOM = 60_000;
const TAIL_ROOM = 30_000;
const SPAN_COST = 10;
/** A longer line is kept in pieces, so that its middle can be left out too. */
const LINE_ROOM = 5000;

interface Span {
  text: string;
  style: Style;
}

interface Line {
  kind: string;
  /** Its place among the lines of all streams. */
  order: number;
  spans: Span[];
  cost: number;
  /** A line end, or nothing for a piece of a long line. */
  end: string;
}

interface Stream {
  style: Style;
  /** The start of an escape sequence that the next text will finish. */
  held: string;
  /** After `\r` the next text replaces the line. After another stream has ended its line, its `\n` is not needed. */
  cursor: 'writing' | 'returned' | 'interrupted';
  tail: Line[];
  tailCost: number;
}

function draw(kind: string, { text, style }: Span): HTMLElement {
  const flags = (['bold', 'dim', 'italic', 'underline'] as const).filter((flag) => style[flag]);
  const span = element('span', { className: [kind, ...flags].join(' ') }, text);
  if (style.colour) span.style.color = style.colour;
  return span;
}

/** Neighbours that look alike become one element. */
function drawLines(lines: Line[]): HTMLElement[] {
  const merged: [kind: string, Span][] = [];
  for (const { kind, spans, end } of lines) {
    for (const { text, style } of [...spans, { text: end, style: spans.at(-1)?.style ?? PLAIN }]) {
      const last = merged.at(-1);
      if (last?.[0] === kind && last[1].style === style) last[1].text += text;
      else merged.push([kind, { text, style }]);
    }
  }
  return merged.map(([kind, span]) => draw(kind, span));
}

export class Transcript {
  /** Every text as it came, for a download. */
  readonly whole: string[] = [];
  readonly #streams = new Map<string, Stream>();
  readonly #head: Line[] = [];
  #headCost = 0;
  #open: Line | undefined;
  #lines = 0;
  #left = { lines: 0, characters: 0 };

  get isCut(): boolean {
    return this.#left.lines + this.#left.characters > 0;
  }

  /** `kind` names the stream, and is the CSS class of its text. */
  write(kind: string, text: string): void {
    this.whole.push(text);
    const stream = this.#stream(kind);
    const all = stream.held + text;
    stream.held = UNFINISHED.exec(all)?.[0] ?? '';
    for (const [index, piece] of all
      .slice(0, all.length - stream.held.length)
      .split(CONTROL)
      .entries()) {
      if (index % 2 === 1) this.#control(kind, stream, piece);
      else for (let at = 0; at < piece.length; at += LINE_ROOM) this.#print(kind, piece.slice(at, at + LINE_ROOM));
    }
  }

  draw(): HTMLElement[] {
    const tail = [...this.#streams.values()].flatMap((stream) => stream.tail).sort((a, b) => a.order - b.order);
    if (this.#open) tail.push(this.#open);
    if (!this.isCut) return drawLines([...this.#head, ...tail]);
    const { lines, characters } = this.#left;
    const what = lines > 0 ? counted(lines, 'line') : counted(characters, 'character');
    return [...drawLines(this.#head), element('span', { className: 'gap' }, `${what} left out\n`), ...drawLines(tail)];
  }

  #stream(kind: string): Stream {
    const stream = this.#streams.get(kind) ?? { style: PLAIN, held: '', cursor: 'writing', tail: [], tailCost: 0 };
    this.#streams.set(kind, stream);
    return stream;
  }

  #control(kind: string, stream: Stream, control: string): void {
    const open = this.#open?.kind === kind ? this.#open : undefined;
    const last = open?.spans.at(-1);
    if (control === '\n') {
      if (stream.cursor !== 'interrupted') this.#close(this.#lineOf(kind), '\n');
      stream.cursor = 'writing';
    } else if (control === '\r') {
      if (open) stream.cursor = 'returned';
    } else if (control === '\b') {
      if (last) last.text = last.text.slice(0, -1);
    } else stream.style = restyled(stream.style, control);
  }

  #print(kind: string, text: string): void {
    const stream = this.#stream(kind);
    if (stream.cursor === 'returned') this.#open = undefined;
    else if (this.#open?.kind === kind && this.#open.cost >= LINE_ROOM) this.#close(this.#open, '');
    stream.cursor = 'writing';
    const line = this.#lineOf(kind);
    const last = line.spans.at(-1);
    if (last?.style === stream.style) last.text += text;
    else {
      line.spans.push({ text, style: stream.style });
      line.cost += SPAN_COST;
    }
    line.cost += text.length;
  }

  /** The stream's open line. Two streams never share a line, so another's is ended first. */
  #lineOf(kind: string): Line {
    if (this.#open && this.#open.kind !== kind) {
      this.#stream(this.#open.kind).cursor = 'interrupted';
      this.#close(this.#open, '\n');
    }
    this.#open ??= { kind, order: this.#lines++, spans: [], cost: SPAN_COST, end: '' };
    return this.#open;
  }

  #close(line: Line, end: string): void {
    line.end = end;
    this.#open = undefined;
    if (this.#headCost < HEAD_ROOM) {
      this.#head.push(line);
      this.#headCost += line.cost;
      return;
    }
    const stream = this.#stream(line.kind);
    stream.tail.push(line);
    stream.tailCost += line.cost;
    while (stream.tailCost > TAIL_ROOM) {
      const dropped = stream.tail.shift() as Line;
      stream.tailCost -= dropped.cost;
      this.#left.lines += dropped.end.length;
      for (const { text } of dropped.spans) this.#left.characters += text.length;
    }
  }
}

/** For a text that is already whole. */
export function drawText(text: string): HTMLElement[] {
  const transcript = new Transcript();
  transcript.write('stdout', text);
  return transcript.draw();
}
