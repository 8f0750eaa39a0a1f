/**
 * Messages between the host and a worker, as bytes. A frame is a message as JSON, then its bodies. Each of these parts
 * is a byte for its kind, with LAST added in the frame's last; its length in 32 bits, little-endian; and its content.
 * Latin-1 and UTF-16 are how V8 holds a string, so that nothing is converted and any string crosses whole.
 */
import { free } from './free.js';
import { type Part, piecesOf, type Wire } from './value/format.js';

enum Kind {
  Latin1,
  Utf16,
  Bytes,
}

const ENCODINGS = ['latin1', 'utf16le'] as const;
const LAST = 4;
const HEADER = 5;
const MAX_PARTS = 8;
const WIDE = /[\u0100-\uffff]/;
/** A part of this many bytes goes to the stream as it is, and is not copied in among the others. */
const LONG = 64 * 1024;

/** Throws if a body that should be text is not. */
export function textOf(untrustedBody: Part = ''): string {
  if (typeof untrustedBody !== 'string') throw new Error('Malformed frame');
  return untrustedBody;
}

/** A list of strings is written as one text. */
export type Body = Part | string[];

/** The two bodies that `wireOf` reads. */
export function bodiesOf(wire: Wire): [Body, Body] {
  const pieces = wire.head.length >= LONG && piecesOf(wire);
  return [pieces ? Array.from(pieces) : wire.head, wire.tail];
}

/** The wire in a message's first two bodies. */
export const wireOf = (bodies: Part[]): Wire => ({ head: textOf(bodies[0]), tail: bodies[1] ?? '' });

/** The buffers that `TextGatherer` has made, each with the kind of text that it holds. */
const gatheredKinds = new WeakMap<ArrayBuffer, Kind>();

/**
 * Turns a long text that comes in pieces into a body for `FrameWriter`, for a process that only passes the text on. V8
 * gives each long string memory that is new to the process, and to touch that costs several times as much as a copy.
 */
export class TextGatherer {
  readonly #length: number;
  #kind = Kind.Latin1;
  #bytes: Buffer<ArrayBuffer>;
  #at = 0;

  constructor(length: number) {
    this.#length = length;
    this.#bytes = Buffer.allocUnsafeSlow(length);
  }

  add(piece: string): void {
    if (this.#kind === Kind.Latin1 && WIDE.test(piece)) {
      const narrow = this.#bytes;
      this.#kind = Kind.Utf16;
      this.#bytes = Buffer.allocUnsafeSlow(2 * this.#length);
      this.#at = this.#bytes.write(narrow.toString('latin1', 0, this.#at), 'utf16le');
      free(narrow.buffer);
    }
    this.#at += this.#bytes.write(piece, this.#at, ENCODINGS[this.#kind as Kind.Latin1]);
  }

  /** The other side reads this body as a string. Throws if a piece is missing, since its place holds stale memory. */
  finish(): ArrayBuffer {
    if (this.#at !== this.#bytes.length) throw new Error('A piece of a text is missing');
    gatheredKinds.set(this.#bytes.buffer, this.#kind);
    return this.#bytes.buffer;
  }
}

function kindOf(part: Body): Kind {
  if (Array.isArray(part)) return part.some((piece) => WIDE.test(piece)) ? Kind.Utf16 : Kind.Latin1;
  if (typeof part !== 'string') return gatheredKinds.get(part) ?? Kind.Bytes;
  return part.length > 0 && WIDE.test(part) ? Kind.Utf16 : Kind.Latin1;
}

/** Gathers the messages of one tick, so that they cost one write. */
export class FrameWriter {
  #parts: Body[] = [];
  #kinds: number[] = [];
  /** Of the headers and the short parts. */
  #bytes = 0;

  get isEmpty(): boolean {
    return this.#bytes === 0;
  }

  add(message: readonly unknown[], ...bodies: Body[]): void {
    this.#addPart(JSON.stringify(message), bodies.length === 0);
    for (let i = 0; i < bodies.length; i++) this.#addPart(bodies[i] as Body, i === bodies.length - 1);
  }

  writeTo(stream: { write(chunk: Part | Buffer, encoding?: BufferEncoding): void }): void {
    const [parts, kinds] = [this.#parts, this.#kinds];
    const buffer = Buffer.allocUnsafe(this.#bytes);
    this.#parts = [];
    this.#kinds = [];
    this.#bytes = 0;
    let start = 0;
    let at = 0;
    for (let i = 0; i < parts.length; i++) {
      const part = parts[i] as Body;
      const kind = (kinds[i] as number) % LAST;
      const length = sizeOf(part, kind);
      buffer[at] = kinds[i] as number;
      at = buffer.writeUInt32LE(length, at + 1);
      if (length === 0) continue;
      if (length >= LONG || Array.isArray(part)) {
        stream.write(buffer.subarray(start, at));
        for (const piece of [part].flat()) stream.write(piece, typeof piece === 'string' ? ENCODINGS[kind] : undefined);
        start = at;
      } else
        at += typeof part === 'string' ? buffer.write(part, at, ENCODINGS[kind]) : Buffer.from(part).copy(buffer, at);
    }
    if (at > start) stream.write(start === 0 ? buffer : buffer.subarray(start));
  }

  #addPart(part: Body, isLast: boolean): void {
    const kind = kindOf(part);
    const length = sizeOf(part, kind);
    this.#parts.push(part);
    this.#kinds.push(kind + (isLast ? LAST : 0));
    this.#bytes += HEADER + (length >= LONG || Array.isArray(part) ? 0 : length);
  }
}

function sizeOf(part: Body, kind: Kind): number {
  if (typeof part === 'string') return part.length * (kind === Kind.Utf16 ? 2 : 1);
  return Array.isArray(part) ? part.reduce((sum, piece) => sum + sizeOf(piece, kind), 0) : part.byteLength;
}

export class FrameReader {
  /** A longer frame is an error, known before its bytes arrive. */
  maxFrameBytes = Number.POSITIVE_INFINITY;
  readonly #onFrame: (untrustedMessage: unknown[], bodies: Part[]) => void;
  #parts: Part[] = [];
  #frameBytes = 0;
  /** Of the part whose content comes next; negative if a header does. */
  #kind = -1;
  #wanted = HEADER;
  /** The header or content, if it has come in pieces. */
  #held: Buffer<ArrayBuffer> | undefined;
  #heldBytes = 0;
  /** The unfilled rest of `held`, while a socket has that to read into. */
  #gap: Buffer | undefined;
  readonly #scratch: Buffer;
  /** What last held a long text. Memory that has been touched is many times faster to fill than new memory. */
  #spare: WeakRef<Buffer<ArrayBuffer>> | undefined;

  /** One read brings at most `readBytes` of short messages. */
  constructor(onFrame: (untrustedMessage: unknown[], bodies: Part[]) => void, readBytes = LONG) {
    this.#scratch = Buffer.allocUnsafeSlow(readBytes);
    this.#onFrame = onFrame;
  }

  /** Where a socket should put what it reads next. A long part is read straight into its place. */
  nextBuffer(): Buffer {
    const isLong = this.#held && this.#wanted - this.#heldBytes >= LONG;
    this.#gap = isLong ? this.#held?.subarray(this.#heldBytes) : undefined;
    return this.#gap ?? this.#scratch;
  }

  /** Takes the first bytes of `nextBuffer`, or of any other buffer. Throws as `push` does. */
  received(buffer: Buffer, length: number): void {
    if (buffer === this.#gap) this.#filled(length);
    else this.push(buffer.subarray(0, length));
  }

  #filled(length: number): void {
    const held = this.#held as Buffer<ArrayBuffer>;
    this.#heldBytes += length;
    if (this.#heldBytes < held.length) return;
    this.#held = undefined;
    this.#heldBytes = 0;
    this.#take(held, 0, held.length);
  }

  /** Keeps nothing of `chunk`. Throws if the bytes are not frames, and the reader is of no use after that. */
  push(chunk: Buffer): void {
    for (let at = 0; at < chunk.length || this.#wanted === 0; ) {
      // Bytes always get a buffer of their own.
      if (!this.#held && at + this.#wanted <= chunk.length && this.#kind % LAST !== Kind.Bytes) {
        const start = at;
        at += this.#wanted;
        this.#take(chunk, start, at);
        continue;
      }
      this.#held ??= this.#allocate();
      const copied = chunk.copy(this.#held, this.#heldBytes, at);
      at += copied;
      this.#filled(copied);
    }
  }

  #allocate(): Buffer<ArrayBuffer> {
    if (this.#wanted < LONG || this.#kind % LAST === Kind.Bytes) return Buffer.allocUnsafeSlow(this.#wanted);
    let spare = this.#spare?.deref();
    if (!spare || spare.length < this.#wanted) {
      spare = Buffer.allocUnsafeSlow(this.#wanted);
      this.#spare = new WeakRef(spare);
    }
    return spare.subarray(0, this.#wanted);
  }

  #take(data: Buffer, start: number, end: number): void {
    const kind = this.#kind;
    if (kind < 0) {
      this.#takeHeader(data[start] as number, data.readUInt32LE(start + 1));
      return;
    }
    this.#kind = -1;
    this.#wanted = HEADER;
    const encoding = ENCODINGS[kind % LAST];
    this.#parts.push(
      !encoding ? (data.buffer as ArrayBuffer) : start === end ? '' : data.toString(encoding, start, end),
    );
    if (kind < LAST) return;
    const parts = this.#parts;
    this.#parts = [];
    this.#frameBytes = 0;
    const message: unknown = JSON.parse(textOf(parts.shift()));
    if (!Array.isArray(message)) throw new Error('Malformed frame');
    this.#onFrame(message, parts);
  }

  #takeHeader(kind: number, length: number): void {
    if (kind >= 2 * LAST || kind % LAST > Kind.Bytes || this.#parts.length === MAX_PARTS)
      throw new Error('Malformed frame');
    this.#frameBytes += length;
    if (this.#frameBytes > this.maxFrameBytes) throw new Error('Frame too long');
    this.#kind = kind;
    this.#wanted = length;
  }
}
