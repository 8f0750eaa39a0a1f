/** Gets a run's code ready for the guest runtime. Parsing spends the run's budget, and its result is kept. */
import type { Fault } from '../protocol/compiled-code.js';
import { MIB } from '../protocol/limits.js';
import { RunFlag } from '../protocol/messages.js';
import { place } from '../protocol/place.js';
import { encode } from '../protocol/value/encode.js';
import { COMPILING, grant } from './compile/allowance.js';
import { JAVASCRIPT, parseBounded, TYPESCRIPT } from './compile/bounded-parse.js';
import { asScript, type Compiled, type CompileOptions } from './compile/compiled.js';
import { mayBeJavaScript, needsParser } from './compile/needs-parser.js';
import { type Ending, failure, type Run } from './run.js';

const COMPILE_FLAGS = RunFlag.TypeScript | RunFlag.AllowEval | RunFlag.CheckOnly;
const SESSION = 2 ** 16;
const MODULES = 2 ** 17;
const LIVE_IMPORTS = 2 ** 18;

function compileOptions(run: Run): CompileOptions {
  return {
    typescript: run.has(RunFlag.TypeScript),
    allowEval: run.has(RunFlag.AllowEval),
    session: run.session !== 0,
    hasModules: run.modules.length + run.packages.length > 0,
    liveImports: run.packages.length > 0 || run.moduleSources.some((source) => source.mayRebind),
    mustParse: run.has(RunFlag.CheckOnly),
  };
}

/** What a source's compiled forms are kept by. */
const variantOf = (run: Run, { session, hasModules, liveImports }: CompileOptions): number =>
  (run.flags & COMPILE_FLAGS) | (session ? SESSION : 0) | (hasModules ? MODULES : 0) | (liveImports ? LIVE_IMPORTS : 0);

function parse(run: Run, options: CompileOptions): Compiled | Promise<Compiled> {
  const { text } = run.source;
  if (!options.typescript) return parseBounded(run, JAVASCRIPT, 'snippet', text, options);
  if (mayBeJavaScript(text)) {
    // That spares a trip to the compiler's thread, and half a second if the compiler has yet to be loaded.
    const compiled = parseBounded<Compiled>(run, JAVASCRIPT, 'snippet', text, { ...options, mustParse: true });
    if (!(compiled instanceof Promise) && !compiled.fault) return compiled;
  }
  const endGrant = grant(run, COMPILING, text.length);
  return Promise.resolve(parseBounded<Compiled>(run, TYPESCRIPT, 'snippet', text, options)).finally(endGrant);
}

/** Sets `run.compiled`, or gives the run's ending. */
export function prepare(run: Run): Ending | undefined | Promise<Ending | undefined> {
  const { source } = run;
  const options = compileOptions(run);
  const variant = variantOf(run, options);
  const known = source.snippets.get(variant);
  if (known) return accept(run, known);

  const keep = (compiled: Compiled): Ending | undefined => {
    source.snippets.set(variant, compiled);
    return accept(run, compiled);
  };
  if (!options.typescript && !needsParser(source.text, options)) return keep(asScript(source.text));

  const tooHard = (thrown: unknown): Ending => parserFailure(run, thrown as NodeJS.ErrnoException);
  try {
    const compiled = parse(run, options);
    return compiled instanceof Promise ? compiled.then(keep, tooHard) : keep(compiled);
  } catch (thrown) {
    return tooHard(thrown);
  }
}

/** Parses a source that was spared the parser. Its later runs get the result from the start. */
async function parseAfterAll(run: Run): Promise<Compiled> {
  const options = compileOptions(run);
  const variant = variantOf(run, options);
  const known = run.source.snippets.get(variant);
  if (known?.exports) return known;
  const compiled = await parse(run, { ...options, mustParse: true });
  // The engine may know syntax that the parser does not, so a fault is not kept.
  if (!compiled.fault) run.source.snippets.set(variant, compiled);
  return compiled;
}

/**
 * For a run whose code the engine may have refused. Gives the fault; or, if the source only had to be compiled, its
 * positions, a line end and its code. That is one string, so that no patched prototype can add to it.
 */
export async function prepareAgain(run: Run): Promise<Fault | string | undefined> {
  const compiled = await parseAfterAll(run);
  return compiled.beyondEval && !run.compiled?.isFunction ? `${compiled.positions}\n${compiled.code}` : compiled.fault;
}

/** For a run whose code went to `eval` as it was, and gave a function. */
export const endsInFunction = async (run: Run): Promise<boolean> => (await parseAfterAll(run)).endsInFunction === true;

function accept(run: Run, compiled: Compiled): Ending | undefined {
  if (compiled.fault) return syntaxFailure(run, compiled.fault);
  if (run.has(RunFlag.CheckOnly)) return { status: 'ok', wire: encode(compiled.exports, { name: 'exports' }) };
  if (compiled.code.length > maxCodeLength(run)) return { status: 'memory' };
  run.compiled = compiled;
  return undefined;
}

/** isolated-vm evaluates no more than an eighth of the memory limit at once. */
export const maxCodeLength = (run: Run): number => (run.memoryLimitMib * MIB) / 8 - 64;

function parserFailure(run: Run, thrown: NodeJS.ErrnoException): Ending {
  if (thrown.code === 'ERR_WORKER_OUT_OF_MEMORY') return { status: 'memory' };
  const message =
    thrown instanceof RangeError
      ? 'The source is nested too deeply'
      : `The source cannot be compiled: ${thrown.message}`;
  return syntaxFailure(run, { message, line: 1, column: 1 });
}

function syntaxFailure(run: Run, { message, line, column }: Fault): Ending {
  return failure({
    name: 'SyntaxError',
    message,
    stack: `SyntaxError: ${message}\n    at ${place(run, line, column)}`,
  });
}
