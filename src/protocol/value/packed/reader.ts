/** Takes items from the sections of a packed wire, which may be hostile. It runs in guests too. */
import {
  indexOf,
  isArray,
  lengthOfBuffer,
  parse,
  SafeArray,
  SafeFloat64Array,
  SafeInt32Array,
  SafeUint8Array,
  slice,
} from '../../primordials.js';
import { malformed } from '../build.js';
import { Form, type Wire } from '../format.js';
import { HEADER_BYTES, Header, MAX_BATCH_JSON } from './layout.js';

/** A section of strings. */
export interface Batches {
  batch: unknown[];
  nextItem: number;
  nextLine: number;
}

export interface Reader {
  shapeCount: number;
  hasRepeats: boolean;
  words: Int32Array;
  wordCount: number;
  nextWord: number;
  doubles: Float64Array;
  doubleCount: number;
  nextDouble: number;
  head: string;
  batchCount: number;
  shapes: Batches;
  strings: Batches;
  nextLongString: number;
  tail: ArrayBuffer;
  nextByte: number;
  /** The word at which the reading pauses. Each word is a step, and to parse or copy brings the pause nearer. */
  pauseAt: number;
}

/** To parse or copy 16 characters or bytes counts as a step. */
function charge(reader: Reader, length: number): void {
  reader.pauseAt -= length >> 4;
}

/** It starts at the end of a batch like the real ones, so that compiled code meets only one kind of array. */
const sectionAt = (nextLine: number): Batches => ({ batch: [''], nextItem: 1, nextLine });

export function newReader({ head, tail }: Wire): Reader {
  if (typeof tail === 'string' || lengthOfBuffer(tail) < HEADER_BYTES) malformed();
  const header = new SafeInt32Array(tail, 0, Header.Count);
  const doubleCount = header[Header.Doubles] as number;
  const wordCount = header[Header.Words] as number;
  const stringsAt = header[Header.StringsAt] as number;
  const longStringsAt = header[Header.LongStringsAt] as number;
  const wordsAt = HEADER_BYTES + 8 * doubleCount;
  const bytesAt = wordsAt + 4 * wordCount;
  if (doubleCount < 0 || wordCount < 1 || stringsAt < 0 || longStringsAt < 0 || bytesAt > lengthOfBuffer(tail))
    malformed();
  const shapeCount = header[Header.Shapes] as number;
  if (shapeCount > wordCount) malformed();
  return {
    shapeCount,
    hasRepeats: header[Header.HasRepeats] !== 0,
    words: new SafeInt32Array(tail, wordsAt, wordCount),
    wordCount,
    nextWord: 0,
    doubles: new SafeFloat64Array(tail, HEADER_BYTES, doubleCount),
    doubleCount,
    nextDouble: 0,
    head,
    batchCount: 0,
    shapes: sectionAt(Form.Packed.length),
    strings: sectionAt(stringsAt),
    nextLongString: longStringsAt,
    tail,
    nextByte: bytesAt,
    pauseAt: 0,
  };
}

export function readDouble(reader: Reader): number {
  return reader.nextDouble < reader.doubleCount ? (reader.doubles[reader.nextDouble++] as number) : malformed();
}

export function readDoubles(reader: Reader, count: number): number[] {
  const { doubles, nextDouble } = reader;
  if (count < 0 || nextDouble + count > reader.doubleCount) malformed();
  reader.nextDouble += count;
  charge(reader, count);
  const numbers = new SafeArray<number>(count);
  for (let i = 0; i < count; i++) numbers[i] = doubles[nextDouble + i] as number;
  return numbers;
}

function readBatch(reader: Reader, section: Batches): void {
  const { head } = reader;
  const { nextLine } = section;
  const end = indexOf(head, '\n', nextLine);
  const batch: unknown = end >= 0 && end - nextLine <= MAX_BATCH_JSON && parse(slice(head, nextLine, end));
  if (!isArray(batch) || batch.length === 0) malformed();
  section.batch = batch;
  section.nextItem = 0;
  section.nextLine = end + 1;
  reader.batchCount++;
  charge(reader, end - nextLine);
}

function readItem(reader: Reader, section: Batches): unknown {
  if (section.nextItem === section.batch.length) readBatch(reader, section);
  return section.batch[section.nextItem++];
}

/** Null at the end of a shape. */
export function readKey(reader: Reader): string | null {
  const key = readItem(reader, reader.shapes);
  return key === null || typeof key === 'string' ? key : malformed();
}

export function readString(reader: Reader): string {
  const text = readItem(reader, reader.strings);
  return typeof text === 'string' ? text : malformed();
}

export function readLongString(reader: Reader, length: number): string {
  const { head, nextLongString: start } = reader;
  if (length < 0 || start + length > head.length) malformed();
  reader.nextLongString += length;
  charge(reader, length);
  const text = slice(head, start, start + length);
  // A slice keeps all of the head alive. To slice a concatenation, V8 first copies it.
  return 2 * length > head.length ? text : slice(` ${text}`, 1);
}

/** A view of the wire. Each byte is read once. */
export function readBytes(reader: Reader, length: number): Uint8Array {
  const { tail, nextByte } = reader;
  if (length < 0 || nextByte + length > lengthOfBuffer(tail)) malformed();
  reader.nextByte += length;
  charge(reader, length);
  return new SafeUint8Array(tail, nextByte, length);
}
