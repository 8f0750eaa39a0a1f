/** V8 sizes its heap from the machine's memory, so garbage alone would pass a run's limit. */
import { basename } from 'node:path';
import { guardedStackMib, MIN_HEAP_MIB, RUNTIME_MIB, type Toolchain, withFlags } from './toolchain.js';

/** Native code needs some of the stack beyond V8's own limit. */
const NATIVE_STACK_KIB = 256;

/** Without this flag Node refuses `enum` and parameter properties. Not every version has it. */
const TRANSFORM_TYPES = '--experimental-transform-types';
const QUIETLY = '--disable-warning=ExperimentalWarning';

const isTypeScript = (argv: string[]): boolean => /\.[cm]?ts$/.test(argv.at(-1) as string);

/** Only of the host's own Node is it known which flags it takes. */
const canTransform = ([binary]: string[]): boolean =>
  binary === process.execPath && process.allowedNodeEnvironmentFlags.has(TRANSFORM_TYPES);

export const node: Toolchain = {
  program: /^node(js)?$/,
  packages: { debian: 'nodejs', conda: 'nodejs' },
  /** `node --check` reads TypeScript as JavaScript. */
  check(argv) {
    if (!isTypeScript(argv) || !argv.includes('--check')) return argv;
    const mode = canTransform(argv) ? 'transform' : 'strip';
    const source = "fs.readFileSync(process.argv[1], 'utf8')";
    const script = `require('node:module').stripTypeScriptTypes(${source}, { mode: '${mode}' })`;
    return [argv[0] as string, QUIETLY, '-e', script, argv.at(-1) as string];
  },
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
      ...(isTypeScript(argv) && canTransform(argv) ? [TRANSFORM_TYPES, QUIETLY] : []),
    ];
    return { argv: withFlags(argv, flags) };
  },
  heapIsFull: /^FATAL ERROR: .*JavaScript heap out of memory$/m,
};
