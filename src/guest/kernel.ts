/** The names under which the runtime and `require` still reach library-host.ts. */
import type { LibraryHost } from './library-host.js';

export type { Clock, LibraryHost as Kernel } from './library-host.js';

declare global {
  const kernel: LibraryHost;
}
