/** A file as an MCP client takes it: an image for the model to see, or a resource that the client may show or save. */
import { isUtf8 } from 'node:buffer';
import { posix } from 'node:path';
import type { ContentBlock } from '@modelcontextprotocol/server';
import { MIB } from '../schemas.js';
import { imageType, MAX_IMAGE_BYTES } from './images.js';

/** In base64 this is 9.4 MiB. The SDK's clients close the connection on a message of 10 MiB. */
export const MAX_FILE_BYTES = 7 * MIB;

const OFFICE = 'application/vnd.openxmlformats-officedocument';

/** What code is commonly asked to make. Any other file is `text/plain` or `application/octet-stream`. */
const MIME_TYPES = new Map([
  ['.csv', 'text/csv'],
  ['.tsv', 'text/tab-separated-values'],
  ['.md', 'text/markdown'],
  ['.html', 'text/html'],
  ['.json', 'application/json'],
  ['.xml', 'application/xml'],
  ['.yaml', 'application/yaml'],
  ['.yml', 'application/yaml'],
  ['.svg', 'image/svg+xml'],
  ['.pdf', 'application/pdf'],
  ['.xlsx', `${OFFICE}.spreadsheetml.sheet`],
  ['.docx', `${OFFICE}.wordprocessingml.document`],
  ['.pptx', `${OFFICE}.presentationml.presentation`],
  ['.parquet', 'application/vnd.apache.parquet'],
  ['.zip', 'application/zip'],
  ['.gz', 'application/gzip'],
  ['.wav', 'audio/wav'],
  ['.mp3', 'audio/mpeg'],
  ['.mp4', 'video/mp4'],
]);

const BINARY = 'application/octet-stream';

const typeByName = (path: string): string | undefined => MIME_TYPES.get(posix.extname(path).toLowerCase());

/** The text, if a client that saves it gets the same bytes, and JSON's escapes leave it no longer than the largest blob. */
function asText(bytes: Buffer): string | undefined {
  if (bytes.includes(0) || !isUtf8(bytes)) return undefined;
  const text = bytes.toString();
  return Buffer.byteLength(JSON.stringify(text)) <= (MAX_FILE_BYTES * 4) / 3 ? text : undefined;
}

export const blobContent = (uri: string, bytes: Buffer, mimeType = BINARY): ContentBlock => ({
  type: 'resource',
  resource: { uri, mimeType, blob: bytes.toString('base64') },
});

export function fileContent(uri: string, path: string, bytes: Buffer): ContentBlock {
  const image = imageType(bytes);
  if (image && bytes.length <= MAX_IMAGE_BYTES)
    return { type: 'image', mimeType: image, data: bytes.toString('base64') };
  const mimeType = image ?? typeByName(path);
  // A small PDF can be all ASCII, and is still no text to read.
  const text = mimeType === 'application/pdf' ? undefined : asText(bytes);
  if (text === undefined) return blobContent(uri, bytes, mimeType);
  return { type: 'resource', resource: { uri, mimeType: mimeType ?? 'text/plain', text } };
}
