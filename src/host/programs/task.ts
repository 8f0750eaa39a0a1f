/** Turns a request into what one cell is to do: build the source, check it, or run it. */
import { type Workplace, workplaceIn } from '../../jail/view.js';
import { GloveboxError, invalidOption, tooLarge } from '../../protocol/errors.js';
import { MIB } from '../../protocol/limits.js';
import type { ProgramRequest } from '../options.js';
import type { JailFactory } from './jail-factory.js';
import type { Language } from './survey.js';

/** The name of what a compiler builds. */
const BUILT = 'main';
const COMPILE_LIMITS = { timeout: 10_000, memoryLimit: 1024 };
const COMPILE_TASKS = 32;
const COMPILE_DISK_MIB = 128;
const COMPILE_MESSAGE_BYTES = 65_536;
const MAX_BUILT_BYTES = 64 * MIB;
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
  inputs: Input[];
  collectFrom: string;
  /** Whether `command` is the language's `run`, which a warm interpreter can stand in for. */
  isRun: boolean;
}

export function languageOf(jail: JailFactory, name: string): Language {
  const language = jail.languages.get(name);
  if (language?.binary) return language;
  const message = language
    ? `The language "${name}" needs ${language.row.binary}, which is not installed. ` +
      `Install it, or give its path as languages.${name}.binary.`
    : `Unknown language ${JSON.stringify(name.slice(0, 40))}. ` +
      `The languages here are: javascript, typescript, ${[...jail.languages.keys()].join(', ')}.`;
  throw new GloveboxError('GLOVEBOX_NO_LANGUAGE', message, { field: 'lang' });
}

export function expand({ row, binary }: Language, command: string[], folder: string): string[] {
  const values = new Map([
    ['{binary}', binary as string],
    ['{file}', `${folder}/${row.file}`],
    ['{out}', `${folder}/${BUILT}`],
  ]);
  return command.map((word, index) =>
    index === 0 && word === row.binary
      ? (binary as string)
      : word.replace(/\{(binary|file|out)\}/g, (name) => values.get(name) as string),
  );
}

function sourceOf({ row }: Language, code: string): string {
  const text = code.startsWith('\ufeff') ? code.slice(1) : code;
  return row.unixLines ? text.replaceAll(text.includes('\n') ? '\r\n' : '\r', '\n') : text;
}

function inputsOf(language: Language, request: ProgramRequest, workplace: Workplace, built?: Uint8Array): Input[] {
  const input = (folder: string, name: string, data: string | Uint8Array, mode = 0o644): Input => {
    return { folder, name, data, bytes: Buffer.byteLength(data), mode };
  };
  const { cwd, sourceFolder, kind } = workplace;
  const given = Object.entries(request.files ?? {}).map(([name, data]) => input(cwd, name, data));
  if (given.length > 0 && kind === 'readonly') throw invalidOption('files', `cannot go in ${cwd}, which is read-only`);
  const ours = [language.row.file, ...(language.row.compile ? [BUILT] : [])];
  const clash = cwd === sourceFolder && given.find(({ name }) => ours.includes(name.split('/')[0] as string));
  if (clash) throw invalidOption(`files.${clash.name}`, 'has the name that the program itself gets');

  const program = built
    ? input(sourceFolder, BUILT, built, 0o755)
    : input(sourceFolder, language.row.file, sourceOf(language, request.code));
  const inputs = [program, ...given];
  const pages = inputs.reduce((sum, { bytes }) => sum + Math.ceil(bytes / PAGE_BYTES), 0);
  // What a compiler built is the guest's doing, so that it does not fit is a result.
  if (!built && pages * PAGE_BYTES > request.diskLimit * MIB) {
    throw tooLarge(given.length > 0 ? 'files' : 'code', `diskLimit, ${request.diskLimit} MiB`);
  }
  return inputs;
}

/** `built` is what the language's compiler made. */
export function runTask(jail: JailFactory, language: Language, request: ProgramRequest, built?: Uint8Array): Task {
  const workplace = workplaceIn(jail.view, request.cwd);
  return {
    language,
    request,
    workplace,
    command: expand(language, language.row.run, workplace.sourceFolder),
    inputs: inputsOf(language, request, workplace, built),
    collectFrom: workplace.cwd,
    isRun: true,
  };
}

/** Compiles, or checks the syntax. Limits that suit a run, such as a judge's, would be too small for a compiler. */
export function buildTask(jail: JailFactory, language: Language, given: ProgramRequest): Task {
  const { compile, check = ['/bin/true'], compileLimits } = language.row;
  const timeout = compileLimits?.timeout ?? COMPILE_LIMITS.timeout;
  const request: ProgramRequest = {
    lang: given.lang,
    code: given.code,
    tenant: given.tenant,
    cwd: given.cwd,
    files: given.files,
    timeout: Math.max(given.timeout, timeout),
    cpuTimeout: Math.max(given.cpuTimeout, timeout),
    memoryLimit: Math.max(given.memoryLimit, compileLimits?.memoryLimit ?? COMPILE_LIMITS.memoryLimit),
    processLimit: Math.max(given.processLimit, COMPILE_TASKS),
    diskLimit: Math.max(given.diskLimit, COMPILE_DISK_MIB),
    outputLimit: Math.max(given.outputLimit, COMPILE_MESSAGE_BYTES),
    collect: compile ? [BUILT] : [],
  };
  const task = runTask(jail, language, request);
  const folder = task.workplace.sourceFolder;
  return { ...task, command: expand(language, compile ?? check, folder), collectFrom: folder, isRun: false };
}

/** What a task may bring back beyond its output limit: a built program is not output. */
export const extraCollectBytes = (task: Task): number => (task.isRun ? 0 : MAX_BUILT_BYTES);

/** The whole environment. The caller's variables win, but Node keeps the option that leads it to the gateway. */
export function environmentOf({ language, request }: Task, networkEnv: Record<string, string>): Record<string, string> {
  const env = { ...language.env, ...networkEnv, ...request.env };
  const given = request.env?.NODE_OPTIONS ?? language.env.NODE_OPTIONS;
  if (given && networkEnv.NODE_OPTIONS) env.NODE_OPTIONS = `${networkEnv.NODE_OPTIONS} ${given}`;
  return env;
}
