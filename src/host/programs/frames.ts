/** What passes between the host and a jail. The other end is src/jail/launcher/glovebox_launcher/wire.py. */

/** The kinds of frame that a jail sends. */
export const [READY, STDOUT, STDERR, WAITING, WORKING, EXITED, FILE, FILE_DATA, DONE, FAILED] = [
  0, 1, 2, 3, 4, 5, 6, 7, 8, 9,
] as const;
export const [DELAYED, PING, DISK, FILE_LEFT_OUT] = [10, 11, 12, 13] as const;
/** The kinds that it is sent while its program runs. An empty INPUT ends standard input. */
export const [INPUT, PONG] = [0, 1] as const;

/** A step of the set-up that has failed, by no fault of the program's. */
export interface Failure {
  /**
   * - `spawn`: the host could not start a launcher's process, as when it has no descriptor left.
   * - `launcher`: the back end or the launcher gave up.
   * - `preload`: a module could not be imported ahead.
   * - `jail`: one run's jail could not be built, or broke.
   * - `interpreter`: an interpreter could not be started ahead.
   * - `files`: an input could not be written.
   * - `command`: the program could not be executed.
   */
  step: 'spawn' | 'launcher' | 'preload' | 'jail' | 'interpreter' | 'files' | 'command';
  message: string;
}

/** The payload of a FAILED frame. Throws if it is malformed. */
export function failureIn(untrustedPayload: Buffer): Failure {
  const { step, message } = JSON.parse(untrustedPayload.toString());
  return { step, message: String(message) };
}

const HEADER_BYTES = 5;
const MAX_FRAME_BYTES = 1024 * 1024;
const SLICE = 256 * 1024;

/** To a jail: a length, and that much JSON. */
export function message(value: object): Buffer {
  const bytes = Buffer.from(`    ${JSON.stringify(value)}`);
  bytes.writeUInt32LE(bytes.length - 4);
  return bytes;
}

export function frame(kind: number, payload: Uint8Array = new Uint8Array()): Buffer {
  const header = Buffer.alloc(HEADER_BYTES, kind);
  header.writeUInt32LE(payload.length, 1);
  return Buffer.concat([header, payload]);
}

/** Pieces that are quick to encode and to write, so that a large input does not hold up the event loop. */
export function* slices(data: string | Uint8Array, length = SLICE): Generator<string | Uint8Array> {
  for (let start = 0, end = 0; start < data.length; start = end) {
    end = start + length;
    if (typeof data !== 'string') yield data.subarray(start, end);
    else {
      if ((data.codePointAt(end - 1) ?? 0) > 0xffff) end++;
      yield data.slice(start, end);
    }
  }
}

/** From a jail: a kind, a length and a payload. Its supervisor shares it with the program, so they are untrusted. */
export class JailFrameParser {
  /** The start of a frame. Its chunks are joined only when the last has come, so that a long one is copied once. */
  #unread: Buffer[] = [];
  #missingBytes = 0;

  /** Throws on a frame that is too large. */
  *frames(chunk: Buffer): Generator<[kind: number, untrustedPayload: Buffer]> {
    this.#unread.push(chunk);
    this.#missingBytes -= chunk.length;
    if (this.#missingBytes > 0) return;
    const bytes = this.#unread.length > 1 ? Buffer.concat(this.#unread) : chunk;
    let at = 0;
    while (bytes.length - at >= HEADER_BYTES) {
      const length = bytes.readUInt32LE(at + 1);
      if (length > MAX_FRAME_BYTES) throw new RangeError('A frame is too large');
      const end = at + HEADER_BYTES + length;
      this.#missingBytes = end - bytes.length;
      if (end > bytes.length) break;
      yield [bytes[at] as number, bytes.subarray(at + HEADER_BYTES, end)];
      at = end;
    }
    this.#unread = at < bytes.length ? [bytes.subarray(at)] : [];
  }
}
