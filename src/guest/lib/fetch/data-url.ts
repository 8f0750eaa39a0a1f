/** `data:` URLs, which need no network. */
import type { FetchReply } from '../../../protocol/fetch-calls.js';
import type * as Buffers from '../buffer.js';
import { toBytes } from './platform.js';

export function readDataUrl(given: string): FetchReply {
  const url = given.trim().replace(/[\t\n\r]|#.*/gs, '');
  const comma = url.indexOf(',');
  if (comma < 0) throw new TypeError('A data: URL must have a comma before its data');
  const { Buffer, atob } = libraryHost.library<typeof Buffers>('buffer');
  const [type = '', base64] = url
    .slice('data:'.length, comma)
    .trim()
    .split(/(; *base64$)/i);
  // One character for each byte.
  let binary = Buffer.from(toBytes(url.slice(comma + 1)))
    .toString('latin1')
    .replace(/%([0-9a-f]{2})/gi, (_all, hex) => String.fromCharCode(Number.parseInt(hex, 16)));
  try {
    if (base64) binary = atob(binary);
  } catch (cause) {
    throw new TypeError('The data: URL is not valid base64', { cause });
  }
  const whole = type.startsWith(';') ? `text/plain${type}` : type;
  const contentType = /^[\w.+-]+\/[\w.+-]+ *(;[ -~]*)?$/.test(whole) ? whole : 'text/plain;charset=US-ASCII';
  return [200, 'OK', ['content-type', contentType], url, false, new Uint8Array(Buffer.from(binary, 'latin1'))];
}
