/** V8 sizes its heap from the machine's memory, so garbage alone would pass a run's limit. */
import { basename } from 'node:path';
import { guardedStackMib, MIN_HEAP_MIB, RUNTIME_MIB, type Toolchain, withFlags } from './toolchain.js';

/** Native code needs some of the stack beyond V8's own limit. */
const NATIVE_STACK_KIB = 256;

export const node: Toolchain = {
  program: /^node(js)?$/,
  packages: { debian: 'nodejs', conda: 'nodejs' },
  run(argv, request) {
    if (!node.program.test(basename(argv[0] as string))) return { argv };
    const semiSpace = Math.min(8, Math.ceil(request.memoryLimit / 64));
    // The young generation takes three times its semi-space.
    const oldSpace = Math.max(MIN_HEAP_MIB, Math.floor(request.memoryLimit - RUNTIME_MIB - 3 * semiSpace));
    const flags = [
      `--max-semi-space-size=${semiSpace}`,
      `--max-old-space-size=${oldSpace}`,
      '--heap-growing-percent=50',
      `--stack-size=${Math.floor(guardedStackMib(request) * 1024) - NATIVE_STACK_KIB}`,
    ];
    return { argv: withFlags(argv, flags) };
  },
  heapIsFull: /^FATAL ERROR: .*JavaScript heap out of memory$/m,
};
