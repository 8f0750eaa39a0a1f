/** `signJwt` and the module `jsonwebtoken`. */
import type * as Package from './jsonwebtoken.js';
import { exactJson } from './jwt/exact-json.js';
import { later } from './shared/later.js';

const inGuest = (): typeof Package.jwt => libraryHost.library<typeof Package>('jsonwebtoken').jwt;

/** Plain claims and a secret go to the worker's copy of the package, which is loaded already. All else is done here. */
function sign(payload: unknown, key: unknown, options: unknown): string {
  const json = exactJson([payload, key, options ?? {}]);
  return (json && libraryHost.call<string | undefined>('sign-jwt', json)) || inGuest().sign(payload, key, options);
}

export function signJwt(payload: unknown, key: unknown, options?: unknown, callback?: unknown): string | undefined {
  if (typeof options === 'function') return signJwt(payload, key, {}, options);
  if (typeof callback !== 'function') return sign(payload, key, options);
  // Given the callback, the package would sign through Node's streams.
  later(callback as () => void, () => sign(payload, key, options));
  return undefined;
}

export default libraryHost.miniapps
  ? { sign: signJwt }
  : {
      sign: signJwt,
      verify: (...args: unknown[]): unknown => inGuest().verify(...args),
      decode: (...args: unknown[]): unknown => inGuest().decode(...args),
      get JsonWebTokenError() {
        return inGuest().JsonWebTokenError;
      },
      get NotBeforeError() {
        return inGuest().NotBeforeError;
      },
      get TokenExpiredError() {
        return inGuest().TokenExpiredError;
      },
    };
