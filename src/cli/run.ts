/** `glovebox run` */
import { Readable } from 'node:stream';
import {
  type LogLine,
  type ProgramResult,
  type ProgramRun,
  Sandbox,
  type SnippetResult,
  type SnippetRun,
} from '../index.js';
import { exitCodeOf } from './exit-codes.js';
import type { Source } from './failure.js';
import { interruptSignal } from './interrupt.js';
import { isSnippet } from './language.js';
import { parseInvocation } from './run-options.js';
import { byteWriter, flushOutput, inert, writeOutput } from './terminal.js';

const { stdout, stderr } = process;

function sourcesOf(
  { code, filename, lang, tenant, modules = {} }: SnippetRun,
  moduleFiles: Map<string, string>,
): Source[] {
  const own = filename ?? (lang === 'typescript' ? 'snippet.ts' : 'snippet.js');
  const name = tenant ? `${tenant}/${own}` : own;
  return [
    { name, file: name, code },
    ...Array.from(moduleFiles, ([name, file]) => ({ name, file, code: modules[name] as string })),
  ];
}

async function showSnippet(
  sandbox: Sandbox,
  run: SnippetRun,
  moduleFiles: Map<string, string>,
): Promise<SnippetResult> {
  const onLog = ({ level, text }: LogLine): void =>
    writeOutput(level === 'warn' || level === 'error' ? stderr : stdout, `${text}\n`);
  const result = await sandbox.run({ ...run, onLog });
  if (!result.success) {
    const { describeFailure } = await import('./failure.js');
    writeOutput(stderr, `${describeFailure(result, sourcesOf(run, moduleFiles))}\n`);
  } else if (result.value !== undefined) writeOutput(stdout, `${result.output}\n`);
  return result;
}

async function showProgram(sandbox: Sandbox, run: ProgramRun): Promise<ProgramResult> {
  const result = await sandbox.run({
    ...run,
    outputEncoding: 'latin1',
    onStdout: byteWriter(stdout),
    onStderr: byteWriter(stderr),
  });
  if (result.compile?.stderr) writeOutput(stderr, result.compile.stderr);
  // A program that exits by itself has said what it had to.
  if (!result.success && (result.status !== 'error' || result.signal))
    writeOutput(stderr, `glovebox: ${inert(result.error)}\n`);
  return result;
}

export default async function run(args: string[]): Promise<number> {
  const invocation = await parseInvocation(args);
  if (!invocation) {
    console.log((await import('./run-help.js')).HELP);
    return 0;
  }
  const signal = interruptSignal();
  const sandbox = new Sandbox({ ...invocation.sandbox, signal });
  const { run, moduleFiles } = invocation;
  try {
    if (invocation.json) {
      const { encodeResult } = await import('../service/result.js');
      const result = encodeResult(await sandbox.run(run), run.outputLimit);
      writeOutput(stdout, `${JSON.stringify(result)}\n`);
      return exitCodeOf(result);
    }
    return exitCodeOf(
      await (isSnippet(run.lang)
        ? showSnippet(sandbox, run as SnippetRun, moduleFiles)
        : showProgram(sandbox, run as ProgramRun)),
    );
  } finally {
    flushOutput();
    // Input that is still open would keep this process alive.
    if ('stdin' in run && run.stdin instanceof Readable) run.stdin.destroy();
    await sandbox.close();
  }
}
