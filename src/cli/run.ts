/** `glovebox run` */
import {
  type LogLine,
  type ProgramResult,
  type ProgramRun,
  Sandbox,
  type SnippetResult,
  type SnippetRun,
} from '../index.js';
import { exitCodeOf } from './exit-codes.js';
import { describeFailure } from './failure.js';
import { HELP, parseInvocation } from './run-options.js';
import { inert, writeOutput } from './terminal.js';

const { stdout, stderr } = process;

async function showSnippet(sandbox: Sandbox, run: SnippetRun): Promise<SnippetResult> {
  const onLog = ({ level, text }: LogLine): void =>
    writeOutput(level === 'warn' || level === 'error' ? stderr : stdout, `${text}\n`);
  const result = await sandbox.run({ ...run, onLog });
  const filename = run.filename ?? (run.lang === 'typescript' ? 'snippet.ts' : 'snippet.js');
  if (!result.success)
    console.error(describeFailure(result, run.code, run.tenant ? `${run.tenant}/${filename}` : filename));
  else if (result.value !== undefined) writeOutput(stdout, `${result.output}\n`);
  return result;
}

async function showProgram(sandbox: Sandbox, run: ProgramRun): Promise<ProgramResult> {
  const result = await sandbox.run({
    ...run,
    onStdout: (text) => writeOutput(stdout, text),
    onStderr: (text) => writeOutput(stderr, text),
  });
  if (result.compile?.stderr) writeOutput(stderr, result.compile.stderr);
  // A program that exits by itself has said what it had to.
  if (!result.success && (result.status !== 'error' || result.signal))
    console.error(`glovebox: ${inert(result.error)}`);
  return result;
}

export default async function run(args: string[]): Promise<number> {
  const invocation = await parseInvocation(args);
  if (!invocation) {
    console.log(HELP);
    return 0;
  }
  const interrupt = new AbortController();
  for (const signal of ['SIGINT', 'SIGTERM']) process.once(signal, () => interrupt.abort());
  const sandbox = new Sandbox({ ...invocation.sandbox, signal: interrupt.signal });
  const { run } = invocation;
  try {
    if (invocation.json) {
      const { encodeResult } = await import('../service/encode.js');
      const result = encodeResult(await sandbox.run(run), run.outputLimit ?? 8 * 2 ** 20);
      writeOutput(stdout, `${JSON.stringify(result)}\n`);
      return exitCodeOf(result);
    }
    const isSnippet = run.lang === 'javascript' || run.lang === 'typescript';
    return exitCodeOf(
      await (isSnippet ? showSnippet(sandbox, run as SnippetRun) : showProgram(sandbox, run as ProgramRun)),
    );
  } finally {
    await sandbox.close();
  }
}
