/** Gathers the sections of a packed wire. It runs in guests too, so it uses only captured built-ins. */
import {
  bufferOfView,
  lengthOfView,
  SafeArray,
  SafeArrayBuffer,
  SafeFloat64Array,
  SafeInt32Array,
  SafeUint8Array,
  setBytes,
  setPrototypeOf,
  stringify,
} from '../../primordials.js';
import { Form, PIECE_LENGTH, type Wire } from '../format.js';
import { BATCH_LENGTH, HEADER_BYTES, Header, LONG_STRING, MAX_OPERAND, OP_BITS, type Op } from './layout.js';

/** A section of strings. */
interface Batches {
  batch: (string | null)[];
  batchLength: number;
  lines: string[];
}

/**
 * Numbers and strings are gathered in small pieces. One array that grew would be copied again and again, each time into
 * memory that is new to the process, and to touch that costs more than to fill it.
 */
export interface Writer {
  words: Int32Array;
  wordCount: number;
  fullWords: Int32Array[];
  doubles: Float64Array;
  doubleCount: number;
  fullDoubles: Float64Array[];
  shapes: Batches;
  shapeCount: number;
  strings: Batches;
  longStrings: string[];
  views: Uint8Array[];
  /** What the wire may still take. The pieces in hand have not been counted. */
  room: number;
}

/** Thrown for a value that the packed form cannot hold, or not within the room. */
export const UNFIT = {};

const PIECE = 2048;

/** With no prototype, so that filling it calls no setter of a guest's, and `stringify` finds no `toJSON`. */
export function privateList<Item>(length = 0): Item[] {
  const list = new SafeArray<Item>(length);
  setPrototypeOf(list, null);
  return list;
}

const newBatches = (): Batches => ({ batch: privateList(), batchLength: 0, lines: privateList() });

export const newWriter = (maxLength: number): Writer => ({
  words: new SafeInt32Array(PIECE),
  wordCount: 0,
  fullWords: privateList(),
  doubles: new SafeFloat64Array(PIECE),
  doubleCount: 0,
  fullDoubles: privateList(),
  shapes: newBatches(),
  shapeCount: 0,
  strings: newBatches(),
  longStrings: privateList(),
  views: privateList(),
  room: maxLength - HEADER_BYTES - Form.Packed.length,
});

function spend(writer: Writer, length: number): void {
  writer.room -= length;
  if (writer.room < 0) throw UNFIT;
}

function nextWords(writer: Writer): void {
  spend(writer, 4 * PIECE);
  writer.fullWords[writer.fullWords.length] = writer.words;
  writer.words = new SafeInt32Array(PIECE);
  writer.wordCount = 0;
}

export function wordOf(op: Op, operand: number): number {
  if (operand > MAX_OPERAND) throw UNFIT;
  return (operand << OP_BITS) | op;
}

/** Gives the word's index in `writer.words`. */
export function writeWord(writer: Writer, op: Op, operand: number): number {
  if (writer.wordCount === PIECE) nextWords(writer);
  writer.words[writer.wordCount] = wordOf(op, operand);
  return writer.wordCount++;
}

function nextDoubles(writer: Writer): void {
  spend(writer, 8 * PIECE);
  writer.fullDoubles[writer.fullDoubles.length] = writer.doubles;
  writer.doubles = new SafeFloat64Array(PIECE);
  writer.doubleCount = 0;
}

export function writeDouble(writer: Writer, value: number): void {
  if (writer.doubleCount === PIECE) nextDoubles(writer);
  writer.doubles[writer.doubleCount++] = value;
}

function endBatch(writer: Writer, section: Batches): void {
  if (section.batchLength === 0) return;
  const line = `${stringify(section.batch)}\n`;
  spend(writer, line.length);
  section.lines[section.lines.length] = line;
  section.batch = privateList();
  section.batchLength = 0;
}

function addTo(writer: Writer, section: Batches, item: string | null, length: number): void {
  if (length >= LONG_STRING) throw UNFIT;
  if (section.batchLength > BATCH_LENGTH) endBatch(writer, section);
  section.batch[section.batch.length] = item;
  section.batchLength += length + 3;
}

export const writeString = (writer: Writer, text: string): void => addTo(writer, writer.strings, text, text.length);

/** Gives the shape's number. */
export function writeShape(writer: Writer, lastFirst: string[]): number {
  for (let i = lastFirst.length - 1; i >= 0; i--) {
    const key = lastFirst[i] as string;
    addTo(writer, writer.shapes, key, key.length);
  }
  addTo(writer, writer.shapes, null, 2);
  return writer.shapeCount++;
}

export function writeLongString(writer: Writer, text: string): void {
  spend(writer, text.length);
  writer.longStrings[writer.longStrings.length] = text;
}

/** They are counted now and copied last, since there may be no memory to copy more than the room. */
export function writeBytes(writer: Writer, view: Uint8Array): void {
  spend(writer, lengthOfView(view));
  writer.views[writer.views.length] = view;
}

/** Copies the pieces one after another. */
function join<View extends Uint8Array | Int32Array | Float64Array>(target: View, pieces: View[]): void {
  for (let i = 0, at = 0; i < pieces.length; at += lengthOfView(pieces[i++])) setBytes(target, pieces[i] as View, at);
}

/** Adds a section to the head, and gives the head's length. Short texts share a piece. */
function addToHead(wire: Required<Wire>, texts: string[]): number {
  const pieces = wire.headPieces;
  for (let i = 0; i < texts.length; i++) {
    const text = texts[i] as string;
    const last = pieces.length - 1;
    wire.head += text;
    if ((pieces[last] as string).length + text.length > PIECE_LENGTH) pieces[last + 1] = text;
    else pieces[last] += text;
  }
  return wire.head.length;
}

export function finish(writer: Writer, hasRepeats: boolean): Wire {
  const { fullWords, fullDoubles, shapes, strings, views } = writer;
  endBatch(writer, shapes);
  endBatch(writer, strings);
  spend(writer, 4 * writer.wordCount + 8 * writer.doubleCount);
  const wordCount = PIECE * fullWords.length + writer.wordCount;
  const doubleCount = PIECE * fullDoubles.length + writer.doubleCount;
  fullWords[fullWords.length] = new SafeInt32Array(bufferOfView(writer.words), 0, writer.wordCount);
  fullDoubles[fullDoubles.length] = new SafeFloat64Array(bufferOfView(writer.doubles), 0, writer.doubleCount);
  let byteCount = 0;
  for (let i = 0; i < views.length; i++) byteCount += lengthOfView(views[i]);

  const wordsAt = HEADER_BYTES + 8 * doubleCount;
  const bytesAt = wordsAt + 4 * wordCount;
  const tail = new SafeArrayBuffer(bytesAt + byteCount);
  const header = new SafeInt32Array(tail, 0, Header.Count);
  const wire: Required<Wire> = { head: Form.Packed, tail, headPieces: privateList() };
  wire.headPieces[0] = Form.Packed;
  header[Header.StringsAt] = addToHead(wire, shapes.lines);
  header[Header.LongStringsAt] = addToHead(wire, strings.lines);
  addToHead(wire, writer.longStrings);
  header[Header.Shapes] = writer.shapeCount;
  header[Header.Doubles] = doubleCount;
  header[Header.Words] = wordCount;
  header[Header.HasRepeats] = hasRepeats ? 1 : 0;
  join(new SafeFloat64Array(tail, HEADER_BYTES, doubleCount), fullDoubles);
  join(new SafeInt32Array(tail, wordsAt, wordCount), fullWords);
  join(new SafeUint8Array(tail, bytesAt), views);
  return wire;
}
