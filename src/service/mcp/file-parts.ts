/**
 * Reads a session's files one answer's worth at a time. A stream can only start at a file's beginning, so it is kept open
 * between the parts of a large file. To start again for each part would make the cost grow with the square of the size.
 */
import type { SessionFiles } from '../../index.js';
import { MAX_FILE_BYTES } from './file-content.js';

interface Download {
  path: string;
  pieces: AsyncGenerator<Uint8Array, void>;
  /** What has been taken from the stream and not given out, and where in the file that starts. */
  rest: Uint8Array;
  at: number;
}

export class FileParts {
  readonly #files: SessionFiles;
  #paused: Download | undefined;

  constructor(files: SessionFiles) {
    this.#files = files;
  }

  /** Call it for one part at a time. */
  async read(path: string, offset: number): Promise<Buffer> {
    if (this.#paused?.path !== path || this.#paused.at !== offset) await this.drop();
    const download = this.#paused ?? { path, pieces: this.#files.stream(path), rest: new Uint8Array(), at: 0 };
    this.#paused = undefined;
    const end = offset + MAX_FILE_BYTES;
    const kept: Uint8Array[] = [];
    for (;;) {
      const { rest, at } = download;
      if (at + rest.length > offset) kept.push(rest.subarray(Math.max(0, offset - at), end - at));
      if (at + rest.length > end) {
        this.#paused = { ...download, rest: rest.subarray(end - at), at: end };
        break;
      }
      const { done, value } = await download.pieces.next();
      if (done) break;
      download.at += rest.length;
      download.rest = value;
    }
    return Buffer.concat(kept);
  }

  /** Call it before the files may change. An open stream would give old bytes, and keep a removed file's room. */
  async drop(): Promise<void> {
    const paused = this.#paused;
    this.#paused = undefined;
    await paused?.pieces.return();
  }
}
