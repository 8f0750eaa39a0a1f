/** The bytes of a request or response: all here already, still coming, or in a stream that the snippet can see. */
import type { ReadableStream } from 'web-streams-polyfill';
import type { BodyPart, Content } from '../../../protocol/fetch-calls.js';
import { streams, toBytes } from './platform.js';

export interface Parts {
  /** With `asText`, every part may come as text. */
  read(asText: boolean): Promise<BodyPart>;
  cancel?(): void;
}

type Stream = ReadableStream<Uint8Array>;

const tagOf = (value: unknown): unknown => (value as Record<symbol, unknown>)[Symbol.toStringTag];

function partsOf(stream: Stream): Parts {
  const reader = stream.getReader();
  return {
    async read() {
      const { done, value } = await reader.read();
      if (!done && !(value instanceof Uint8Array)) throw new TypeError('A body stream must give Uint8Array chunks');
      return value ?? null;
    },
  };
}

function onePart(content: Content): Parts {
  const left = content.length > 0 ? [content] : [];
  return { read: async () => left.pop() ?? null };
}

async function gather(parts: Parts, asText: boolean): Promise<Content> {
  const chunks: Uint8Array[] = [];
  let text = '';
  let size = 0;
  for (let content = await parts.read(asText); content !== null; content = await parts.read(asText)) {
    if (typeof content === 'string') text += content;
    else {
      chunks.push(content);
      size += content.length;
    }
  }
  if (size === 0) return text;
  const whole = new Uint8Array(size);
  for (let chunk = chunks.pop(); chunk; chunk = chunks.pop()) {
    size -= chunk.length;
    whole.set(chunk, size);
  }
  return whole;
}

const isWhole = (source: Content | Parts | undefined): source is Content =>
  typeof source === 'string' || source instanceof Uint8Array;

export class Payload {
  /** It is read through `#stream` once there is one. */
  readonly #source: Content | Parts | undefined;
  #stream: Stream | undefined;
  used = false;

  constructor(source: Content | Parts | undefined, stream?: Stream) {
    this.#source = source;
    this.#stream = stream;
  }

  /** The payload for a `body` option, and the content type that it implies. */
  static of(body: unknown): [Payload | null, type?: string] {
    if (body === null || body === undefined) return [null];
    if (ArrayBuffer.isView(body)) {
      return [new Payload(new Uint8Array(body.buffer, body.byteOffset, body.byteLength).slice())];
    }
    if (body instanceof ArrayBuffer) return [new Payload(new Uint8Array(body).slice())];
    if (tagOf(body) === 'ReadableStream') return [new Payload(undefined, body as Stream)];
    const type = tagOf(body) === 'URLSearchParams' ? 'application/x-www-form-urlencoded' : 'text/plain';
    return [new Payload(`${body}`.toWellFormed()), `${type};charset=UTF-8`];
  }

  get stream(): Stream {
    if (this.#stream) return this.#stream;
    const source = this.used ? '' : (this.#source as Content | Parts);
    const parts: Parts = isWhole(source) ? onePart(source) : source;
    const underlying = {
      pull: async (controller: { enqueue(chunk: Uint8Array): void; close(): void }) => {
        this.used = true;
        const content = await parts.read(false);
        if (content === null) controller.close();
        else controller.enqueue(toBytes(content));
      },
      cancel: () => {
        this.used = true;
        parts.cancel?.();
      },
    };
    const library = streams();
    this.#stream = new library.ReadableStream<Uint8Array>(underlying, { highWaterMark: 0 });
    return this.#stream;
  }

  /** Everything that is left. A payload can be consumed once. */
  consume(asText: boolean): Content | Promise<Content> {
    this.#checkUnused();
    this.used = true;
    if (this.#stream) return gather(partsOf(this.#stream), asText);
    return isWhole(this.#source) ? this.#source : gather(this.#source as Parts, asText);
  }

  /** A payload that takes the bytes over from this one. */
  transfer(): Payload {
    this.#checkUnused();
    this.used = true;
    return new Payload(this.#source, this.#stream);
  }

  /** Two payloads to use in place of this one. */
  split(): [Payload, Payload] {
    this.#checkUnused();
    if (!this.#stream && isWhole(this.#source)) return [this, new Payload(this.#source.slice())];
    const [kept, given] = this.stream.tee();
    return [new Payload(undefined, kept), new Payload(undefined, given)];
  }

  #checkUnused(): void {
    if (this.used || this.#stream?.locked) throw new TypeError('The body has already been read');
  }
}
