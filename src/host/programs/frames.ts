/** What passes between the host and a jail. The other end is src/jail/launcher/glovebox_launcher/wire.py. */

export const [READY, STDOUT, STDERR, WAITING, WORKING, EXITED, FILE, FILE_DATA, DONE, FAILED] = [
  0, 1, 2, 3, 4, 5, 6, 7, 8, 9,
] as const;

const HEADER_BYTES = 5;
const MAX_FRAME_BYTES = 1024 * 1024;
const SLICE = 256 * 1024;

/** To a jail: a length, and that much JSON. */
export function message(value: object): Buffer {
  const bytes = Buffer.from(`    ${JSON.stringify(value)}`);
  bytes.writeUInt32LE(bytes.length - 4);
  return bytes;
}

/** Pieces that are quick to encode and to write, so that a large input does not hold up the event loop. */
export function* slices(data: string | Uint8Array): Generator<string | Uint8Array> {
  for (let start = 0, end = 0; start < data.length; start = end) {
    end = start + SLICE;
    if (typeof data !== 'string') yield data.subarray(start, end);
    else {
      if ((data.codePointAt(end - 1) ?? 0) > 0xffff) end++;
      yield data.slice(start, end);
    }
  }
}

/** From a jail: a kind, a length and a payload. A jail shares its jail with the program, so they are untrusted. */
export class JailFrameParser {
  #unread: Buffer | undefined;

  /** Throws on a frame that is too large. */
  *frames(chunk: Buffer): Generator<[kind: number, untrustedPayload: Buffer]> {
    const bytes = this.#unread ? Buffer.concat([this.#unread, chunk]) : chunk;
    let at = 0;
    while (bytes.length - at >= HEADER_BYTES) {
      const length = bytes.readUInt32LE(at + 1);
      if (length > MAX_FRAME_BYTES) throw new RangeError('A frame is too large');
      const end = at + HEADER_BYTES + length;
      if (end > bytes.length) break;
      yield [bytes[at] as number, bytes.subarray(at + HEADER_BYTES, end)];
      at = end;
    }
    this.#unread = at < bytes.length ? bytes.subarray(at) : undefined;
  }
}
