/** The services that a guest's libraries use. */
import { templateCode, templateData } from './handlebars.js';
import { inspectFromTree } from './inspect.js';
import { signJwt } from './jwt.js';
import { parseArgs } from './parse-args.js';
import { matchesGlob, windowsPath } from './path.js';
import type { CodeService, Service } from './service.js';
import { changeUrl, parseUrl, spellDomain } from './url.js';

/**
 * A service whose first argument names an export of a module. The module is evaluated at the first call, so a worker
 * whose guests never need it starts without the part of Node behind it.
 */
function operationsOf(load: () => Record<string, Service>): Service {
  let operations: Map<string, Service> | undefined;
  return (run, operation: string, ...untrustedArgs: never[]) => {
    operations ??= new Map(Object.entries(load()));
    const serve = operations.get(operation);
    if (!serve) throw new TypeError('No such operation');
    return serve(run, ...untrustedArgs);
  };
}

/** For `libraryHost.call`. */
export const LIBRARY_SERVICES: Record<string, Service> = {
  crypto: operationsOf(() => require('./crypto/operations.js')),
  zlib: operationsOf(() => require('./zlib/operations.js')),
  'sign-jwt': signJwt,
  'template-data': templateData,
  inspect: inspectFromTree,
  'parse-url': parseUrl,
  'change-url': changeUrl,
  'spell-domain': spellDomain,
  'parse-args': parseArgs,
  'matches-glob': matchesGlob,
  'windows-path': windowsPath,
};

/** For `libraryHost.load`. */
export const GENERATORS: Record<string, CodeService> = { handlebars: templateCode };
