/** Gets a program ready to run: compiles it, finds it already compiled, or checks its syntax. */

import { cutText } from '../../../protocol/cut-text.js';
import { MIB } from '../../../protocol/limits.js';
import type { ProcessResult, ProgramResult } from '../../../protocol/types.js';
import type { ProgramRequest } from '../../options.js';
import type { ExecutionReport } from '../execution.js';
import type { JailFactory } from '../jail-factory.js';
import type { Language } from '../language.js';
import { processResult, programResult } from '../result.js';
import { buildTask, ownTask, type Prepared, type Task, withCommand } from '../task.js';
import { cacheKey, ProgramCache } from './program-cache.js';
import { SharedBuilds } from './shared-builds.js';
import { type Sources, sourcesOf } from './sources.js';
import type { Files, Recipe } from './toolchains/toolchain.js';

/** Go's standard library takes a minute or two of CPU time, and a precompiled header is over 100 MiB. */
const SHARED_BUILD_LIMITS = {
  timeout: 900_000,
  cpuTimeout: 900_000,
  memoryLimit: 4096,
  diskLimit: 2048,
  processLimit: 512,
  outputLimit: 256 * MIB,
};

type Execute = (task: Task) => Promise<ExecutionReport>;

type Compiled = ExecutionReport & Pick<Prepared, 'runFlags'>;

/** The call that a build is for. */
export interface BuildCaller {
  execute: Execute;
  /** See `Sources.beside`. */
  beside?: Files;
  /** Stops waiting, with undefined, if the call is aborted. */
  until<T>(promise: Promise<T>): Promise<T | undefined>;
}

export interface Built extends Prepared {
  /** The result of building, as a run's. */
  result: ProgramResult;
}

/** Lines that name a build's first error, the surest first. */
const ERROR_LINES = [
  /\berror(\[\w+\])?: |undefined reference|multiple definition|^\w*Error\b|syntax error/i,
  /^\S+\.go:\d+|^\S*lua\S*: /,
];

/** What a failed build is called: the compiler's first error, or a checker's last word. */
function errorOf({ status, error, stdout, stderr }: ProcessResult): string {
  if (status === 'aborted' || status === 'busy') return error;
  if (status !== 'error') return `${error} while compiling`;
  const lines = (stderr || stdout).slice(0, 100_000).trim().split('\n');
  const [line] = ERROR_LINES.flatMap((pattern) => lines.find((each) => pattern.test(each)) ?? []);
  return line ?? (lines.at(-1) || error);
}

/** A failed build's output stands for the run's, so it takes the form that the run asked for. */
function asOutput({ cutOutput, outputEncoding }: ProgramRequest, text = ''): string {
  const kept = cutOutput ? cutText(text, Math.ceil(cutOutput / 2), Math.floor(cutOutput / 2)) : text;
  return outputEncoding === 'latin1' ? Buffer.from(kept).toString('latin1') : kept;
}

export class Builder {
  readonly #jail: JailFactory;
  readonly #executeShared: Execute;
  readonly #shared: SharedBuilds;
  readonly #cache = new ProgramCache<Compiled>();
  /** The compilers at work, by the key that their programs will have in the cache. */
  readonly #compiling = new Map<string, Promise<unknown>>();

  /** `executeShared` runs a task that belongs to no one call. */
  constructor(jail: JailFactory, executeShared: Execute) {
    this.#jail = jail;
    this.#executeShared = executeShared;
    this.#shared = new SharedBuilds(jail.view, (language, recipe) => this.#runRecipe(language, recipe));
  }

  async build(language: Language, request: ProgramRequest, caller: BuildCaller): Promise<Built> {
    const sources = sourcesOf(language, request, caller.beside);
    const task = buildTask(this.#jail, language, request, sources);
    const { files: program = [], runFlags, ...report } = await this.#cachedOrBuilt(task, sources, caller);
    const compile = processResult(report, task.request);
    // The figures and the exit code of a run are the program's, and after a failed build it never started.
    const { status, limit } = report;
    const [stdout, stderr] = [asOutput(request, report.stdout), asOutput(request, report.stderr)];
    const asRun = compile.success ? report : { status, limit, stdout, stderr, error: errorOf(compile) };
    const result = { ...programResult(asRun, task.request, this.#jail.backend.name), compile };
    return { result, sources, program, runFlags };
  }

  async #cachedOrBuilt(task: Task, sources: Sources, caller: BuildCaller): Promise<Compiled> {
    const key = cacheKey(task, this.#jail.view);
    if (key === undefined) return this.#compile(task, sources, caller);
    // If that compiler fails or its call is aborted, this call runs its own.
    const sameSource = this.#compiling.get(key);
    if (sameSource) await caller.until(sameSource);
    const cached = this.#cache.get(key);
    if (cached) return cached;

    const compiling = this.#compile(task, sources, caller).then((report) => {
      const parts = [report.stdout ?? '', report.stderr ?? '', ...(report.files ?? []).flat()];
      const bytes = parts.reduce((sum, part) => sum + Buffer.byteLength(part), 0);
      if (report.status === 'ok') this.#cache.add(key, report, bytes);
      return report;
    });
    const forget = () => this.#compiling.delete(key);
    this.#compiling.set(key, compiling.then(forget, forget));
    return compiling;
  }

  async #compile(task: Task, { texts }: Sources, caller: BuildCaller): Promise<Compiled> {
    const { language, request } = task;
    const { row, toolchain } = language;
    if (!row.compile) return caller.execute(task);
    // A command that wraps the compiler in another program is left as it is.
    const adapt = task.command[0] === language.binary ? toolchain.compile : undefined;
    const adapted = await adapt?.(task.command, {
      row,
      binary: language.binary as string,
      programs: language.programs,
      request,
      texts: [...texts.values()],
      shared: (recipe) => caller.until(this.#shared.folderOf(language, recipe)),
      inMemory: (recipe) => caller.until(this.#shared.filesOf(language, recipe)),
    });
    const report = await caller.execute(adapted ? withCommand(task, adapted) : task);
    if (report.status !== 'ok' || report.files?.length) return { ...report, runFlags: adapted?.runFlags };
    const error = 'The compiler made no program';
    return { ...report, status: 'error', error, stderr: `${report.stderr}${error}\n` };
  }

  async #runRecipe(language: Language, recipe: Recipe) {
    const task = ownTask(this.#jail, language, recipe, { ...SHARED_BUILD_LIMITS, collect: recipe.keep });
    const { status, files = [] } = await this.#executeShared(task);
    if (status === 'aborted' || status === 'crashed') return 'interrupted';
    return status === 'ok' && files.length > 0 ? files : 'failed';
  }
}
