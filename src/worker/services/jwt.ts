/** Signs a token in the worker, which spares the guest loading jsonwebtoken. */

import { loadBundle } from '../on-demand.js';
import type { Run } from '../run.js';
import type * as Jwt from './on-demand/jwt.js';

let jwt: typeof Jwt | undefined;

export function signJwt(_run: Run, untrustedJson: unknown): string | undefined {
  jwt ??= loadBundle<typeof Jwt>('services/on-demand/jwt');
  return jwt.signWithSecret(untrustedJson);
}
