/** Compares an output with its answer, as bytes, and says where they first differ. */
import type { Comparison } from '../../protocol/judge-types.js';

const NEWLINE = 10;
const BOM = Buffer.from('\ufeff');
/** Bytes shown on each side of a difference. */
const CONTEXT = 40;
/** A longer word is not read as a number. */
const MAX_NUMBER_BYTES = 1000;
const NUMBER = /^[+-]?(\d+(\.\d*)?|\.\d+)(e[+-]?\d+)?$/i;

/** Space, tab, line feed, vertical tab, form feed and carriage return. */
const isSpace = (byte = 0): boolean => byte === 32 || (byte >= 9 && byte <= 13);
const isContinuation = (byte = 0): boolean => (byte & 0xc0) === 0x80;

/** Where the two texts first differ: an offset in each. */
type Difference = [inOutput: number, inAnswer: number];

function trimEnd(text: Buffer): Buffer {
  let end = text.length;
  while (isSpace(text[end - 1])) end--;
  return text.subarray(0, end);
}

function skipSpace(text: Buffer, from: number, stopAt?: number): number {
  let at = from;
  while (isSpace(text[at]) && text[at] !== stopAt) at++;
  return at;
}

function endOfWord(text: Buffer, from: number): number {
  let at = from;
  while (at < text.length && !isSpace(text[at])) at++;
  return at;
}

function byBytes(output: Buffer, answer: Buffer): Difference {
  let at = 0;
  while (output[at] === answer[at]) at++;
  return [at, at];
}

function byLines(output: Buffer, answer: Buffer): Difference | undefined {
  for (let got = 0, wanted = 0; got < output.length || wanted < answer.length; got++, wanted++) {
    if (output[got] === answer[wanted]) continue;
    const [gotEnd, wantedEnd] = [skipSpace(output, got, NEWLINE), skipSpace(answer, wanted, NEWLINE)];
    if (output[gotEnd] !== NEWLINE || answer[wantedEnd] !== NEWLINE) return [got, wanted];
    [got, wanted] = [gotEnd, wantedEnd];
  }
  return undefined;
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

function byWords(output: Buffer, answer: Buffer, tolerance: number | undefined): Difference | undefined {
  let [got, wanted] = [skipSpace(output, 0), skipSpace(answer, 0)];
  while (got < output.length || wanted < answer.length) {
    const gotEnd = endOfWord(output, got);
    const wantedEnd = endOfWord(answer, wanted);
    let isSame = gotEnd - got === wantedEnd - wanted;
    for (let at = 0; isSame && got + at < gotEnd; at++) isSame = output[got + at] === answer[wanted + at];
    if (!isSame && tolerance !== undefined) {
      isSame = isClose(numberAt(output, got, gotEnd), numberAt(answer, wanted, wantedEnd), tolerance);
    }
    if (!isSame) return [got, wanted];
    got = skipSpace(output, gotEnd);
    wanted = skipSpace(answer, wantedEnd);
  }
  return undefined;
}

const startOfLine = (text: Buffer, at: number): number => text.subarray(0, at).lastIndexOf(NEWLINE) + 1;

function placeOf(text: Buffer, at: number): string {
  let [line, column] = [1, 1];
  for (let index = 0; index < at; index++) {
    if (text[index] === NEWLINE) [line, column] = [line + 1, 1];
    else if (!isContinuation(text[index + 1])) column++;
  }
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
  return JSON.stringify(`${from > start ? '…' : ''}${text.toString('utf8', from, to)}${to < end ? '…' : ''}`);
}

function lineAt(text: Buffer, at: number, withEnd: boolean): string {
  const end = text.indexOf(NEWLINE, at);
  return excerpt(text, at, startOfLine(text, at), end < 0 ? text.length : end + (withEnd ? 1 : 0));
}

const wordAt = (text: Buffer, at: number): string => excerpt(text, at, at, endOfWord(text, at));

/** Every line then ends with a line feed, so that a missing line is told as one. */
const asLines = (text: Buffer): Buffer => (text.length > 0 ? Buffer.concat([text, Buffer.of(NEWLINE)]) : text);

/** Undefined if they agree. */
export function firstDifference(rawOutput: Buffer, rawAnswer: Buffer, how: Comparison = 'lines'): string | undefined {
  let [output, answer] = [rawOutput, rawAnswer];
  if (how !== 'exact') {
    // An editor puts the mark in an answer file unasked.
    [output, answer] = [output, answer].map((text) =>
      trimEnd(text.subarray(BOM.equals(text.subarray(0, 3)) ? 3 : 0)),
    ) as [Buffer, Buffer];
  }
  if (output.equals(answer)) return undefined;
  let found: Difference | undefined;
  let show = (text: Buffer, at: number): string => lineAt(text, at, how === 'exact');
  if (how === 'exact') found = byBytes(output, answer);
  else if (how === 'lines') {
    [output, answer] = [asLines(output), asLines(answer)];
    found = byLines(output, answer);
  } else {
    found = byWords(output, answer, how === 'tokens' ? undefined : how.tolerance);
    show = wordAt;
  }
  return found && `At ${placeOf(output, found[0])}: expected ${show(answer, found[1])}, got ${show(output, found[0])}`;
}
