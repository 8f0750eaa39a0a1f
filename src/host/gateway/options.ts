/** Checks of the `network`, `proxy` and `tor` options. */
import { type Check, flag, integer, isRecord, listOf, must, shape, text } from '../../protocol/checks.js';
import { invalidOption } from '../../protocol/errors.js';
import { isHeaderValue, isToken } from '../../protocol/http-syntax.js';
import { SET_BY_GATEWAY } from './header-rules.js';
import { parsePattern, parseSecretKey, targetOfUrl } from './hosts.js';

const count = integer(0, Number.MAX_SAFE_INTEGER);

const pattern = must(
  'a host with an optional port, such as "api.example.com", "*.example.org:443", "10.0.0.0/24" or "*"',
  (value) => typeof value === 'string' && parsePattern(value) !== undefined,
);

/** No message here shows a value: the values are secrets, and errors get logged. */
const secretHeaders: Check = (value, field) => {
  if (!isRecord(value)) throw invalidOption(field, 'must be an object that maps hosts to headers');
  for (const [key, headers] of Object.entries(value)) {
    const hostField = `${field}.${key}`;
    if (!parseSecretKey(key)) {
      throw invalidOption(hostField, 'must be named for a host, such as "api.example.com" or "*.example.org:8443"');
    }
    if (!isRecord(headers)) throw invalidOption(hostField, 'must be an object of header names and values');
    for (const [name, secret] of Object.entries(headers)) {
      if (!isToken(name)) throw invalidOption(hostField, 'has a key that is not a header name');
      const headerField = `${hostField}.${name}`;
      if (SET_BY_GATEWAY.has(name.toLowerCase())) throw invalidOption(headerField, 'is a header that cannot be set');
      if (typeof secret !== 'string' || !isHeaderValue(secret.trim())) {
        throw invalidOption(headerField, 'must be a string: one line of Latin-1 text');
      }
    }
  }
};

export const checkNetwork: Check = shape([
  ['allow', listOf(pattern)],
  ['headers', secretHeaders],
  ['maxRequests', count],
  ['maxConnections', count],
  ['maxBytes', count],
]);

const torObject = shape([
  ['host', text],
  ['port', integer(1, 65535)],
  ['verify', flag],
]);

export const checkTor: Check = (value, field) => {
  if (typeof value !== 'boolean') torObject(value, field);
};

/** The message does not show the value, which may hold a password. */
const proxyUrl: Check = (value, field) => {
  const url = typeof value === 'string' ? URL.parse(value) : null;
  if (!url || !/^https?:$/.test(url.protocol) || !targetOfUrl(url)) {
    throw invalidOption(field, 'must be an http: or https: URL, such as "http://user:password@proxy.example:3128"');
  }
};

const proxyObject = shape([
  ['url', proxyUrl],
  ['bypass', listOf(pattern)],
  ['checksAddresses', flag],
]);

export const checkProxy: Check = (value, field) => {
  if (isRecord(value)) proxyObject(value, field);
  proxyUrl(isRecord(value) ? value.url : value, isRecord(value) ? `${field}.url` : field);
};
