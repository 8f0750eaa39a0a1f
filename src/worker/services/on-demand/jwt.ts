/** Signs the commonest kind of JWT for a guest, which then need not load the package. */
import { createSecretKey } from 'node:crypto';
import { MAX_JSON_ARGUMENT } from '../../../protocol/library-limits.js';
import { parseJson } from '../../../protocol/value/json.js';
import { text } from '../arguments.js';

type Arguments = [payload: unknown, key: unknown, options: { mutatePayload?: unknown }];

const sign: (payload: unknown, key: unknown, options: unknown) => string = require('jsonwebtoken/sign.js');

/** Undefined if the guest must do it: for a key that may be slow to read or use, a payload to change, or an error. */
export function signWithSecret(untrustedJson: unknown): string | undefined {
  const [payload, key, options] = parseJson(text(untrustedJson, MAX_JSON_ARGUMENT, 'The data')) as Arguments;
  if (typeof key !== 'string' || key === '' || key.includes('-----BEGIN') || options.mutatePayload) return undefined;
  try {
    return sign(payload, createSecretKey(key, 'utf8'), options);
  } catch {
    return undefined;
  }
}
