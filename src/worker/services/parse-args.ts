/** The guest's `util.parseArgs`, on Node's. */
import { MAX_JSON_ARGUMENT } from '../../protocol/library-limits.js';
import { checkSize } from './arguments.js';

export function parseArgs(_run: unknown, untrustedConfig: Record<string, unknown>): unknown {
  checkSize(untrustedConfig, MAX_JSON_ARGUMENT, 'The configuration');
  // With no `args`, Node would read the worker's own.
  const config = { ...untrustedConfig, args: untrustedConfig.args ?? [] };
  return process.getBuiltinModule('node:util').parseArgs(config as object);
}
