/** What requests and responses share: headers, and a body that can be read once. */
import type { Blob } from '../blob.js';
import type { FormData } from '../form-data.js';
import { Headers } from './headers.js';
import type { Payload } from './payload.js';
import { blobs, forms, toBytes, toText } from './platform.js';

/** Keys for what the files of this library share, and a snippet has no use for. */
export const PAYLOAD = Symbol('payload');
export const HEADERS = Symbol('headers');

export abstract class Message {
  [PAYLOAD]: Payload | null = null;
  /** Names and values in turn, until someone asks for them: most snippets never look at a response's headers. */
  [HEADERS]: Headers | string[] = [];

  get headers(): Headers {
    const raw = this[HEADERS];
    if (!Array.isArray(raw)) return raw;
    const headers = new Headers();
    for (let at = 0; at < raw.length; at += 2) headers.append(raw[at], raw[at + 1]);
    this[HEADERS] = headers;
    return headers;
  }

  get body(): Payload['stream'] | null {
    return this[PAYLOAD]?.stream ?? null;
  }

  get bodyUsed(): boolean {
    return this[PAYLOAD]?.isUsed ?? false;
  }

  async text(): Promise<string> {
    return toText((await this[PAYLOAD]?.consume(true)) ?? '');
  }

  async json(): Promise<unknown> {
    return JSON.parse(await this.text());
  }

  async bytes(): Promise<Uint8Array> {
    return toBytes((await this[PAYLOAD]?.consume(false)) ?? '');
  }

  async arrayBuffer(): Promise<ArrayBufferLike> {
    const bytes = await this.bytes();
    return (bytes.byteLength === bytes.buffer.byteLength ? bytes : bytes.slice()).buffer;
  }

  async blob(): Promise<Blob> {
    const type = this.headers.get('content-type')?.replace(/\s*;\s*/g, ';');
    return new (blobs().Blob)([await this.bytes()], { type });
  }

  async formData(): Promise<FormData> {
    return forms().decodeForm(await this.bytes(), this.headers.get('content-type') ?? '');
  }
}

/** Gives a message its body, and the content type that goes with it unless it has one. */
export function setBody(message: Message, [payload, type]: ReturnType<typeof Payload.of>): void {
  message[PAYLOAD] = payload;
  if (type && !message.headers.has('content-type')) message.headers.set('content-type', type);
}

export function shareBody<Copy extends Message>(original: Message, copy: Copy): Copy {
  const payload = original[PAYLOAD];
  if (payload) [original[PAYLOAD], copy[PAYLOAD]] = payload.split();
  return copy;
}
