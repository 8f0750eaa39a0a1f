/** The guest's `URL`, on Node's parser. */
import { domainToASCII, domainToUnicode } from 'node:url';
import { overLimit, text } from './arguments.js';

const MAX_URL_LENGTH = 1024 * 1024;
/** Converting an international host name takes quadratic time. DNS itself stops at 253 characters. */
const MAX_HOST_LENGTH = 1024;

const SETTABLE = ['protocol', 'username', 'password', 'host', 'hostname', 'port', 'pathname', 'search', 'hash'];
/** Whatever a parser could take for the authority of a URL whose host it would convert. */
const AUTHORITY = /^[\0- ]*(?:blob:[\0- ]*)?(?:(?:https?|wss?|ftp|file):[/\\]*|[/\\]{2,})([^/\\?#]*)/i;

function checked(untrusted: unknown): string {
  const url = text(untrusted, MAX_URL_LENGTH, 'A URL');
  if (url.length <= MAX_HOST_LENGTH) return url;
  const authority = AUTHORITY.exec(url.replace(/[\t\n\r]/g, ''))?.[1] ?? '';
  // A long token may stand before the host, as its password.
  if (authority.length - authority.lastIndexOf('@') - 1 > MAX_HOST_LENGTH) {
    throw overLimit('A host name', `${MAX_HOST_LENGTH} characters`);
  }
  return url;
}

function partsOf(url: URL): object {
  const { href, origin, protocol, username, password, host, hostname, port, pathname, search, hash } = url;
  return { href, origin, protocol, username, password, host, hostname, port, pathname, search, hash };
}

export function parseUrl(_run: unknown, input: unknown, base: unknown): object | undefined {
  const url = URL.parse(checked(input), base === null ? undefined : checked(base));
  return url ? partsOf(url) : undefined;
}

export function changeUrl(_run: unknown, href: unknown, name: string, value: unknown): object {
  if (!SETTABLE.includes(name)) throw new TypeError('No such part of a URL');
  const url = new URL(checked(href));
  if (name.startsWith('host')) text(value, MAX_HOST_LENGTH, 'A host name');
  Reflect.set(url, name, text(value, MAX_URL_LENGTH, 'A URL'));
  return partsOf(url);
}

export const spellDomain = (_run: unknown, domain: unknown, asAscii: unknown): string =>
  (asAscii ? domainToASCII : domainToUnicode)(text(domain, MAX_HOST_LENGTH, 'A host name'));
