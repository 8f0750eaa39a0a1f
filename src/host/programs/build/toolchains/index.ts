import { basename } from 'node:path';
import { gcc } from './gcc.js';
import { go } from './go.js';
import { java } from './java.js';
import { node } from './node.js';
import { guardedStackMib, type Toolchain, withFlags } from './toolchain.js';

const rust: Toolchain = {
  program: /^rustc$/,
  packages: { debian: 'rustc', conda: 'rust' },
  needs: ['cc'],
  async compile(argv, { request: { compileArgs = [], onlineJudge } }) {
    // rustc refuses an option that is given twice, so the caller's edition must replace the row's.
    const own = compileArgs.some((word) => word.startsWith('--edition')) ? argv.indexOf('--edition=2021') : -1;
    const once =
      own > 0 && argv.findLastIndex((word) => word.startsWith('--edition')) > own ? argv.toSpliced(own, 1) : argv;
    return { argv: withFlags(once, onlineJudge ? ['--cfg', 'ONLINE_JUDGE'] : []) };
  },
};

const ruby: Toolchain = {
  program: /^ruby[\d.]*$/,
  packages: { debian: 'ruby', conda: 'ruby' },
  // The backtrace of a full stack takes several times the stack's own memory.
  run: (argv, request) => ({
    argv,
    env: { RUBY_THREAD_VM_STACK_SIZE: `${Math.floor(Math.max(1, guardedStackMib(request) / 2) * 2 ** 20)}` },
  }),
};

const TOOLCHAINS: Toolchain[] = [
  gcc,
  go,
  java,
  node,
  ruby,
  rust,
  { program: /^php[\d.]*$/, packages: { debian: 'php-cli', conda: 'php' } },
  { program: /^perl[\d.]*$/, packages: { debian: 'perl', conda: 'perl' } },
  { program: /^lua[\d.]*$/, packages: { debian: 'lua5.4', conda: 'lua' }, versionArgs: ['-v'] },
  { program: /^python[\d.]*$/, packages: { debian: 'python3', conda: 'python' } },
];

const PLAIN: Toolchain = { program: /^/ };

export const toolchainOf = (binary: string): Toolchain =>
  TOOLCHAINS.find(({ program }) => program.test(basename(binary))) ?? PLAIN;
