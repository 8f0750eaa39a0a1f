/**
 * Messages between the host and a worker, as bytes. A frame is its length, then parts; a part is its length, then
 * UTF-8. Lengths are 32-bit, little-endian. The first part is a JSON array, and the others are its bodies.
 */
const LENGTH = 4;

/** Gathers the messages of one tick, so that they cost one write. */
export class FrameWriter {
  #frames: string[][] = [];
  #bytes = 0;

  get isEmpty(): boolean {
    return this.#frames.length === 0;
  }

  add(head: readonly unknown[], ...bodies: string[]): void {
    const parts = [JSON.stringify(head), ...bodies];
    this.#frames.push(parts);
    this.#bytes += LENGTH;
    for (const part of parts) this.#bytes += LENGTH + Buffer.byteLength(part);
  }

  take(): Buffer {
    const buffer = Buffer.allocUnsafe(this.#bytes);
    let at = 0;
    for (const parts of this.#frames) {
      const start = at;
      at += LENGTH;
      for (const part of parts) {
        const size = buffer.write(part, at + LENGTH);
        buffer.writeUInt32LE(size, at);
        at += LENGTH + size;
      }
      buffer.writeUInt32LE(at - start - LENGTH, start);
    }
    this.#frames = [];
    this.#bytes = 0;
    return buffer;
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
      const partEnd = at + LENGTH + data.readUInt32LE(at);
      if (partEnd > end || parts.length === MAX_PARTS) throw new Error('Malformed frame');
      parts.push(data.toString('utf8', at + LENGTH, partEnd));
      at = partEnd;
    }
    const head: unknown = JSON.parse(parts.shift() ?? '');
    if (!Array.isArray(head)) throw new Error('Malformed frame');
    this.#onFrame(head, parts);
  }
}
