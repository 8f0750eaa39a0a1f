/** Checks of the `network` and `tor` options. */
import { type Check, flag, integer, listOf, recordOf, shape, text } from '../../protocol/checks.js';

const count = integer(0, Number.MAX_SAFE_INTEGER);

export const checkNetwork: Check = shape([
  ['allow', listOf(text)],
  ['headers', recordOf(recordOf(text))],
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
