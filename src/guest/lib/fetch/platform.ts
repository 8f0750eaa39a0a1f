/** What `fetch` takes from other libraries, each only when it is needed. */
import type { Content } from '../../../protocol/fetch-calls.js';
import type * as Blobs from '../blob.js';
import type * as Forms from '../form-data.js';
import { platform } from '../shared/platform.js';

export const blobs = (): typeof Blobs => libraryHost.library('blob');
export const forms = (): typeof Forms => libraryHost.library('form-data');

export const toBytes = (content: Content): Uint8Array =>
  typeof content === 'string' ? new platform.TextEncoder().encode(content) : content;

/** Without a byte order mark, which the decoder drops too. */
export function toText(content: Content): string {
  if (typeof content !== 'string') return new platform.TextDecoder().decode(content);
  return content.startsWith('\ufeff') ? content.slice(1) : content;
}

export const absoluteUrl = (url: unknown): string => `${new platform.URL(`${url}`)}`;
