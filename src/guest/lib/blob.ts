/** `Blob` and `File`. */
import type { ReadableStream } from 'web-streams-polyfill';
import { bytesOf, joinBytes } from './shared/bytes.js';
import { invalidType, needArguments } from './shared/errors.js';
import { dictionary, nameInterface, wellFormed } from './shared/interface.js';
import { platform, webStreams } from './shared/platform.js';

type Options = { type?: unknown; endings?: unknown; lastModified?: unknown } | null;

const CHUNK_BYTES = 64 * 1024;

/** A blob's own bytes, which must not be changed or handed to a snippet. */
export let contentOf: (blob: Blob) => Uint8Array;

const mediaType = (given: unknown = ''): string => (/^[ -~]*$/.exec(`${given}`)?.[0] ?? '').toLowerCase();

function partsOf(given: unknown): (Uint8Array | string)[] {
  if (Object(given) !== given || !(Symbol.iterator in (given as object)))
    throw invalidType('sources', 'a sequence', given);
  const parts: (Uint8Array | string)[] = [];
  for (const part of given as unknown[])
    parts.push(part instanceof Blob ? contentOf(part) : (bytesOf(part) ?? `${part}`));
  return parts;
}

/** A position as WebIDL's `[Clamp]` reads one: a half rounds to the even neighbour. */
function position(given: unknown): number | undefined {
  if (given === undefined) return undefined;
  const exact = +(given as number);
  return Math.abs(exact % 1) === 0.5 ? 2 * Math.round(exact / 2) : Math.round(exact);
}

export class Blob {
  #bytes: Uint8Array;
  readonly #type: string;

  static {
    contentOf = (blob) => blob.#bytes;
    nameInterface(Blob, 'Blob', ['size', 'type']);
  }

  constructor(sources: unknown = [], options: Options = null) {
    const parts = partsOf(sources);
    const given = dictionary(options, 'options');
    const endings = `${given.endings === undefined ? 'transparent' : given.endings}`;
    if (endings !== 'transparent' && endings !== 'native')
      throw new TypeError('"endings" must be "transparent" or "native"');
    this.#type = mediaType(given.type);
    const encode = (text: string): Uint8Array =>
      new platform.TextEncoder().encode(endings === 'native' ? text.replace(/\r\n?/g, '\n') : text);
    this.#bytes = joinBytes(parts.map((part) => (typeof part === 'string' ? encode(part) : part)));
  }

  get size(): number {
    return this.#bytes.length;
  }

  get type(): string {
    return this.#type;
  }

  slice(start?: unknown, end?: unknown, type?: unknown): Blob {
    const part = new Blob([], { type });
    part.#bytes = this.#bytes.subarray(position(start), position(end));
    return part;
  }

  async bytes(): Promise<Uint8Array> {
    return this.#bytes.slice();
  }

  async arrayBuffer(): Promise<ArrayBufferLike> {
    return this.#bytes.slice().buffer;
  }

  async text(): Promise<string> {
    return new platform.TextDecoder().decode(this.#bytes);
  }

  stream(): ReadableStream<Uint8Array> {
    let at = 0;
    const read = (): Uint8Array | null => {
      const chunk = this.#bytes.slice(at, at + CHUNK_BYTES);
      at += chunk.length;
      return chunk.length > 0 ? chunk : null;
    };
    return webStreams().byteStream(read);
  }
}

export class File extends Blob {
  readonly #name: string;
  readonly #lastModified: number;

  static {
    nameInterface(File, 'File', ['size', 'type', 'name', 'lastModified']);
  }

  constructor(...args: [sources: unknown, name: unknown, options?: Options]) {
    needArguments(args.length, 'fileBits', 'fileName');
    super(args[0] ?? null, args[2]);
    this.#name = wellFormed(args[1]);
    const { lastModified = libraryHost.now() } = args[2] ?? {};
    this.#lastModified = Math.trunc(Number(lastModified)) || 0;
  }

  get name(): string {
    return this.#name;
  }

  get lastModified(): number {
    return this.#lastModified;
  }
}
