import type { Run } from '../run.js';
import type * as Jwt from '../tools/jwt.js';
import { loadTool } from '../toolshop.js';
import type { Service } from './service.js';

let operations: Map<string, Service> | undefined;

/** Calls an export of the crypto tool. */
export function crypto(run: Run, operation: string, ...untrustedArgs: never[]): unknown {
  operations ??= new Map(Object.entries(loadTool<Record<string, Service>>('crypto')));
  const serve = operations.get(operation);
  if (!serve) throw new TypeError('No such operation');
  return serve(run, ...untrustedArgs);
}

let jwt: typeof Jwt | undefined;

export function signJwt(_run: Run, untrustedJson: unknown): string | undefined {
  jwt ??= loadTool<typeof Jwt>('jwt');
  return jwt.signWithSecret(untrustedJson);
}
