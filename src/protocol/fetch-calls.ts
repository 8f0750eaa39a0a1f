/** What a snippet's `fetch` asks of the gateway, and the replies. The guest picks an `id` for each fetch. */

export type RedirectMode = 'follow' | 'manual' | 'error';
/** Bytes, or text that stands for its UTF-8 encoding. */
export type Content = string | Uint8Array;

/** `headers` holds names and values in turn. */
export type FetchArguments = [url: string, method: string, headers: string[], body: Content | null, RedirectMode];

export type FetchCall =
  /** The reply is a FetchReply. */
  | [call: 'fetch', id: number, ...FetchArguments]
  /** The reply is a BodyPart. */
  | [call: 'read', id: number, asText: boolean]
  | [call: 'cancel', id: number];

/** Null at the end. A bare string crosses faster than one in a list. */
export type BodyPart = Content | null;

/** A small response takes one round trip. If `wholeBody` is null, the body is to be read. */
export type FetchReply = [
  status: number,
  statusText: string,
  headers: string[],
  url: string,
  redirected: boolean,
  wholeBody: Content | null,
];
