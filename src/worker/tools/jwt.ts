/** Signs the commonest kind of JWT for a guest, which then need not load the package. */
import { createSecretKey } from 'node:crypto';
import { MAX_JSON_ARGUMENT } from '../../protocol/library-limits.js';
import { text } from '../services/arguments.js';

const sign: (payload: unknown, key: unknown, options: unknown) => string = require('jsonwebtoken/sign.js');

/** Undefined if the guest must do it: for a key that may be slow to read or use, a payload to change, or an error. */
export function signWithSecret(untrustedJson: unknown): string | undefined {
  const [payload, key, options] = JSON.parse(text(untrustedJson, MAX_JSON_ARGUMENT, 'The data'));
  if (typeof key !== 'string' || key === '' || key.includes('-----BEGIN') || options.mutatePayload) return undefined;
  try {
    return sign(payload, createSecretKey(key, 'utf8'), options);
  } catch {
    return undefined;
  }
}
