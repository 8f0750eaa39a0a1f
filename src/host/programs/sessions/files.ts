/** `session.files`. The other end is src/jail/launcher/glovebox_session/file_server.py. */
import { posix } from 'node:path';
import { invalidOption } from '../../../protocol/errors.js';
import type { FileEntry, SessionFiles } from '../../../protocol/session-types.js';
import { fileError, pathInside } from './file-errors.js';

enum Operation {
  Open,
  List,
  Read,
  Create,
  Append,
  Commit,
  Close,
  Remove,
}

/** Sends both as one request, and gives its answer. Answers come in the order of their requests. */
export type AskJail = (head: Uint8Array, data: Uint8Array) => Promise<Buffer>;
type Ask = (operation: Operation, data?: Uint8Array) => Promise<Buffer>;
type Contents = Parameters<SessionFiles['write']>[1];

const PIECE_BYTES = 256 * 1024;
/** Pieces of one file that are on their way at once, so that neither side waits for the other. */
const PIECES_AHEAD = 4;
/** The most transfers at once; later ones wait. Each holds descriptors in the jail, and its pieces here. */
const MAX_TRANSFERS = 32;
const MAX_LISTING_BYTES = 64 * 2 ** 20;
const NO_BYTES = new Uint8Array();

const isBytes = (value: unknown): value is Uint8Array => value instanceof Uint8Array;

/** A string may end in the first half of a character, which then waits for its second. */
async function* bytesOf(stream: AsyncIterable<unknown>): AsyncGenerator<Uint8Array> {
  let half = '';
  for await (const part of stream) {
    if (typeof part !== 'string' && !isBytes(part)) throw invalidOption('data', 'must give strings or bytes');
    const text = isBytes(part) ? half : half + part;
    half = !isBytes(part) && /[\ud800-\udbff]/.test(text.slice(-1)) ? text.slice(-1) : '';
    if (text) yield Buffer.from(half ? text.slice(0, -1) : text);
    if (isBytes(part)) yield part;
  }
  yield Buffer.from(half);
}

/** Copies a stream into whole pieces. It may fill the same buffer again, and each piece costs a request. */
async function* piecesOf(stream: AsyncIterable<Uint8Array>): AsyncGenerator<Buffer> {
  let [piece, filled] = [Buffer.allocUnsafe(PIECE_BYTES), 0];
  for await (let bytes of stream) {
    while (filled + bytes.length >= PIECE_BYTES) {
      piece.set(bytes.subarray(0, PIECE_BYTES - filled), filled);
      bytes = bytes.subarray(PIECE_BYTES - filled);
      yield piece;
      [piece, filled] = [Buffer.allocUnsafe(PIECE_BYTES), 0];
    }
    piece.set(bytes, filled);
    filled += bytes.length;
  }
  yield piece.subarray(0, filled);
}

export class JailFiles implements SessionFiles {
  readonly #askJail: AskJail;
  readonly #cwd: string;
  readonly #diskBytes: number;
  readonly #waiting: Array<() => void> = [];
  #transfers = 0;
  #lastTransfer = 0;

  constructor(askJail: AskJail, cwd: string, diskBytes: number) {
    this.#askJail = askJail;
    this.#cwd = cwd;
    this.#diskBytes = diskBytes;
  }

  async write(path: string, data: Contents): Promise<void> {
    const inside = this.#fileInside(path);
    if (typeof data === 'string' || isBytes(data)) {
      if (Buffer.byteLength(data) > this.#diskBytes) throw fileError(inside, 'ENOSPC');
      // Copied at the call, like every other input.
      return this.#upload(inside, [Buffer.from(data)]);
    }
    if (!(Symbol.asyncIterator in Object(data))) {
      throw invalidOption('data', 'must be a string, bytes, or an async iterable of them');
    }
    return this.#upload(inside, piecesOf(bytesOf(data)));
  }

  async read(path: string): Promise<Uint8Array> {
    return this.#whole(Operation.Open, this.#fileInside(path), this.#diskBytes);
  }

  async *stream(path: string): AsyncGenerator<Uint8Array, void> {
    yield* this.#download(Operation.Open, this.#fileInside(path), this.#diskBytes);
  }

  async list(path = '.'): Promise<FileEntry[]> {
    const folder = pathInside(this.#cwd, path);
    const listing = await this.#whole(Operation.List, folder, MAX_LISTING_BYTES);
    const rows: Array<[string, FileEntry['type'], number, number]> = JSON.parse(listing.toString());
    return rows.map(([name, type, size, modifiedMs]) => ({
      name,
      path: posix.join(folder, name),
      type,
      size,
      modifiedMs,
    }));
  }

  async remove(path: string): Promise<void> {
    const inside = this.#fileInside(path);
    await this.#asker(inside, 0)(Operation.Remove, Buffer.from(inside));
  }

  #fileInside(path: string): string {
    const inside = pathInside(this.#cwd, path);
    if (!inside) throw fileError(path, 'EISDIR');
    return inside;
  }

  #asker(path: string, transfer: number): Ask {
    return (operation, data = NO_BYTES) => {
      const head = Buffer.allocUnsafe(5);
      head.writeUInt32LE(transfer, head.writeUInt8(operation));
      const answer = this.#askJail(head, data).then((bytes) => {
        if (bytes[0] !== 0) throw fileError(path, bytes[0] ?? 'EIO');
        return bytes.subarray(1);
      });
      // One that was sent ahead is not awaited if an earlier one has failed.
      answer.catch(() => {});
      return answer;
    };
  }

  async #begin(path: string): Promise<Ask> {
    if (this.#transfers < MAX_TRANSFERS) this.#transfers++;
    else await new Promise<void>((resume) => this.#waiting.push(resume));
    return this.#asker(path, ++this.#lastTransfer);
  }

  #end(ask: Ask): void {
    void ask(Operation.Close);
    const next = this.#waiting.shift();
    if (next) next();
    else this.#transfers--;
  }

  async #upload(path: string, contents: Iterable<Buffer> | AsyncIterable<Buffer>): Promise<void> {
    const ask = await this.#begin(path);
    try {
      const ahead = [ask(Operation.Create, Buffer.from(path))];
      for await (const bytes of contents) {
        for (let at = 0; at < bytes.length; at += PIECE_BYTES) {
          ahead.push(ask(Operation.Append, bytes.subarray(at, at + PIECE_BYTES)));
          if (ahead.length > PIECES_AHEAD) await ahead.shift();
        }
      }
      for (const answer of ahead) await answer;
      await ask(Operation.Commit);
    } finally {
      this.#end(ask);
    }
  }

  /** Gives at most the bytes that the file had when it was opened. A sparse one can claim any size, hence `maxBytes`. */
  async *#download(
    opening: Operation,
    path: string,
    maxBytes: number,
    onSize?: (size: number) => void,
  ): AsyncGenerator<Buffer, void> {
    const ask = await this.#begin(path);
    try {
      const opened = ask(opening, Buffer.from(path));
      const ahead = [ask(Operation.Read)];
      let left = (await opened).readDoubleLE();
      if (!(left <= maxBytes)) throw fileError(path, 'EFBIG');
      onSize?.(left);
      while (left > 0) {
        while (ahead.length < Math.min(PIECES_AHEAD, left / PIECE_BYTES)) ahead.push(ask(Operation.Read));
        const piece = (await (ahead.shift() as Promise<Buffer>)).subarray(0, left);
        if (piece.length === 0) return;
        left -= piece.length;
        yield piece;
      }
    } finally {
      this.#end(ask);
    }
  }

  async #whole(opening: Operation, path: string, maxBytes: number): Promise<Buffer> {
    let whole = Buffer.alloc(0);
    let filled = 0;
    const pieces = this.#download(opening, path, maxBytes, (size) => {
      whole = Buffer.alloc(size);
    });
    for await (const piece of pieces) filled += piece.copy(whole, filled);
    return whole.subarray(0, filled);
  }
}
