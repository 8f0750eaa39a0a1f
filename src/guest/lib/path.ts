/** The module `path`. A snippet has no folder of its own, so a relative path resolves against the root. */
import posix from 'untyped/path-browserify';
import { WINDOWS_PATH_FUNCTIONS } from '../../protocol/library-limits.js';
import { coded, string } from './shared/errors.js';

type Parts = Record<'root' | 'dir' | 'base' | 'name' | 'ext', string>;

const { format } = posix as { format(parts: unknown): string };

/** The package is Node 10's module. These are the answers that Node has changed since. */
const SINCE_NODE_10 = {
  format: (parts?: Partial<Parts>) =>
    format(parts?.ext && !`${parts.ext}`.startsWith('.') ? { ...parts, ext: `.${parts.ext}` } : parts),
  toNamespacedPath: (given: unknown) => given,
};

const path: Record<string, unknown> = { sep: '/', delimiter: ':' };
for (const [name, work] of Object.entries({ ...posix, ...SINCE_NODE_10 })) {
  if (typeof work !== 'function') continue;
  path[name] = (...args: never[]): unknown => {
    try {
      return Reflect.apply(work, posix, args);
    } catch (thrown) {
      throw thrown instanceof TypeError ? coded(thrown, 'ERR_INVALID_ARG_TYPE') : thrown;
    }
  };
}

/** It is seldom used, so the worker's Node answers. */
export const win32: Record<string, unknown> = { sep: '\\', delimiter: ';' };
for (const name of WINDOWS_PATH_FUNCTIONS)
  win32[name] = (...args: unknown[]) => libraryHost.call('windows-path', name, args);

for (const flavour of [path, win32]) {
  const matchesGlob = (given: unknown, pattern: unknown): boolean =>
    libraryHost.call('matches-glob', string(given, 'path'), string(pattern, 'pattern'), flavour === win32);
  Object.assign(flavour, { matchesGlob, posix: path, win32 });
}

export default path;
