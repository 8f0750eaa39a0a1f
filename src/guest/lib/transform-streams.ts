/** The standard pairs of a readable and a writable stream: for text, and for compression. */
import type {
  ReadableStream,
  ReadableStreamDefaultController,
  WritableStream,
  WritableStreamDefaultController,
} from 'web-streams-polyfill';
import type { CodecKind } from '../../protocol/zlib-calls.js';
import { bytesOf } from './shared/bytes.js';
import { coded, invalidType } from './shared/errors.js';
import { nameInterface } from './shared/interface.js';
import { platform, webStreams } from './shared/platform.js';
import { Codec, Pump } from './zlib/codec.js';

type Ends = { readable: ReadableStream; writable: WritableStream };

const web = webStreams();
const NO_BYTES = new Uint8Array(0);
/** Output that may wait unread. As in Node, a small input can be written and closed before anything reads. */
const UNREAD_BYTES = 64 * 1024;

class StreamPair {
  readonly #ends: Ends;

  constructor(ends: Ends) {
    this.#ends = ends;
  }

  get readable(): ReadableStream {
    return this.#ends.readable;
  }

  get writable(): WritableStream {
    return this.#ends.writable;
  }
}

/** A transform that passes on only what is not empty. */
function converting(convert: (chunk: unknown) => string | Uint8Array, finish: () => string | Uint8Array): Ends {
  const pass = (output: string | Uint8Array, controller: { enqueue(chunk: unknown): void }): void => {
    if (output.length > 0) controller.enqueue(output);
  };
  return new web.TransformStream({
    transform: (chunk, controller) => pass(convert(chunk), controller),
    flush: (controller) => pass(finish(), controller),
  });
}

function checkedBytes(chunk: unknown): Uint8Array {
  const bytes = bytesOf(chunk);
  if (!bytes) throw invalidType('chunk', 'an instance of ArrayBuffer, Buffer, TypedArray, or DataView', chunk);
  return bytes;
}

export class TextEncoderStream extends StreamPair {
  constructor() {
    const encoder = new platform.TextEncoder();
    /** The first half of a surrogate pair, whose second half may begin the next chunk. */
    let held = '';
    const convert = (chunk: unknown): Uint8Array => {
      const text = `${held}${chunk}`;
      held = /[\ud800-\udbff]/.test(text.slice(-1)) ? text.slice(-1) : '';
      return encoder.encode(text.slice(0, text.length - held.length));
    };
    super(converting(convert, () => encoder.encode(held)));
  }

  get encoding(): string {
    return 'utf-8';
  }
}

export class TextDecoderStream extends StreamPair {
  readonly #decoder: InstanceType<typeof platform.TextDecoder>;

  constructor(...args: ConstructorParameters<typeof platform.TextDecoder>) {
    const decoder = new platform.TextDecoder(...args);
    super(
      converting(
        (chunk) => decoder.decode(checkedBytes(chunk), { stream: true }),
        () => decoder.decode(),
      ),
    );
    this.#decoder = decoder;
  }

  get encoding(): string {
    return this.#decoder.encoding;
  }

  get fatal(): boolean {
    return this.#decoder.fatal;
  }

  get ignoreBOM(): boolean {
    return this.#decoder.ignoreBOM;
  }
}

const FORMATS = new Map<string, [packs: CodecKind, unpacks: CodecKind]>([
  ['gzip', ['Gzip', 'Gunzip']],
  ['deflate', ['Deflate', 'Inflate']],
  ['deflate-raw', ['DeflateRaw', 'InflateRaw']],
  ['brotli', ['BrotliCompress', 'BrotliDecompress']],
]);

/** The standard makes bad data a TypeError. A RangeError is the run's lack of memory, and stays one. */
const asStandard = (cause: unknown): unknown =>
  cause instanceof Error && cause.name === 'Error'
    ? coded(new TypeError(cause.message, { cause }), Reflect.get(cause, 'code'))
    : cause;

/** Not a TransformStream, which could not stop in the middle of a chunk that unpacks to gigabytes. */
function coding(format: unknown, direction: 0 | 1): Ends {
  const kind = FORMATS.get(`${format}`)?.[direction];
  if (!kind) {
    throw coded(new TypeError(`The format must be one of ${[...FORMATS.keys()].join(', ')}`), 'ERR_INVALID_ARG_VALUE');
  }
  const codec = new Codec(kind, {});
  let output: ReadableStreamDefaultController<Uint8Array>;
  let input: WritableStreamDefaultController;
  const pump = new Pump(codec, (bytes) => {
    output.enqueue(bytes);
    return (output.desiredSize ?? 0) > 0;
  });

  async function feed(chunk: unknown, step: 'write' | 'end'): Promise<void> {
    try {
      const bytes = checkedBytes(chunk).slice();
      await new Promise<void>((resolve, reject) =>
        pump.start(bytes, step, (error) => (error ? reject(error) : resolve())),
      );
      if (codec.hasIgnoredInput)
        throw coded(new TypeError('Data follows the end of the stream'), 'ERR_TRAILING_JUNK_AFTER_STREAM_END');
      if (step === 'end') output.close();
    } catch (thrown) {
      const error = asStandard(thrown);
      codec.close();
      output.error(error);
      throw error;
    }
  }

  const readable = new web.ReadableStream<Uint8Array>(
    {
      start(controller) {
        output = controller;
      },
      pull: () => pump.resume(),
      cancel(reason) {
        input.error(reason);
        pump.stop(reason ?? new TypeError('The stream was cancelled'));
      },
    },
    { highWaterMark: UNREAD_BYTES, size: (chunk) => chunk.length },
  );
  const writable = new web.WritableStream({
    start(controller) {
      input = controller;
    },
    write: (chunk) => feed(chunk, 'write'),
    close: () => feed(NO_BYTES, 'end'),
    abort(reason) {
      codec.close();
      output.error(reason);
    },
  });
  return { readable, writable };
}

export class CompressionStream extends StreamPair {
  constructor(format: unknown) {
    super(coding(format, 0));
  }
}

export class DecompressionStream extends StreamPair {
  constructor(format: unknown) {
    super(coding(format, 1));
  }
}

nameInterface(TextEncoderStream, 'TextEncoderStream');
nameInterface(TextDecoderStream, 'TextDecoderStream');
nameInterface(CompressionStream, 'CompressionStream');
nameInterface(DecompressionStream, 'DecompressionStream');
