/** `path.matchesGlob`. A pattern can take exponential time, so this runs as a parser does, where it can be stopped. */
import { posix, win32 } from 'node:path';

export const matches = (pattern: string, { path, isWindows }: { path: string; isWindows: boolean }): boolean =>
  (isWindows ? win32 : posix).matchesGlob(path, pattern);

// Node loads its matcher at the first call, and being stopped half way through that would break it for good.
matches('*', { path: 'a', isWindows: false });
