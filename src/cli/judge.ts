/** `glovebox judge` */
import { existsSync } from 'node:fs';
import { dirname, join, posix } from 'node:path';
import { parseArgs } from 'node:util';
import {
  type CaseResult,
  type Comparison,
  type JudgeReport,
  type JuryProgram,
  languageNamed,
  Sandbox,
} from '../index.js';
import { EXIT_CODES } from './exit-codes.js';
import { numberFlag } from './flags.js';
import { interruptSignal } from './interrupt.js';
import { isSnippet, languageOf } from './language.js';
import { readInput, readText } from './read-input.js';
import { inert } from './terminal.js';
import { listFiles, pairFiles, readCases } from './test-folder.js';

const DEFAULT_CPU_MS = 5000;

const HELP = `Usage: glovebox judge FILE FOLDER [options]

Compiles a solution once, and runs it on each test in a folder: 1.in with 1.out or 1.ans, input1.txt with output1.txt.

  -l, --lang NAME          the language (default: by the file's extension)
  --cpu-timeout MS         CPU time for each case (default: --timeout, or ${DEFAULT_CPU_MS})
  -t, --timeout MS         wall time for each case (default: three times the CPU time, and a second)
  -m, --memory-limit MIB   memory for each case (default 512)
  --output-limit BYTES     stdout for each case (default 8 MiB)
  --compare HOW            lines (the default), tokens or exact
  --tolerance N            compare tokens, and let numbers differ by this much
  --checker FILE           a program that checks each output, in testlib's way
  --interactor FILE        a program that the solution talks to, in testlib's way
  --stop-on-failure        end at the first case that fails
  --json                   print the report as JSON, and no table

A header that a source includes in quotes, such as "testlib.h", is read from beside that source.

Examples:
  glovebox judge solution.cpp tests/ --cpu-timeout 1000 --memory-limit 256
  glovebox judge solution.py tests/ --checker check.cpp

Exit codes:
  0  accepted      1  not accepted      2  a mistake in the command      125  judge-error      130  interrupted`;

const text = { type: 'string' } as const;

const FLAGS = {
  lang: { ...text, short: 'l' },
  'cpu-timeout': text,
  timeout: { ...text, short: 't' },
  'memory-limit': { ...text, short: 'm' },
  'output-limit': text,
  compare: text,
  tolerance: text,
  checker: text,
  interactor: text,
  'stop-on-failure': { type: 'boolean' },
  json: { type: 'boolean' },
  help: { type: 'boolean', short: 'h' },
} as const;

/** Adds the files that `code` includes in quotes, and those that they include, as far as they lie in `root`. */
async function addHeaders(root: string, from: string, code: string, files: Record<string, Buffer>): Promise<void> {
  for (const [, included] of code.matchAll(/^[ \t]*#[ \t]*include[ \t]*"([^"\n]+)"/gm)) {
    const name = posix.join(from, included as string);
    if (name.startsWith('../') || Object.hasOwn(files, name) || !existsSync(join(root, name))) continue;
    const header = await readInput(join(root, name));
    files[name] = header;
    await addHeaders(root, posix.dirname(name), header.toString(), files);
  }
}

async function readProgram(file: string, given?: string): Promise<JuryProgram> {
  const code = await readText(file);
  const named = languageNamed(given ?? languageOf(file, code));
  // A solution reads its standard input, which only a program has.
  const lang = isSnippet(named) ? 'node' : named;
  const files = {};
  if (lang === 'c' || lang === 'cpp') await addHeaders(dirname(file), '.', code, files);
  // Node tells a module, and TypeScript, by the extension.
  const extension = /\.[cm][jt]s$/i.exec(file)?.[0].toLowerCase() ?? (named === 'typescript' && '.ts');
  return { lang, code, files, filename: extension ? `main${extension}` : undefined };
}

function comparison(compare: string | undefined, tolerance: string | undefined): Comparison | undefined {
  if (tolerance === undefined) return compare as Comparison | undefined;
  if ((compare ?? 'tokens') !== 'tokens') throw new Error('--tolerance compares tokens, so leave out --compare');
  if (!tolerance.trim() || !(Number(tolerance) >= 0)) throw new Error('--tolerance must be a number such as 1e-6');
  return { tolerance: Number(tolerance) };
}

/** Returns the function that prints one case. The header comes with the first. */
function tablePrinter(names: string[]): (result: CaseResult, index: number) => void {
  const width = names.reduce((widest, name) => Math.max(widest, inert(name).length), 'case'.length);
  const print = (name: string, verdict: string, cpu: string, memory: string, note: string): void =>
    console.log(
      `${inert(name).padEnd(width)}  ${verdict.padEnd(13)}  ${cpu.padStart(8)}  ${memory.padStart(8)}  ${inert(note)}`.trimEnd(),
    );
  return ({ name = '', verdict, cpuMs, memoryBytes, message }, index) => {
    if (index === 0) print('case', 'verdict', 'CPU', 'memory', '');
    const note = verdict === 'accepted' ? '' : message.replace(/\s*\n\s*/g, ' ');
    print(
      name.replaceAll('\n', ' '),
      verdict,
      `${Math.round(cpuMs)} ms`,
      `${Math.round(memoryBytes / 2 ** 20)} MiB`,
      note,
    );
  };
}

function summary({ verdict, message, compile, cases }: JudgeReport, total: number): string {
  if (verdict === 'compile-error')
    return `${inert(`${compile?.stdout}${compile?.stderr}`.trim())}\n\n${verdict}: ${inert(message)}`.trimStart();
  if (cases.length === 0) return `${verdict}: ${inert(message)}`;
  return `\n${verdict}: ${cases.filter((each) => each.verdict === 'accepted').length} of ${total} cases passed`;
}

export default async function judge(args: string[]): Promise<number> {
  const { values: flags, positionals } = parseArgs({ args, options: FLAGS, allowPositionals: true });
  if (flags.help) {
    console.log(HELP);
    return 0;
  }
  const [file, folder] = positionals;
  if (file === undefined || folder === undefined || positionals.length > 2) {
    throw new Error('Give a solution and a folder of tests. See "glovebox judge --help".');
  }
  const timeout = numberFlag('timeout', flags.timeout);
  const cpuTimeout = numberFlag('cpu-timeout', flags['cpu-timeout']) ?? timeout ?? DEFAULT_CPU_MS;
  const options = {
    ...(await readProgram(file, flags.lang)),
    cpuTimeout,
    timeout: timeout ?? 3 * cpuTimeout + 1000,
    memoryLimit: numberFlag('memory-limit', flags['memory-limit']),
    outputLimit: numberFlag('output-limit', flags['output-limit']),
    compare: comparison(flags.compare, flags.tolerance),
    checker: flags.checker === undefined ? undefined : await readProgram(flags.checker),
    interactor: flags.interactor === undefined ? undefined : await readProgram(flags.interactor),
    stopOnFailure: flags['stop-on-failure'],
  };
  const tests = pairFiles(listFiles(folder), !options.checker && !options.interactor);
  for (const path of tests.unpaired)
    console.error(`glovebox: ${inert(JSON.stringify(path))} has no partner, and is left out`);
  if (tests.pairs.length === 0) {
    throw new Error(
      `${JSON.stringify(folder)} has no tests. Name them like 1.in and 1.out, or input1.txt and output1.txt.`,
    );
  }
  const cases = await readCases(folder, tests);

  const signal = interruptSignal();
  const sandbox = new Sandbox();
  try {
    const onCase = flags.json ? undefined : tablePrinter(tests.pairs.map(({ name }) => name));
    const report = await sandbox.judge({ ...options, cases, onCase, signal });
    console.log(flags.json ? JSON.stringify(report) : summary(report, cases.length));
    if (signal.aborted) return EXIT_CODES.aborted;
    if (report.verdict === 'judge-error') return EXIT_CODES.crashed;
    return report.verdict === 'accepted' ? EXIT_CODES.ok : EXIT_CODES.error;
  } finally {
    await sandbox.close();
  }
}
