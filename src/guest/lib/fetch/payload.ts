/** The bytes of a request or response: all here already, still coming, or in a stream that the snippet can see. */
import type { ReadableStream } from 'web-streams-polyfill';
import type { BodyPart, Content } from '../../../protocol/fetch-calls.js';
import type * as Blobs from '../blob.js';
import { bytesOf, joinBytes } from '../shared/bytes.js';
import { tagOf, wellFormed } from '../shared/interface.js';
import { platform, webStreams } from '../shared/platform.js';
import { blobs, forms, toBytes } from './platform.js';

export interface Parts {
  /** With `asText`, every part may come as text. */
  read(asText: boolean): Promise<BodyPart>;
  cancel?(): void;
}

type Stream = ReadableStream<Uint8Array>;

function partsOfStream(stream: Stream): Parts {
  const reader = stream.getReader();
  return {
    async read() {
      const { done, value } = await reader.read();
      if (!done && !(value instanceof Uint8Array)) throw new TypeError('A body stream must give Uint8Array chunks');
      return value ?? null;
    },
  };
}

/** As in Node, an async generator or a Node stream may give text or bytes. */
function partsOfIterable(iterable: AsyncIterable<unknown>): Parts {
  const iterator = iterable[Symbol.asyncIterator]();
  return {
    async read() {
      for (let step = await iterator.next(); !step.done; step = await iterator.next()) {
        // A copy, since its maker may fill the same memory again.
        const bytes = platform.Buffer.from(bytesOf(step.value) ?? step.value);
        if (bytes.length > 0) return new Uint8Array(bytes.buffer);
      }
      return null;
    },
    cancel: () => void iterator.return?.(),
  };
}

function onePart(content: Content): Parts {
  const left = content.length > 0 ? [content] : [];
  return { read: async () => left.pop() ?? null };
}

async function gather(parts: Parts, asText: boolean): Promise<Content> {
  const chunks: Uint8Array[] = [];
  let text = '';
  for (let content = await parts.read(asText); content !== null; content = await parts.read(asText)) {
    if (typeof content === 'string') text += content;
    else chunks.push(content);
  }
  return chunks.length > 0 ? joinBytes(chunks) : text;
}

const isWhole = (source: Content | Parts | undefined): source is Content =>
  typeof source === 'string' || source instanceof Uint8Array;

export class Payload {
  /** It is read through `#stream` once there is one. */
  readonly #source: Content | Parts | undefined;
  #stream: Stream | undefined;
  #isTaken = false;

  constructor(source: Content | Parts | undefined, stream?: Stream) {
    this.#source = source;
    this.#stream = stream;
  }

  /** The payload for a `body` option, and the content type that it implies. */
  static of(body: unknown): [Payload | null, type?: string] {
    if (body === null || body === undefined) return [null];
    const bytes = bytesOf(body);
    if (bytes) return [new Payload(joinBytes([bytes]))];
    switch (tagOf(body)) {
      case 'ReadableStream': {
        const payload = new Payload(undefined, body as Stream);
        payload.checkUnused();
        return [payload];
      }
      case 'Blob':
      case 'File':
        return [
          new Payload(
            blobs()
              .contentOf(body as Blobs.Blob)
              .slice(),
          ),
          (body as Blobs.Blob).type,
        ];
      case 'FormData': {
        const [encoded, type] = forms().encodeForm(body as never);
        return [new Payload(encoded), type];
      }
      case 'URLSearchParams':
        return [new Payload(`${body}`), 'application/x-www-form-urlencoded;charset=UTF-8'];
    }
    if (Symbol.asyncIterator in Object(body)) return [new Payload(partsOfIterable(body as AsyncIterable<unknown>))];
    return [new Payload(wellFormed(body)), 'text/plain;charset=UTF-8'];
  }

  get isUsed(): boolean {
    return this.#isTaken || (this.#stream !== undefined && webStreams().isDisturbed(this.#stream));
  }

  get stream(): Stream {
    if (this.#stream) return this.#stream;
    const source = this.#isTaken ? '' : (this.#source as Content | Parts);
    const parts: Parts = isWhole(source) ? onePart(source) : source;
    const read = async (): Promise<Uint8Array | null> => {
      const content = await parts.read(false);
      return content === null ? null : toBytes(content);
    };
    this.#stream = webStreams().byteStream(read, () => parts.cancel?.());
    // What has read the payload holds its stream for good.
    if (this.#isTaken) this.#stream.getReader();
    return this.#stream;
  }

  /** Everything that is left. A payload can be consumed once. */
  consume(asText: boolean): Content | Promise<Content> {
    this.checkUnused();
    this.#isTaken = true;
    if (this.#stream) return gather(partsOfStream(this.#stream), asText);
    return isWhole(this.#source) ? this.#source : gather(this.#source as Parts, asText);
  }

  /** A payload that takes the bytes over from this one. */
  transfer(): Payload {
    this.checkUnused();
    this.#isTaken = true;
    return new Payload(this.#source, this.#stream?.pipeThrough(new (webStreams().TransformStream)()));
  }

  /** Two payloads to use in place of this one. */
  split(): [Payload, Payload] {
    this.checkUnused();
    if (!this.#stream && isWhole(this.#source)) return [this, new Payload(this.#source.slice())];
    const [kept, given] = this.stream.tee();
    return [new Payload(undefined, kept), new Payload(undefined, given)];
  }

  checkUnused(): void {
    if (this.isUsed || this.#stream?.locked) throw new TypeError('The body has already been read');
  }
}
