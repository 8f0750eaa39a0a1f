/** A snippet's request: checked as it comes from the worker, and rewritten by each redirect. */
import type { Content, RedirectMode } from '../../protocol/fetch-calls.js';
import { isHeaderValue, isToken } from '../../protocol/http-syntax.js';
import { type RawHeaders, SET_BY_GATEWAY, without } from './header-rules.js';
import { type Destination, destinationOf } from './http-client.js';
import { invalidRequest } from './network-error.js';
import { ACCEPT_ENCODING } from './response-body.js';

export interface FetchRequest {
  destination: Destination;
  method: string;
  headers: RawHeaders;
  body: Content | null;
  redirect: RedirectMode;
}

const MAX_HEADER_CHARS = 64 * 1024;
/** The Fetch standard's list. TRACE and TRACK make a server echo the request, secrets included. */
const FORBIDDEN_METHODS = new Set(['CONNECT', 'TRACE', 'TRACK']);
const REDIRECT_MODES: unknown[] = ['follow', 'manual', 'error'];
const ABOUT_THE_BODY = new Set(['content-encoding', 'content-language', 'content-location', 'content-type']);
const CREDENTIALS = new Set(['authorization', 'cookie']);
const DEFAULT_HEADERS = [
  ['accept', '*/*'],
  ['accept-encoding', ACCEPT_ENCODING],
  ['user-agent', 'glovebox'],
] as const;

const malformed = (): Error => invalidRequest('Malformed request');

function fetchable(untrustedUrl: string, base?: URL): Destination {
  const destination = destinationOf(untrustedUrl, base);
  const { url } = destination;
  if (url.username || url.password) throw invalidRequest('A URL cannot hold credentials: use an Authorization header');
  if (url.href.includes('#')) url.hash = '';
  return destination;
}

function checkHeaders(untrusted: unknown): RawHeaders {
  if (!Array.isArray(untrusted) || untrusted.length % 2 !== 0) throw malformed();
  const headers: RawHeaders = [];
  const names = new Set<string>();
  for (let at = 0, size = 0; at < untrusted.length; at += 2) {
    const [written, value] = [untrusted[at], untrusted[at + 1]];
    if (typeof written !== 'string' || typeof value !== 'string') throw malformed();
    size += written.length + value.length + 4;
    if (size > MAX_HEADER_CHARS) throw invalidRequest(`The headers are longer than ${MAX_HEADER_CHARS} characters`);
    if (!isToken(written) || !isHeaderValue(value)) {
      throw invalidRequest(`Invalid header ${JSON.stringify(written.slice(0, 100))}`);
    }
    const name = written.toLowerCase();
    // A snippet may decline compression, but not ask for a kind that would reach it still packed.
    if (SET_BY_GATEWAY.has(name) || (name === 'accept-encoding' && value !== 'identity')) continue;
    names.add(name);
    headers.push(name, value);
  }
  // Part of a compressed body cannot be unpacked.
  if (names.has('range')) names.add('accept-encoding');
  for (const [name, value] of DEFAULT_HEADERS) if (!names.has(name)) headers.push(name, value);
  return headers;
}

export function checkRequest([url, method, headers, body, redirect]: unknown[]): FetchRequest {
  if (typeof url !== 'string' || typeof method !== 'string' || !REDIRECT_MODES.includes(redirect)) throw malformed();
  if (body !== null && typeof body !== 'string' && !(body instanceof Uint8Array)) throw malformed();
  if (method.length > 64 || !isToken(method) || FORBIDDEN_METHODS.has(method.toUpperCase())) {
    throw invalidRequest(`The method ${JSON.stringify(method.slice(0, 64))} cannot be used`);
  }
  return {
    destination: fetchable(url),
    method: method.toUpperCase(),
    headers: checkHeaders(headers),
    body,
    redirect: redirect as RedirectMode,
  };
}

/** The request that a redirect calls for, by the Fetch standard's "HTTP-redirect fetch". */
export function redirected(request: FetchRequest, status: number, location: string): FetchRequest {
  // Node reads header bytes as Latin-1, and servers write locations in UTF-8.
  const destination = fetchable(Buffer.from(location, 'latin1').toString(), request.destination.url);
  const sameOrigin = destination.url.origin === request.destination.url.origin;
  const headers = sameOrigin ? request.headers : without(request.headers, CREDENTIALS);
  const { method } = request;
  const becomesGet = status === 303 ? method !== 'GET' && method !== 'HEAD' : status < 303 && method === 'POST';
  return becomesGet
    ? { ...request, destination, method: 'GET', headers: without(headers, ABOUT_THE_BODY), body: null }
    : { ...request, destination, headers };
}
