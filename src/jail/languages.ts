/** The table of program languages. */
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
      // V8 paces its collector by the machine's memory, and would pass the run's limit with garbage alone.
      run: ['{binary}', '--max-semi-space-size=8', '--heap-growing-percent=50', '{file}'],
      check: ['{binary}', '--check', '{file}'],
      warm: 'node',
    },
  ],
  // Scripts named .sh commonly use bash's syntax, and bash runs the others too.
  ['bash', shell('bash', ['.sh', '.bash'])],
  ['sh', shell('sh', [])],
  [
    'c',
    {
      binary: 'gcc',
      file: 'main.c',
      compile: ['{binary}', '-std=gnu17', '-O2', '-pipe', '-pthread', '-o', '{out}', '{file}', '-lm'],
      run: ['{out}'],
    },
  ],
  [
    'cpp',
    {
      binary: 'g++',
      file: 'main.cpp',
      extensions: ['.cpp', '.cc', '.cxx'],
      compile: ['{binary}', '-std=gnu++20', '-O2', '-pipe', '-pthread', '-o', '{out}', '{file}'],
      run: ['{out}'],
    },
  ],
];

export const isBuiltIn = (name: string): boolean => BUILT_IN.some(([known]) => known === name);

/** The built-in rows with the caller's changes, then the caller's own. */
export function languageTable(rows: Rows = {}): Map<string, Row> {
  const table = new Map(BUILT_IN);
  for (const [name, row] of Object.entries(rows)) {
    const given = Object.entries(row).filter(([, value]) => value !== undefined);
    // How an interpreter is started ahead of time holds only for that interpreter.
    const other = row.run && row.run[0] !== '{binary}' && !row.compile && !table.get(name)?.compile;
    const own = other ? { binary: row.run?.[0], warm: false as const } : {};
    table.set(name, { ...table.get(name), ...own, ...Object.fromEntries(given) });
  }
  return new Map(
    [...table].map(([name, row]) => {
      const binary = row.binary ?? (row.compile ?? row.run)?.[0];
      const extensions = row.extensions ?? [extname(row.file ?? '')].filter(Boolean);
      return [name, { ...row, binary, extensions } as Row];
    }),
  );
}

/** The program language of a file, by its extension in any case. The caller's own rows come first. */
export function languageOfFile(path: string, rows?: Rows): string | undefined {
  const extension = extname(path).toLowerCase();
  return [...languageTable(rows)].findLast(([, row]) => row.extensions.includes(extension))?.[0];
}
