/** Compares an output with its answer, as bytes, and says where they first differ. */
import { isUtf8 } from 'node:buffer';
import type { Comparison } from '../../protocol/judge-types.js';
import { TimeSlicer } from '../time-slicer.js';

/** Bytes that are compared before the host may do something else. Numbers take a millisecond or two for so many. */
const SLICE_BYTES = 64 * 1024;
const NEWLINE = 10;
const BOM = Buffer.from('\ufeff');
/** Bytes shown on each side of a difference. */
const CONTEXT = 40;
/** A longer word is not read as a number. */
const MAX_NUMBER_BYTES = 1000;
const NUMBER = /^[+-]?(\d+(\.\d*)?|\.\d+)(e[+-]?\d+)?$/i;

/** Space, tab, line feed, vertical tab, form feed and carriage return. */
const isSpace = (byte: number): boolean => byte === 32 || (byte >= 9 && byte <= 13);
const isContinuation = (byte = 0): boolean => (byte & 0xc0) === 0x80;

/** Two texts, and how far into each they agree. */
interface Cursor {
  readonly output: Buffer;
  readonly answer: Buffer;
  got: number;
  wanted: number;
}

/** Moves the cursor past one byte or word, or returns false if the texts differ there. Neither text is at its end. */
type Step = (cursor: Cursor) => boolean;

function skipSpace(text: Buffer, from: number, stopAt: number): number {
  let at = from;
  while (at < text.length && isSpace(text[at] as number) && text[at] !== stopAt) at++;
  return at;
}

const startOfWord = (text: Buffer, from: number): number => skipSpace(text, from, -1);

function endOfWord(text: Buffer, from: number): number {
  let at = from;
  while (at < text.length && !isSpace(text[at] as number)) at++;
  return at;
}

function sameByte(cursor: Cursor): boolean {
  if (cursor.output[cursor.got] !== cursor.answer[cursor.wanted]) return false;
  cursor.got++;
  cursor.wanted++;
  return true;
}

function sameByteOrLineEnd(cursor: Cursor): boolean {
  if (sameByte(cursor)) return true;
  const gotEnd = skipSpace(cursor.output, cursor.got, NEWLINE);
  const wantedEnd = skipSpace(cursor.answer, cursor.wanted, NEWLINE);
  if (cursor.output[gotEnd] !== NEWLINE || cursor.answer[wantedEnd] !== NEWLINE) return false;
  cursor.got = gotEnd + 1;
  cursor.wanted = wantedEnd + 1;
  return true;
}

function numberAt(text: Buffer, start: number, end: number): number {
  const word = end - start > MAX_NUMBER_BYTES ? '' : text.toString('latin1', start, end);
  return NUMBER.test(word) ? Number(word) : Number.NaN;
}

function isClose(got: number, wanted: number, tolerance: number): boolean {
  // The last term keeps a difference of exactly the tolerance from failing through rounding.
  const allowed = Math.max(1, Math.abs(wanted)) * (tolerance + (tolerance && 1e-15));
  return Number.isFinite(wanted) && Math.abs(got - wanted) <= allowed;
}

function sameWord(cursor: Cursor, tolerance: number | undefined): boolean {
  const { output, answer, got, wanted } = cursor;
  const gotEnd = endOfWord(output, got);
  const wantedEnd = endOfWord(answer, wanted);
  let isSame = gotEnd - got === wantedEnd - wanted;
  for (let at = 0; isSame && got + at < gotEnd; at++) isSame = output[got + at] === answer[wanted + at];
  if (!isSame && tolerance !== undefined) {
    isSame = isClose(numberAt(output, got, gotEnd), numberAt(answer, wanted, wantedEnd), tolerance);
  }
  if (!isSame) return false;
  cursor.got = startOfWord(output, gotEnd);
  cursor.wanted = startOfWord(answer, wantedEnd);
  return true;
}

/** Returns whether there is more to compare. */
function advance(cursor: Cursor, step: Step): boolean {
  const pauseAt = cursor.got + cursor.wanted + SLICE_BYTES;
  while (cursor.got < cursor.output.length && cursor.wanted < cursor.answer.length && step(cursor)) {
    if (cursor.got + cursor.wanted >= pauseAt) return true;
  }
  return false;
}

const startOfLine = (text: Buffer, at: number): number => text.subarray(0, at).lastIndexOf(NEWLINE) + 1;

function placeOf(text: Buffer, at: number): string {
  const start = startOfLine(text, at);
  let line = 1;
  for (let index = 0; index < start; index++) if (text[index] === NEWLINE) line++;
  let column = 1;
  for (let index = start; index < at; index++) if (!isContinuation(text[index + 1])) column++;
  return `line ${line}, column ${column}`;
}

/** The part of `start` to `end` that is near `at`, in whole characters. */
function excerpt(text: Buffer, at: number, start: number, end: number): string {
  if (start === text.length) return 'the end of the output';
  let [from, to] = [Math.max(start, at - CONTEXT), Math.min(end, at + CONTEXT)];
  for (let step = 0; step < 3; step++) {
    if (from > start && isContinuation(text[from])) from--;
    if (to < end && isContinuation(text[to])) to++;
  }
  const bytes = text.subarray(from, to);
  const quoted = (encoding: BufferEncoding): string => JSON.stringify(bytes.toString(encoding)).slice(1, -1);
  const shown = isUtf8(bytes)
    ? quoted('utf8')
    : quoted('latin1').replace(/[\x80-\xff]/g, (byte) => `\\x${byte.charCodeAt(0).toString(16)}`);
  return `"${from > start ? '…' : ''}${shown}${to < end ? '…' : ''}"`;
}

function lineAt(text: Buffer, at: number, withEnd: boolean): string {
  const end = text.indexOf(NEWLINE, at);
  return excerpt(text, at, startOfLine(text, at), end < 0 ? text.length : end + (withEnd ? 1 : 0));
}

const wordAt = (text: Buffer, at: number): string => excerpt(text, at, at, endOfWord(text, at));

/**
 * Drops the white space at the end, and a byte order mark, which an editor adds unasked. The last line then gets a line
 * feed like the others, so that a missing line is told as one.
 */
function tidy(text: Buffer): Buffer {
  const start = BOM.equals(text.subarray(0, BOM.length)) ? BOM.length : 0;
  let end = text.length;
  while (end > start && isSpace(text[end - 1] as number)) end--;
  return Buffer.concat(end > start ? [text.subarray(start, end), Buffer.of(NEWLINE)] : []);
}

/** Undefined if they agree. */
export async function firstDifference(
  rawOutput: Buffer,
  rawAnswer: Buffer,
  how: Comparison = 'lines',
): Promise<string | undefined> {
  if (rawOutput.equals(rawAnswer)) return undefined;
  const [output, answer] = how === 'exact' ? [rawOutput, rawAnswer] : [tidy(rawOutput), tidy(rawAnswer)];
  const cursor = { output, answer, got: 0, wanted: 0 };
  let step: Step = how === 'exact' ? sameByte : sameByteOrLineEnd;
  let show = (text: Buffer, at: number): string => lineAt(text, at, how === 'exact');
  if (how !== 'exact' && how !== 'lines') {
    const tolerance = how === 'tokens' ? undefined : how.tolerance;
    [cursor.got, cursor.wanted] = [startOfWord(output, 0), startOfWord(answer, 0)];
    step = (at) => sameWord(at, tolerance);
    show = wordAt;
  }
  const slicer = new TimeSlicer();
  while (await slicer.run(() => advance(cursor, step)));
  const { got, wanted } = cursor;
  if (got === output.length && wanted === answer.length) return undefined;
  return `At ${placeOf(output, got)}: expected ${show(answer, wanted)}, got ${show(output, got)}`;
}
