/** Turns a request into what one jail is to do: build the source, check it, or run it. */
import { type Workplace, workplaceIn } from '../../jail/view.js';
import { GloveboxError, invalidOption, tooLarge } from '../../protocol/errors.js';
import { MIB } from '../../protocol/limits.js';
import { SNIPPET_LANGUAGES } from '../languages.js';
import { type ProgramRequest, programRequest, sandboxSettings } from '../options.js';
import type { RunSummary } from '../result.js';
import { expand } from './build/expand.js';
import { refuseClash, type Sources, sourcesOf } from './build/sources.js';
import { type Command, type Files, OWN_FOLDER } from './build/toolchains/toolchain.js';
import type { JailFactory } from './jail-factory.js';
import { type Language, lackOf } from './language.js';

/** The least that a compiler gets. Limits that suit a run, such as a judge's, would be too small for it. */
const COMPILE_LIMITS = { cpuTimeout: 30_000, memoryLimit: 1024, processLimit: 128, diskLimit: 512, outputLimit: MIB };
/** A compiler is limited by CPU time, which a busy machine does not stretch. Its wall time only ends a hang. */
const COMPILE_WALL_PER_CPU = 4;
const MAX_BUILT_BYTES = 256 * MIB;
const PAGE_BYTES = 4096;

export interface Input {
  folder: string;
  name: string;
  data: string | Uint8Array;
  bytes: number;
  mode: number;
}

export interface Task {
  language: Language;
  /** With this task's own limits, input and callbacks. */
  request: ProgramRequest;
  workplace: Workplace;
  /** Without the request's `args`. */
  command: string[];
  /** The toolchain's variables, which the row's and the request's override. */
  env?: Record<string, string>;
  /** The main source or what was built from it comes first. */
  inputs: Input[];
  collectFrom: string;
  /** Whether `command` is the language's `run`, which a warm interpreter can stand in for. */
  isRun: boolean;
}

/** Code that has been through its language's compiler, or its check. */
export interface Prepared {
  sources: Sources;
  /** What the compiler made. Empty for a language that has none. */
  program: Files;
  /** What the toolchain has asked to be told when the program is run. */
  runFlags?: string[];
}

export function languageOf(jail: JailFactory, name: string): Language {
  const language = jail.languages.get(name);
  if (language?.binary) return language;
  const lack = language && lackOf(language);
  const names = [...SNIPPET_LANGUAGES.map(([snippet]) => snippet), ...jail.languages.keys()];
  const message = lack
    ? `${lack.what}. ${lack.fix}`
    : `Unknown language ${JSON.stringify(name.slice(0, 40))}. The languages here are: ${names.join(', ')}.`;
  throw new GloveboxError('GLOVEBOX_NO_LANGUAGE', message, { field: 'lang' });
}

const inputsIn = (folder: string, files: Files, mode = 0o644): Input[] =>
  files.map(([name, data]) => ({ folder, name, data, bytes: Buffer.byteLength(data), mode }));

/** The inputs for the files that are not code. `taken` are the names that the code has. */
function dataInputs({ cwd, sourceFolder, kind }: Workplace, data: Files, taken: string[]): Input[] {
  if (data.length > 0 && kind === 'readonly') throw invalidOption('files', `cannot go in ${cwd}, which is read-only`);
  if (cwd === sourceFolder) for (const name of taken) refuseClash(data, name);
  return inputsIn(cwd, data);
}

function checkFit(inputs: Input[], { diskLimit }: ProgramRequest): void {
  const pages = inputs.reduce((sum, { bytes }) => sum + Math.ceil(bytes / PAGE_BYTES), 0);
  if (pages * PAGE_BYTES > diskLimit * MIB) {
    throw tooLarge(inputs.length > 1 ? 'files' : 'code', `diskLimit, ${diskLimit} MiB`);
  }
}

/** The files that were given with the code, less the compiler's own, and over them those given for this run. */
function dataFor({ data, others }: Sources, { files = {} }: ProgramRequest): Files {
  const all = new Map([...data, ...Object.entries(files)]);
  for (const [name] of others) all.delete(name);
  return [...all];
}

/** `prepared` is needed for a compiled language. Where it is given, its code is run and not the request's. */
export function runTask(jail: JailFactory, language: Language, request: ProgramRequest, prepared?: Prepared): Task {
  const { row, toolchain } = language;
  const workplace = workplaceIn(jail.view, request.cwd);
  const sources = prepared?.sources ?? sourcesOf(language, request);
  const { names, code } = sources;
  const isBuilt = !!prepared && !!row.compile;
  const own = isBuilt
    ? inputsIn(workplace.sourceFolder, prepared.program, 0o755)
    : inputsIn(workplace.sourceFolder, [[names.file, code]]);
  const data = prepared ? dataFor(sources, request) : sources.data;
  const inputs = [...own, ...dataInputs(workplace, data, [isBuilt ? names.out : names.file])];
  // What a compiler built is the guest's doing, so that it does not fit is a result.
  if (!isBuilt) checkFit(inputs, request);

  const argv = expand(language, row.run, workplace.sourceFolder, names, request);
  const { argv: command, env } = toolchain.run?.(argv, request, prepared?.runFlags) ?? { argv };
  return { language, request, workplace, command, env, inputs, collectFrom: workplace.cwd, isRun: true };
}

function compileRequest({ row }: Language, given: ProgramRequest, collect: string[]): ProgramRequest {
  const { lang, code, tenant, cwd, compileArgs, onlineJudge } = given;
  const { timeout, cpuTimeout = timeout ?? COMPILE_LIMITS.cpuTimeout, memoryLimit } = row.compileLimits ?? {};
  const least = {
    ...COMPILE_LIMITS,
    cpuTimeout,
    timeout: timeout ?? cpuTimeout * COMPILE_WALL_PER_CPU,
    memoryLimit: memoryLimit ?? COMPILE_LIMITS.memoryLimit,
  };
  const limits = Object.entries(least).map(([name, value]) => [
    name,
    Math.max(value, given[name as keyof typeof least]),
  ]);
  return { lang, code, tenant, cwd, compileArgs, onlineJudge, collect, ...Object.fromEntries(limits) };
}

/** Compiles, or checks the syntax. The command is the row's, before its toolchain has added to it. */
export function buildTask(jail: JailFactory, language: Language, given: ProgramRequest, sources: Sources): Task {
  const { compile, check = ['/bin/true'] } = language.row;
  const { names, code, others, data, beside } = sources;
  const request = compileRequest(language, given, compile ? [names.out, `${names.out}/**`] : []);
  const workplace = workplaceIn(jail.view, request.cwd);
  const folder = workplace.sourceFolder;
  refuseClash(others, names.file);
  const inputs = [
    ...inputsIn(folder, [[names.file, code], ...others, ...beside]),
    ...dataInputs(workplace, data, compile ? [names.file, names.out] : [names.file]),
  ];
  checkFit(inputs, request);
  const argv = expand(language, compile ?? check, folder, names, request);
  const command = compile ? argv : (language.toolchain.check?.(argv) ?? argv);
  return { language, request, workplace, command, inputs, collectFrom: folder, isRun: false };
}

/** `task`, with its command as a toolchain has changed it. */
export function withCommand(task: Task, { argv, env, files = [] }: Command): Task {
  return { ...task, command: argv, env, inputs: [...task.inputs, ...inputsIn(OWN_FOLDER, files)] };
}

/** A command of Glovebox's own, in an empty folder. It takes nothing from any run, nor the sandbox's defaults. */
export function ownTask(
  jail: JailFactory,
  language: Language,
  { argv, env, files = [] }: Command,
  options: Partial<Omit<ProgramRequest, 'lang'>> = {},
): Task {
  const request = programRequest(sandboxSettings({}), {
    ...options,
    lang: language.name,
    code: '',
    cwd: OWN_FOLDER,
    env,
  });
  const workplace = workplaceIn(jail.view, OWN_FOLDER);
  const inputs = inputsIn(OWN_FOLDER, files);
  return { language, request, workplace, command: argv, inputs, collectFrom: OWN_FOLDER, isRun: false };
}

/** What a task may bring back beyond its output limit: a built program is not output. */
export const extraCollectBytes = (task: Task): number => (task.isRun ? 0 : MAX_BUILT_BYTES);

/** The whole environment. The caller's variables win, but Node keeps the option that leads it to the gateway. */
export function environmentOf(
  task: Pick<Task, 'language' | 'request' | 'env'>,
  networkEnv: Record<string, string>,
): Record<string, string> {
  const { language, request } = task;
  const env = { ...task.env, ...language.env, ...networkEnv, ...request.env };
  const given = request.env?.NODE_OPTIONS ?? language.env.NODE_OPTIONS;
  if (given && networkEnv.NODE_OPTIONS) env.NODE_OPTIONS = `${networkEnv.NODE_OPTIONS} ${given}`;
  return env;
}

const LAST_WORDS_CHARS = 200_000;

/** A runtime whose heap is sized from `memoryLimit` reaches that limit by itself, before the supervisor sees it passed. */
export function withHeapLimit<Report extends RunSummary & { stderr?: string }>(
  report: Report,
  { toolchain }: Language,
): Report {
  if (report.status !== 'error' || !toolchain.heapIsFull?.test(report.stderr?.slice(-LAST_WORDS_CHARS) ?? ''))
    return report;
  return { ...report, status: 'memory', error: undefined };
}
