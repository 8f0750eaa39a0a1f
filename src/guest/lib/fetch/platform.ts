/** What `fetch` takes from other libraries. It asks the kernel, since a snippet may declare a `URL` of its own. */
import type { Content } from '../../../protocol/fetch-calls.js';
import type * as Streams from '../web-streams.js';

export interface AbortSignal {
  aborted: boolean;
  reason: unknown;
  addEventListener(type: 'abort', listener: () => void): void;
  removeEventListener(type: 'abort', listener: () => void): void;
}

interface Text {
  TextEncoder: new () => { encode(text: string): Uint8Array };
  TextDecoder: new () => { decode(bytes: Uint8Array): string };
}

export const toBytes = (content: Content): Uint8Array =>
  typeof content === 'string' ? new (kernel.library<Text>('text').TextEncoder)().encode(content) : content;

/** Without a byte order mark, which the decoder drops too. */
export function toText(content: Content): string {
  if (typeof content !== 'string') return new (kernel.library<Text>('text').TextDecoder)().decode(content);
  return content.startsWith('\ufeff') ? content.slice(1) : content;
}

export function absoluteUrl(url: unknown): string {
  const { URL } = kernel.library<{ URL: new (url: string) => { href: string } }>('url');
  return new URL(`${url}`).href;
}

export function idleSignal(): AbortSignal {
  const { AbortController } = kernel.library<{ AbortController: new () => { signal: AbortSignal } }>('abort');
  return new AbortController().signal;
}

export const streams = (): typeof Streams => kernel.library('web-streams');
