/** C and C++. Most of the time that a contest solution takes to compile is spent on `bits/stdc++.h`. */
import { posix } from 'node:path';
import { LAUNCHER_IN_JAIL } from '../../../../jail/view.js';
import { type CompileContext, OWN_FOLDER, type Recipe, type Toolchain } from './toolchain.js';

const HEADER = 'bits/stdc++.h';

/**
 * The `compileArgs` that leave a precompiled header valid. GCC checks macros itself, and reads the real header if one
 * that it uses has changed. It does not check every other flag, and a mismatch could then change the program.
 */
const KEEPS_HEADER_VALID = /^-([DUl].+|w|s|static|W(?![pal],).+|pedantic(-errors)?)$/;

/** The row's own flags: its command, less the program, the input, the output and what is for the linker. */
function flagsOf(compile: string[]): string[] {
  const takesValue = (word: string | undefined) => word === '-o' || word === '-x';
  return compile.filter(
    (word, index) => index > 0 && !takesValue(word) && !takesValue(compile[index - 1]) && !/^-([lL]|Wl,)|\{/.test(word),
  );
}

function precompiledHeader({ row, binary }: CompileContext): Recipe {
  return {
    name: 'cpp-header',
    // GCC looks for HEADER.gch just before HEADER, in each folder. Where it cannot use the first, as on a second
    // #include, it reads this file, which leads on to the real one.
    files: [
      [HEADER, `#pragma GCC system_header\n#include_next <${HEADER}>\n`],
      ['all.h', `#include <${HEADER}>\n`],
    ],
    argv: [binary, ...flagsOf(row.compile ?? []), '-x', 'c++-header', 'all.h', '-o', `${HEADER}.gch`],
    keep: [HEADER, `${HEADER}.gch`],
    // The C library is upgraded apart from the compiler.
    dependsOn: ['/usr/include/features.h'],
  };
}

const HOOKS_OBJECT = 'stdio-hooks.o';

/** Flags that leave out the linker or the C library, or build for another processor. */
const LINKS_NO_USUAL_PROGRAM =
  /^-(c|S|E|r|shared|fsyntax-only|nostdlib|nostartfiles|nodefaultlibs|nolibc|m(16|x?32)|-?target.*)$/;

/** Keeps what a program has printed if it crashes. It is compiled apart, so that no flag of the caller's affects it. */
const stdioHooks = (binary: string): Recipe => ({
  name: 'stdio-hooks',
  argv: [binary, '-x', 'c', '-O2', '-fPIC', '-c', `${LAUNCHER_IN_JAIL}/stdio-hooks.c`, '-o', HOOKS_OBJECT],
  keep: [HOOKS_OBJECT],
});

export const gcc: Toolchain = {
  program: /(^|-)(gcc|cc|clang|(g|c|clang)\+\+)(-[\d.]+)?$/,
  packages: { debian: 'g++', conda: 'gxx' },
  libraries: ['.o', '.a', '.so'],
  headers: ['.h', '.hh', '.hpp', '.hxx', '.inc', '.ipp', '.tpp'],

  /** A source that another includes is compiled as part of that one. Linking it too would define its names twice. */
  linked(sources) {
    const included = new Set<string>();
    for (const [name, text] of sources) {
      for (const [, path = ''] of text.matchAll(/^[ \t]*#[ \t]*include[ \t]*"([^"\n]{1,1024})"/gm)) {
        included.add(posix.join(posix.dirname(name), path));
      }
    }
    return (name) => !included.has(name);
  },

  async compile(argv, context) {
    const { compileArgs = [], onlineJudge } = context.request;
    const usesHeader =
      /(^|[-/])g\+\+[^/]*$/.test(context.binary) &&
      compileArgs.every((word) => KEEPS_HEADER_VALID.test(word)) &&
      context.texts.some((text) => text.includes(HEADER));
    const folder = usesHeader && (await context.shared(precompiledHeader(context)));
    const files = argv.some((word) => LINKS_NO_USUAL_PROGRAM.test(word))
      ? undefined
      : await context.inMemory(stdioHooks(context.binary));
    const added = [
      ...(folder ? [`-I${folder}`] : []),
      ...(onlineJudge ? ['-DONLINE_JUDGE'] : []),
      ...(files ? ['-x', 'none', `${OWN_FOLDER}/${HOOKS_OBJECT}`] : []),
    ];
    return { argv: [...argv, ...added], files };
  },

  // The leak check of -fsanitize=address stops the threads with ptrace, which the jail refuses, and then fails the run.
  run: (argv) => ({ argv, env: { LSAN_OPTIONS: 'detect_leaks=0' } }),
};
