/** A response's body, unpacked and handed over only as fast as the snippet reads it. */
import { isUtf8 } from 'node:buffer';
import type { IncomingMessage } from 'node:http';
import { pipeline, type Readable, type Transform } from 'node:stream';
import { StringDecoder } from 'node:string_decoder';
import zlib, { constants, createBrotliDecompress, createGunzip, createInflate } from 'node:zlib';
import type { BodyPart, Content } from '../../protocol/fetch-calls.js';
import type { Target } from './hosts.js';
import type { Ledger } from './ledger.js';
import { failed, NetworkError } from './network-error.js';

const KIB = 1024;
const MAX_CODINGS = 3;
/** A body below this size frees its connection even if the snippet never reads it. */
const READ_AHEAD_BYTES = 256 * KIB;
const MAX_CHUNKS = 256;

interface Decoder {
  create(): Transform;
  /** The most host memory that one takes, whatever the server sends. */
  bytes: number;
}

// As in browsers, a stream with no closing marker is not an error. HTTP's own framing shows a cut connection.
const zlibOptions = { chunkSize: 64 * KIB, finishFlush: constants.Z_SYNC_FLUSH };
const brotliOptions = { chunkSize: 64 * KIB, finishFlush: constants.BROTLI_OPERATION_FLUSH };
// RFC 9659 limits the window to 8 MiB.
const zstdOptions = {
  chunkSize: 64 * KIB,
  finishFlush: constants.ZSTD_e_flush,
  params: { [constants.ZSTD_d_windowLogMax]: 23 },
};
const gzip: Decoder = { create: () => createGunzip(zlibOptions), bytes: 256 * KIB };

const DECODERS = new Map<string, Decoder>([
  ['gzip', gzip],
  ['x-gzip', gzip],
  ['deflate', { create: () => createInflate(zlibOptions), bytes: 256 * KIB }],
  ['br', { create: () => createBrotliDecompress(brotliOptions), bytes: 17 * KIB * KIB }],
]);
// Node has it from 22.15. An older one leaves such a body packed, as its own `fetch` does.
if ('createZstdDecompress' in zlib) {
  DECODERS.set('zstd', { create: () => zlib.createZstdDecompress(zstdOptions), bytes: 9 * KIB * KIB });
}

/**
 * Only gzip is asked for: servers disagree on what deflate is, and the other decoders take megabytes each. A body that
 * comes in another coding of DECODERS is still unpacked.
 */
export const ACCEPT_ENCODING = 'gzip';

/** In the order to apply them. As the Fetch standard says, a body with an unknown coding is left as it is. */
function decodersFor({ headers }: IncomingMessage): Decoder[] {
  const codings = headers['content-encoding']?.toLowerCase().split(',') ?? [];
  if (codings.length > MAX_CODINGS) throw new NetworkError('EPROTO', 'The response is compressed too many times over');
  const decoders = codings.reverse().map((coding) => DECODERS.get(coding.trim()));
  return decoders.includes(undefined) ? [] : (decoders as Decoder[]);
}

export class ResponseBody {
  readonly #incoming: IncomingMessage;
  readonly #ledger: Ledger;
  readonly #stream: Readable;
  readonly #text = new StringDecoder();
  #chunks: Buffer[] = [];
  #queuedBytes = 0;
  #ended = false;
  #error: NetworkError | undefined;
  #wake: (() => void) | undefined;

  constructor(incoming: IncomingMessage, target: Target, ledger: Ledger) {
    this.#incoming = incoming;
    this.#ledger = ledger;
    const decoders = decodersFor(incoming);
    const reserved = decoders.reduce((sum, { bytes }) => sum + bytes, 0);
    ledger.reserve(reserved);
    // Every stage is counted: an inner one can swell and still give the next nothing to pass on.
    const count = (chunk: Buffer): void => ledger.countBytes(chunk.length);
    const stages = decoders.map(({ create }) => create().on('data', count));
    if (stages.length > 0) pipeline([incoming, ...stages], () => ledger.hold(-reserved));

    this.#stream = stages.at(-1) ?? incoming;
    this.#stream.on('data', (chunk: Buffer) => this.#queue(chunk)).on('error', () => {});
    this.#stream.on('close', () => {
      this.#ended = this.#stream.readableEnded;
      if (!this.#ended) this.#error = failed(target, this.#stream.errored ?? {});
      this.#wake?.();
    });
  }

  /** All of the body, if it is small and came with the head. Most are wanted as text, which crosses faster. */
  async whole(): Promise<Content | undefined> {
    if (this.#incoming.complete) await this.#until(READ_AHEAD_BYTES);
    if (!this.#ended) return undefined;
    const bytes = this.#take();
    return isUtf8(bytes) ? bytes.toString() : bytes;
  }

  /** Waits for at least one byte, or the end. Text is never split inside a character. */
  async read(asText: boolean): Promise<BodyPart> {
    await this.#until(1);
    const bytes = this.#take();
    if (bytes.length > 0) return asText ? this.#text.write(bytes) : bytes;
    if (this.#error) throw this.#error;
    return this.#text.end() || null;
  }

  cancel(): void {
    this.#stream.destroy();
    this.#incoming.destroy();
    this.#ledger.hold(-this.#queuedBytes);
    this.#chunks = [];
    this.#queuedBytes = 0;
  }

  #queue(chunk: Buffer): void {
    if (this.#stream.destroyed) return;
    // A body that trickles in must not cost an object for each byte.
    if (this.#chunks.push(chunk) >= MAX_CHUNKS) this.#chunks = [Buffer.concat(this.#chunks)];
    this.#queuedBytes += chunk.length;
    this.#ledger.hold(chunk.length);
    if (this.#queuedBytes >= READ_AHEAD_BYTES) this.#stream.pause();
    this.#wake?.();
  }

  async #until(bytes: number): Promise<void> {
    while (this.#queuedBytes < bytes && !this.#ended && !this.#error) {
      await new Promise<void>((wake) => {
        this.#wake = wake;
      });
    }
  }

  #take(): Buffer {
    this.#ledger.check();
    const bytes = this.#chunks.length === 1 ? (this.#chunks[0] as Buffer) : Buffer.concat(this.#chunks);
    this.#ledger.hold(-bytes.length);
    this.#chunks = [];
    this.#queuedBytes = 0;
    this.#stream.resume();
    return bytes;
  }
}
