/** Writes to a socket in order, and a long text a piece at a time. */
import type { Part } from './value/format.js';

/**
 * Node copies a string whole before it writes any of it. A piece of this many characters is copied into memory that the
 * last piece has just left, while the other process reads.
 */
const PIECE_LENGTH = 256 * 1024;

interface Stream {
  write(chunk: string | Buffer, encoding: BufferEncoding, onWritten?: (error?: Error | null) => void): void;
}

interface Write {
  chunk: Part | Buffer;
  encoding: BufferEncoding | undefined;
  onWritten: (() => void) | undefined;
  next: Write | undefined;
}

export class PacedWriter {
  readonly #stream: Stream;
  /** Whether a piece is being written. Until its text has ended, other writes wait in the queue. */
  #isPacing = false;
  #first: Write | undefined;
  #last: Write | undefined;

  constructor(stream: Stream) {
    this.#stream = stream;
  }

  /** `onWritten` is called once the stream has let go of the chunk, even if the stream has failed. */
  write(chunk: Part | Buffer, encoding?: BufferEncoding, onWritten?: () => void): void {
    if (this.#isPacing) {
      const write: Write = { chunk, encoding, onWritten, next: undefined };
      if (this.#last) this.#last.next = write;
      else this.#first = write;
      this.#last = write;
    } else if (typeof chunk === 'string' && chunk.length > PIECE_LENGTH) this.#pace(chunk, encoding, onWritten);
    else
      this.#stream.write(
        chunk instanceof ArrayBuffer ? Buffer.from(chunk) : chunk,
        encoding as BufferEncoding,
        onWritten,
      );
  }

  #pace(text: string, encoding: BufferEncoding | undefined, onWritten: (() => void) | undefined): void {
    this.#isPacing = true;
    this.#stream.write(text.slice(0, PIECE_LENGTH), encoding as BufferEncoding, (error) => {
      this.#isPacing = false;
      this.write(error ? '' : text.slice(PIECE_LENGTH), encoding, onWritten);
      while (this.#first && !this.#isPacing) {
        const write = this.#first;
        this.#first = write.next;
        if (!write.next) this.#last = undefined;
        this.write(write.chunk, write.encoding, write.onWritten);
      }
    });
  }
}
