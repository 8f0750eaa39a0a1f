/** Which HTTP headers belong to one connection, and so are the gateway's to write. */

/** RFC 9110 section 7.6.1, and the headers that speak to a proxy. */
export const HOP_BY_HOP: ReadonlySet<string> = new Set([
  'connection',
  'keep-alive',
  'proxy-authenticate',
  'proxy-authorization',
  'proxy-connection',
  'te',
  'trailer',
  'transfer-encoding',
  'upgrade',
]);

/**
 * A guest that chose `host` could reach another site on the same server, and one that chose `content-length` could
 * hide a second request in the body of the first.
 */
export const SET_BY_GATEWAY: ReadonlySet<string> = new Set([...HOP_BY_HOP, 'host', 'content-length', 'expect']);

/** Names and values in turn, as in Node's `rawHeaders`. */
export type RawHeaders = string[];

const METHODS_WITHOUT_BODY = new Set(['GET', 'HEAD', 'DELETE', 'OPTIONS']);

/** Given no length, Node would send an empty POST in chunks, which many servers do not take. */
export const lengthHeader = (method: string, bytes: number): RawHeaders =>
  bytes > 0 || !METHODS_WITHOUT_BODY.has(method) ? ['content-length', `${bytes}`] : [];

/** The headers whose lower-case name is not among `names`. */
export function without(headers: RawHeaders, names: Pick<ReadonlySet<string>, 'has'>): RawHeaders {
  const kept: RawHeaders = [];
  for (let at = 0; at < headers.length; at += 2) {
    const name = headers[at] as string;
    if (!names.has(name.toLowerCase())) kept.push(name, headers[at + 1] as string);
  }
  return kept;
}
