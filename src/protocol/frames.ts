/**
 * Messages between the host and a worker, as bytes. A frame is its length, then parts. The first part is a JSON
 * array, and the others are its bodies. A part is twice its length, plus 1 if it is UTF-16 and not Latin-1, then its
 * text. Those two are how V8 holds a string, so that nothing is converted and any string crosses whole. Lengths are
 * 32-bit, little-endian.
 */
const LENGTH = 4;
const WIDE = /[\u0100-\uffff]/;

/** Gathers the messages of one tick, so that they cost one write. */
export class FrameWriter {
  /** Each frame's length, then each of its parts' headers and texts. */
  #pieces: (number | string)[] = [];
  #bytes = 0;

  get isEmpty(): boolean {
    return this.#bytes === 0;
  }

  add(head: readonly unknown[], ...bodies: string[]): void {
    const frame = this.#pieces.push(0) - 1;
    let length = this.#addPart(JSON.stringify(head));
    for (const body of bodies) length += this.#addPart(body);
    this.#pieces[frame] = length;
    this.#bytes += LENGTH + length;
  }

  take(): Buffer {
    const buffer = Buffer.allocUnsafe(this.#bytes);
    let at = 0;
    let header = 0;
    for (const piece of this.#pieces) {
      if (typeof piece === 'number') {
        header = piece;
        at = buffer.writeUInt32LE(piece, at);
      } else if (piece !== '') at += buffer.write(piece, at, header % 2 ? 'utf16le' : 'latin1');
    }
    this.#pieces = [];
    this.#bytes = 0;
    return buffer;
  }

  #addPart(text: string): number {
    const wide = WIDE.test(text) ? 1 : 0;
    const bytes = text.length << wide;
    this.#pieces.push(2 * bytes + wide, text);
    return LENGTH + bytes;
  }
}

const MAX_PARTS = 8;

export class FrameReader {
  /** A longer frame is an error, known before its bytes arrive. */
  maxFrameBytes = Number.POSITIVE_INFINITY;
  readonly #onFrame: (untrustedHead: unknown[], bodies: string[]) => void;
  #chunks: Buffer[] = [];
  #have = 0;
  #need = LENGTH;

  constructor(onFrame: (untrustedHead: unknown[], bodies: string[]) => void) {
    this.#onFrame = onFrame;
  }

  /** Throws if the bytes are not frames. The reader is of no use after that. */
  push(chunk: Buffer): void {
    this.#chunks.push(chunk);
    this.#have += chunk.length;
    if (this.#have < this.#need) return;
    const data = this.#chunks.length === 1 ? chunk : Buffer.concat(this.#chunks);
    let at = 0;
    for (;;) {
      this.#need = LENGTH + (data.length - at < LENGTH ? 0 : data.readUInt32LE(at));
      if (this.#need > this.maxFrameBytes) throw new Error('Frame too long');
      if (data.length - at < this.#need) break;
      this.#read(data, at + LENGTH, at + this.#need);
      at += this.#need;
    }
    this.#have = data.length - at;
    this.#chunks = this.#have > 0 ? [data.subarray(at)] : [];
  }

  #read(data: Buffer, start: number, end: number): void {
    const parts: string[] = [];
    for (let at = start; at < end; ) {
      const header = data.readUInt32LE(at);
      const partEnd = at + LENGTH + (header >>> 1);
      if (partEnd > end || parts.length === MAX_PARTS) throw new Error('Malformed frame');
      parts.push(data.toString(header % 2 ? 'utf16le' : 'latin1', at + LENGTH, partEnd));
      at = partEnd;
    }
    const head: unknown = JSON.parse(parts.shift() ?? '');
    if (!Array.isArray(head)) throw new Error('Malformed frame');
    this.#onFrame(head, parts);
  }
}
