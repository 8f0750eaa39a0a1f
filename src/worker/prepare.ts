/** Gets a run's code ready for the guest runtime. Parsing spends the run's budget, and its result is kept. */
import { Script } from 'node:vm';
import { RunFlag } from '../protocol/messages.js';
import { place } from '../protocol/place.js';
import { type Ending, failure, type Run } from './run.js';
import { asScript, type Compiled, type CompileOptions, type Fault, needsParser } from './tools/compile/compiled.js';
import { useTool } from './toolshop.js';

const COMPILE_FLAGS = RunFlag.TypeScript | RunFlag.AllowEval | RunFlag.CheckOnly;
const SESSION = 2 ** 16;
const MODULES = 2 ** 17;
const LIVE_IMPORTS = 2 ** 18;
/** V8 checks a long source many times faster than the parser does, but it too holds up the worker. */
const CHECKED_BY_V8 = { from: 8 * 1024, to: 2 ** 20 * 1.5 };

export function compileOptions(run: Run): CompileOptions {
  return {
    typescript: run.has(RunFlag.TypeScript),
    allowEval: run.has(RunFlag.AllowEval),
    session: run.session !== 0,
    hasModules: run.modules.length > 0,
    liveImports: run.moduleSources.some((source) => source.mayRebind),
    mustParse: run.has(RunFlag.CheckOnly),
  };
}

/** Sets `run.compiled`, or gives the run's ending. */
export function prepare(run: Run): Ending | undefined | Promise<Ending | undefined> {
  const { source } = run;
  const options = compileOptions(run);
  const variant =
    (run.flags & COMPILE_FLAGS) |
    (options.session ? SESSION : 0) |
    (options.hasModules ? MODULES : 0) |
    (options.liveImports ? LIVE_IMPORTS : 0);
  const known = source.snippets.get(variant);
  if (known) return accept(run, known);

  const keep = (compiled: Compiled): Ending | undefined => {
    source.snippets.set(variant, compiled);
    return accept(run, compiled);
  };
  if (!needsParser(source.text, options, (text) => run.charge(() => isLongScript(text))))
    return keep(asScript(source.text));

  const tooHard = (thrown: unknown): Ending =>
    thrown instanceof RangeError
      ? syntaxFailure(run, { message: 'The source is nested too deeply', line: 1, column: 1 })
      : { status: 'memory' };
  try {
    const compiled = useTool<Compiled>(
      run,
      options.typescript ? 'typescript' : 'javascript',
      'snippet',
      source.text,
      options,
    );
    return compiled instanceof Promise ? compiled.then(keep, tooHard) : keep(compiled);
  } catch (thrown) {
    return tooHard(thrown);
  }
}

function isLongScript(text: string): boolean {
  try {
    return text.length > CHECKED_BY_V8.from && text.length < CHECKED_BY_V8.to && new Script(text) !== undefined;
  } catch {
    return false;
  }
}

function accept(run: Run, compiled: Compiled): Ending | undefined {
  if (compiled.fault) return syntaxFailure(run, compiled.fault);
  if (run.has(RunFlag.CheckOnly)) return { status: 'ok' };
  if (compiled.code.length > maxCodeLength(run)) return { status: 'memory' };
  run.compiled = compiled;
  return undefined;
}

/** isolated-vm evaluates no more than an eighth of the memory limit at once. */
export const maxCodeLength = (run: Run): number => (run.memoryLimitMib * 2 ** 20) / 8 - 64;

function syntaxFailure(run: Run, { message, line, column }: Fault): Ending {
  return failure({
    name: 'SyntaxError',
    message,
    stack: `SyntaxError: ${message}\n    at ${place(run, line, column)}`,
  });
}
