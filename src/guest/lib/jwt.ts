/** `signJwt` and the module `jsonwebtoken`. The package runs here, on the guest's `crypto` and `Buffer`. */
import jwt from 'untyped/jsonwebtoken';
import { later } from './shared/later.js';

type Callback = (error: unknown, token?: string) => void;

/** Given a callback, the package would sign through Node's streams. */
export function signJwt(payload: unknown, key: unknown, options?: unknown, callback?: unknown): string | undefined {
  if (typeof options === 'function') return signJwt(payload, key, {}, options);
  if (typeof callback !== 'function') return jwt.sign(payload, key, options);
  later(callback as Callback, () => jwt.sign(payload, key, options));
  return undefined;
}

export default kernel.miniapps ? { sign: signJwt } : { ...jwt, sign: signJwt };
