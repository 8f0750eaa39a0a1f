/** The table of program languages. What a row cannot say as data is in host/programs/build/toolchains. */
import { extname } from 'node:path';
import type { LanguageRow } from '../protocol/language-row.js';

export type Rows = Record<string, LanguageRow>;
export type Row = LanguageRow & Required<Pick<LanguageRow, 'binary' | 'file' | 'run' | 'extensions'>>;

const shell = (binary: string, extensions: string[]): LanguageRow => ({
  binary,
  file: 'main.sh',
  extensions,
  run: ['{binary}', '{file}'],
  check: ['{binary}', '-n', '{file}'],
  // A shell takes a carriage return for part of the last word.
  unixLines: true,
});

const words = (command: string): string[] => command.split(' ');

const script = (binary: string, file: string, check: string[]): LanguageRow => ({
  binary,
  file,
  run: ['{binary}', '{file}'],
  check: ['{binary}', ...check, '{file}'],
  // Ruby warns of a CR in a shebang line. With only CR for line ends, Perl and Lua take the whole script for that line.
  unixLines: true,
});

/** `-x` names the language of the sources, which GCC would guess from extensions: it takes `.C` for C++. */
const gnu = (binary: string, language: string, standard: string, extensions: string[]): LanguageRow => ({
  binary,
  file: `main${extensions[0]}`,
  extensions,
  // `compileArgs` follow the sources because a library must come after what uses it.
  compile: words(
    `{binary} -std=${standard} -O2 -pipe -pthread -o {out} -x ${language} {file} {sources} -x none {compileArgs} -lm`,
  ),
  run: ['{out}'],
});

/** The working folder, for resources, and the jars in it. */
const CLASS_PATH = '.:*';

const BUILT_IN: Array<[string, LanguageRow]> = [
  [
    'python3',
    {
      binary: 'python3',
      file: 'main.py',
      // Unbuffered, so that output is live and a run that is killed has lost none.
      run: ['{binary}', '-u', '{file}'],
      check: ['{binary}', '-I', '-m', 'py_compile', '{file}'],
      warm: 'python',
    },
  ],
  [
    'node',
    {
      binary: process.execPath,
      file: 'main.js',
      // A file that ends in .js is a snippet unless the caller says otherwise.
      extensions: [],
      run: ['{binary}', '{file}'],
      check: ['{binary}', '--check', '{file}'],
      warm: 'node',
    },
  ],
  // Scripts named .sh commonly use bash's syntax, and bash runs the others too.
  ['bash', shell('bash', ['.sh', '.bash'])],
  ['sh', shell('sh', [])],
  ['c', gnu('gcc', 'c', 'gnu17', ['.c'])],
  ['cpp', gnu('g++', 'c++', 'gnu++20', ['.cpp', '.cc', '.cxx'])],
  [
    'java',
    {
      binary: 'javac',
      file: 'Main.java',
      compile: words(`{binary} -encoding UTF-8 -proc:none -cp ${CLASS_PATH} -d {out} {compileArgs} {file} {sources}`),
      // The serial collector needs the least memory and no threads, whose CPU time would be charged to the program.
      run: words(`java -XX:+UseSerialGC -XX:-UsePerfData -cp {out}:${CLASS_PATH} {mainClass}`),
    },
  ],
  [
    'go',
    {
      binary: 'go',
      file: 'main.go',
      unixLines: true,
      // Writing a debugger's tables takes a third of the linker's time. A panic's trace does not need them.
      compile: [
        ...words('{binary} build -buildmode=exe'),
        '-ldflags=-s -w',
        ...words('-o {out} {compileArgs} {file} {sources}'),
      ],
      run: ['{out}'],
      // With cgo, what `net` and `os/user` compile to would depend on which C compiler the host has.
      env: { CGO_ENABLED: '0' },
    },
  ],
  [
    'rust',
    {
      binary: 'rustc',
      file: 'main.rs',
      unixLines: true,
      // rustc finds the other sources by their `mod` lines.
      compile: words(
        '{binary} --edition=2021 --crate-type=bin --crate-name=main -Copt-level=2 -Cstrip=debuginfo -o {out} {compileArgs} {file}',
      ),
      run: ['{out}'],
    },
  ],
  ['ruby', script('ruby', 'main.rb', ['-c'])],
  // Without a php.ini, PHP would stop at 128 MiB whatever the run's limit. Its strings keep the source's line ends.
  ['php', { ...script('php', 'main.php', ['-l']), run: words('{binary} -d memory_limit=-1 {file}'), unixLines: false }],
  ['perl', script('perl', 'main.pl', ['-c'])],
  ['lua', script('lua', 'main.lua', ['-e', 'assert(loadfile(arg[0])) os.exit()'])],
];

export const isBuiltIn = (name: string): boolean => BUILT_IN.some(([known]) => known === name);

/** A built-in row, if there is one, with the caller's changes. */
function changed(builtIn: LanguageRow | undefined, changes: LanguageRow): Row {
  const given: LanguageRow = Object.fromEntries(Object.entries(changes).filter(([, value]) => value !== undefined));
  const row = { ...builtIn, ...given };
  // A `run` that takes the source itself, such as `go run {file}`, has no use for the built-in compiler.
  const runsSource = given.run?.some((word) => word.includes('{file}')) && !given.run.join().includes('{out}');
  if (runsSource && !given.compile) row.compile = undefined;
  const command = (row.compile ? given.compile : given.run) ?? ['{binary}'];
  if (!row.binary || !command.join().includes('{binary}')) row.binary = given.binary ?? command[0];
  // How an interpreter is started ahead of time holds only for that interpreter.
  if (command[0] !== '{binary}') row.warm = given.warm ?? false;
  row.extensions ??= [extname(row.file ?? '')].filter(Boolean);
  return row as Row;
}

/** The built-in rows with the caller's changes, then the caller's own. */
export function languageTable(rows: Rows = {}): Map<string, Row> {
  const builtIn = new Map(BUILT_IN);
  const given = new Map(Object.entries(rows));
  const names = new Set([...builtIn.keys(), ...given.keys()]);
  return new Map([...names].map((name) => [name, changed(builtIn.get(name), given.get(name) ?? {})]));
}

/** The program language of a file, by its extension in any case. The caller's own rows come first. */
export function languageOfFile(path: string, rows?: Rows): string | undefined {
  const extension = extname(path).toLowerCase();
  return [...languageTable(rows)].findLast(([, row]) => row.extensions.includes(extension))?.[0];
}
