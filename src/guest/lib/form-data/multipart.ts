/** `multipart/form-data`, as the HTML standard writes it and RFC 7578 reads it. */
import type * as Blobs from '../blob.js';
import type { Bytes } from '../buffer/bytes.js';
import type * as Crypto from '../crypto.js';
import { joinBytes } from '../shared/bytes.js';
import { platform } from '../shared/platform.js';

export type Entry = [name: string, value: string | Blobs.File];

const blobs = libraryHost.library<typeof Blobs>('blob');

const withCrLf = (text: string): string => text.replace(/\r\n?|\n/g, '\r\n');
const quoted = (name: string): string => `"${name.replace(/[\n\r"]/g, encodeURIComponent)}"`;

export function encodeMultipart(entries: Entry[]): [Uint8Array, string] {
  // Data from outside must not be able to foresee it.
  const boundary = `----formdata-${libraryHost.library<typeof Crypto>('crypto').crypto.randomUUID()}`;
  const parts = entries.flatMap(([name, value]) => {
    const head = `--${boundary}\r\nContent-Disposition: form-data; name=${quoted(withCrLf(name))}`;
    if (typeof value === 'string') return [`${head}\r\n\r\n${withCrLf(value)}\r\n`];
    const type = value.type || 'application/octet-stream';
    return [`${head}; filename=${quoted(value.name)}\r\nContent-Type: ${type}\r\n\r\n`, blobs.contentOf(value), '\r\n'];
  });
  const encoder = new platform.TextEncoder();
  const bytes = [...parts, `--${boundary}--\r\n`].map((part) =>
    typeof part === 'string' ? encoder.encode(part) : part,
  );
  return [joinBytes(bytes), `multipart/form-data; boundary=${boundary}`];
}

const malformed = (): Error => new TypeError('Failed to parse body as FormData');

/** The parameters of a header's value, such as `name` in `form-data; name="a"`. */
function parametersOf(value: string): Map<string, string> {
  const found = value.matchAll(/;\s*([\w*-]+)=(?:"([^"]*)"|([^\s;"]*))/g);
  return new Map(found.map(([, name, inQuotes, bare]) => [`${name}`.toLowerCase(), inQuotes ?? bare ?? '']));
}

function decodePart(part: Bytes): Entry {
  const headEnd = part.indexOf('\r\n\r\n');
  if (headEnd < 0) throw malformed();
  const lines = part.toString('utf8', 0, headEnd).split('\r\n');
  const header = (name: string): string | undefined =>
    lines
      .find((line) => line.toLowerCase().startsWith(`${name}:`))
      ?.slice(name.length + 1)
      .trim();
  const parameters = parametersOf(header('content-disposition') ?? '');
  const [name, plainFilename] = ['name', 'filename'].map((key) =>
    parameters.get(key)?.replace(/%(0A|0D|22)/gi, decodeURIComponent),
  );
  if (name === undefined) throw malformed();
  const extended = /^utf-8'[^']*'(.*)/i.exec(parameters.get('filename*') ?? '')?.[1];
  const filename = extended === undefined ? plainFilename : decodeURIComponent(extended);
  const raw = part.subarray(headEnd + 4) as Bytes;
  const content =
    header('content-transfer-encoding') === 'base64' ? platform.Buffer.from(raw.toString(), 'base64') : raw;
  if (filename === undefined) return [name, content.toString()];
  return [name, new blobs.File([content], filename, { type: header('content-type') ?? 'text/plain' })];
}

export function* decodeMultipart(bytes: Uint8Array, contentType: string): Generator<Entry> {
  const { Buffer } = platform;
  const boundary = parametersOf(contentType).get('boundary');
  if (!boundary) throw malformed();
  // The first delimiter alone needs no line end before it.
  const body = Buffer.concat([Buffer.from('\r\n'), bytes]);
  const delimiter = Buffer.from(`\r\n--${boundary}`);
  for (let at = body.indexOf(delimiter); at >= 0; ) {
    const start = at + delimiter.length;
    const after = body.toString('latin1', start, start + 2);
    if (after === '--') return;
    at = body.indexOf(delimiter, start);
    if (after !== '\r\n' || at < 0) break;
    yield decodePart(body.subarray(start + 2, at) as Bytes);
  }
  throw malformed();
}
