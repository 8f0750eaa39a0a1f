import { join } from 'node:path';
import type { Run } from '../run.js';
import type { Service } from './service.js';

let operations: Map<string, Service> | undefined;

/** Calls an export of the crypto tool. */
export function crypto(run: Run, operation: string, ...untrustedArgs: never[]): unknown {
  operations ??= new Map(Object.entries(require(join(__dirname, 'tools/crypto.cjs'))));
  const serve = operations.get(operation);
  if (!serve) throw new TypeError('No such operation');
  return serve(run, ...untrustedArgs);
}
