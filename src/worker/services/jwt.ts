/** Signs a token in the worker, which spares the guest loading jsonwebtoken. */
import type { Run } from '../run.js';
import type * as Jwt from '../tools/jwt.js';
import { loadTool } from '../toolshop.js';

let jwt: typeof Jwt | undefined;

export function signJwt(_run: Run, untrustedJson: unknown): string | undefined {
  jwt ??= loadTool<typeof Jwt>('jwt');
  return jwt.signWithSecret(untrustedJson);
}
