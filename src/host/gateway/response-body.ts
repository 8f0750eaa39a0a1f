/** A response's body, unpacked and handed over only as fast as the snippet reads it. */
import type { IncomingMessage } from 'node:http';
import { pipeline, type Readable, type Transform } from 'node:stream';
import { constants, createBrotliDecompress, createGunzip, createInflate } from 'node:zlib';
import type { Target } from './hosts.js';
import type { Ledger } from './ledger.js';
import { failed, NetworkError } from './network-error.js';

const KIB = 1024;
const MAX_CODINGS = 3;
/** Enough to make a round trip to the worker worth its cost, and little enough not to hold up other runs. */
const MAX_CHUNK_BYTES = 1024 * KIB;

interface Decoder {
  create(): Transform;
  /** The most host memory that one takes, whatever the server sends. */
  bytes: number;
}

// As in browsers, a stream with no closing marker is not an error. HTTP's own framing shows a cut connection.
const zlibOptions = { chunkSize: 64 * KIB, finishFlush: constants.Z_SYNC_FLUSH };
const brotliOptions = { chunkSize: 64 * KIB, finishFlush: constants.BROTLI_OPERATION_FLUSH };
const gzip: Decoder = { create: () => createGunzip(zlibOptions), bytes: 256 * KIB };

const DECODERS = new Map<string, Decoder>([
  ['gzip', gzip],
  ['x-gzip', gzip],
  ['deflate', { create: () => createInflate(zlibOptions), bytes: 256 * KIB }],
  ['br', { create: () => createBrotliDecompress(brotliOptions), bytes: 17 * KIB * KIB }],
]);

/** What servers are offered. Brotli is unpacked if it comes, but not asked for, because of its window of 16 MiB. */
export const ACCEPT_ENCODING = 'gzip, deflate';

/** In the order to apply them. As the Fetch standard says, a body with an unknown coding is left as it is. */
function decodersFor({ headers }: IncomingMessage): Decoder[] {
  const codings = headers['content-encoding']?.toLowerCase().split(',') ?? [];
  if (codings.length > MAX_CODINGS) throw new NetworkError('EPROTO', 'The response is compressed too many times over');
  const decoders = codings.reverse().map((coding) => DECODERS.get(coding.trim()));
  return decoders.includes(undefined) ? [] : (decoders as Decoder[]);
}

export class ResponseBody {
  readonly #incoming: IncomingMessage;
  readonly #target: Target;
  readonly #ledger: Ledger;
  #stream: Readable;
  #wake: (() => void) | undefined;

  constructor(incoming: IncomingMessage, target: Target, ledger: Ledger) {
    this.#incoming = incoming;
    this.#target = target;
    this.#ledger = ledger;
    this.#stream = incoming;
    for (const { create, bytes } of decodersFor(incoming)) {
      const release = ledger.hold(bytes);
      // Every stage is counted: an inner one can swell and still give the next nothing to pass on.
      const decoder = create().prependListener('data', (chunk: Buffer) => this.#count(chunk));
      this.#stream = pipeline(this.#stream, decoder.once('close', release), () => {});
    }
    const wake = (): void => this.#wake?.();
    this.#stream.on('readable', wake).on('end', wake).on('error', wake).on('close', wake);
  }

  /** Whether the last byte has been taken. */
  get done(): boolean {
    const stream = this.#stream;
    return stream.readableEnded || (stream === this.#incoming && this.#incoming.complete && !stream.readableLength);
  }

  /** The bytes that have arrived, without waiting. They may be a view of memory that Node uses for other things. */
  take(): Buffer {
    const chunks: Buffer[] = [];
    for (let size = 0; size < MAX_CHUNK_BYTES; ) {
      const chunk: Buffer | null = this.#stream.read();
      if (chunk === null) break;
      chunks.push(chunk);
      size += chunk.length;
    }
    this.#ledger.check();
    return chunks.length === 1 ? (chunks[0] as Buffer) : Buffer.concat(chunks);
  }

  /** Waits for at least one byte, or the end. */
  async read(): Promise<Buffer> {
    for (;;) {
      const bytes = this.take();
      if (bytes.length > 0 || this.done) return bytes;
      if (this.#stream.destroyed) throw failed(this.#target, this.#stream.errored ?? {});
      await new Promise<void>((wake) => {
        this.#wake = wake;
      });
    }
  }

  cancel(): void {
    this.#stream.destroy();
    this.#incoming.destroy();
  }

  #count(chunk: Buffer): void {
    this.#ledger.countBytes(chunk.length);
  }
}
