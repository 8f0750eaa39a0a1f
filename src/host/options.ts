/** Checks the caller's options, and fills in the sandbox's defaults and ours. */
import {
  anything,
  between,
  type Check,
  callback,
  type Fields,
  flag,
  integer,
  listOf,
  must,
  oneOf,
  record,
  recordOf,
  shape,
  text,
} from '../protocol/checks.js';
import { invalidOption, tooLarge } from '../protocol/errors.js';
import { MIB } from '../protocol/limits.js';
import type { Limits, ProgramRun, SandboxOptions, SnippetRun } from '../protocol/types.js';
import { MAX_OUTPUT_BYTES, MAX_TIMEOUT_MS } from './bounds.js';
import { checkNetwork, checkProxy, checkTor } from './gateway/options.js';
import { languageNamed } from './languages.js';
import { machine } from './machine.js';
import { JAIL_FIELDS, PROGRAM_FIELDS } from './programs/options.js';
import { copyInputs } from './run-scope.js';

const MAX_SOURCE_CHARS = 16 * MIB;

/** The limits of a run that names none. `cpuTimeout` is then its `timeout`. */
export const DEFAULT_LIMITS = Object.freeze({
  snippet: Object.freeze({ timeout: 3000, memoryLimit: 128, outputLimit: 8 * MIB }),
  program: Object.freeze({
    timeout: 30_000,
    memoryLimit: 512,
    outputLimit: 8 * MIB,
    processLimit: 128,
    diskLimit: 256,
  }),
});

type Filled<T, K extends keyof T> = T & Required<Pick<T, K>>;
export type Settings = Filled<SandboxOptions, 'workers' | 'maxQueue' | 'timezone' | 'engine' | 'backend'>;
export type SnippetRequest = Filled<SnippetRun, keyof Limits | 'lang' | 'allowEval'> & {
  /** Name → bundle, for each of its packages. Not an option: the sandbox sets it once they are bundled. */
  packageBundles?: Record<string, string>;
};
export type ProgramRequest = Filled<ProgramRun, keyof Limits | 'processLimit' | 'diskLimit' | 'cwd'> & {
  /** Defines ONLINE_JUDGE, in the way that each language's solutions look for it. Not an option: the judge sets it. */
  onlineJudge?: boolean;
  /** Bytes of stderr to keep, apart from `outputLimit`. The rest is dropped and fails nothing. The judge sets it. */
  stderrLimit?: number;
  /** Also gives stdout as the bytes that were written. The judge sets it. */
  keepStdoutBytes?: boolean;
  /** How many such runs come together, so that their jails can be built ahead. The judge sets it. */
  burst?: number;
};

const source: Check = (value, field) => {
  text(value, field);
  if ((value as string).length > MAX_SOURCE_CHARS) throw tooLarge(field, '16 Mi characters of source');
};

const label = must(
  'one line of 1 to 1024 characters',
  (value) => typeof value === 'string' && /^[^\p{Cc}\u2028\u2029]{1,1024}$/u.test(value),
);

const packageName = must(
  'the name of an npm package, such as "zod", with no version or subpath',
  (value) => typeof value === 'string' && /^(?:@[\w~-][\w.~-]*\/)?[a-z\d~-][\w.~-]*$/i.test(value),
);

const timezone = must('an IANA time zone such as "Europe/Athens"', (value) => {
  try {
    return typeof value === 'string' && /^[A-Za-z]/.test(value) && !!new Intl.DateTimeFormat('en', { timeZone: value });
  } catch {
    return false;
  }
});

const COMMON_FIELDS: Fields = [
  ['timeout', between(1, MAX_TIMEOUT_MS)],
  ['cpuTimeout', between(1, MAX_TIMEOUT_MS)],
  ['memoryLimit', between(8, 65536)],
  ['outputLimit', integer(0, MAX_OUTPUT_BYTES)],
  ['hostCallLimit', integer(0, Number.MAX_SAFE_INTEGER)],
  ['tenant', label],
  ['runId', label],
  ['signal', must('an AbortSignal', (value) => value instanceof AbortSignal)],
  ['network', checkNetwork],
];

const SNIPPET_FIELDS: Fields = [
  ['params', anything],
  ['globals', record],
  ['prelude', source],
  ['modules', recordOf(source)],
  ['packages', listOf(packageName)],
  ['entry', label],
  ['filename', label],
  ['lineOffset', integer(-1e9, 1e9)],
  ['columnOffset', integer(-1e9, 1e9)],
  ['allowEval', flag],
  ['preset', oneOf('miniapps')],
  ['ocpvars', anything],
  ['onLog', callback],
];

const SANDBOX_FIELDS: Fields = [
  ['workers', integer(1, 1024)],
  ['maxQueue', integer(0, 1e9)],
  ['memoryBudget', between(64, 2 ** 24)],
  ['timezone', timezone],
  ['engine', oneOf('auto', 'v8', 'quickjs')],
  ['tor', checkTor],
  ['proxy', checkProxy],
  ...JAIL_FIELDS,
];

const CODE_FIELDS: Fields = [
  ['code', source],
  ['lang', text],
];

/** These change what a result says was printed, so they are no sandbox's defaults: its judgings would get them too. */
const CUT_OUTPUT: Fields[number] = ['cutOutput', integer(100, 100_000)];
const OUTPUT_ENCODING: Fields[number] = ['outputEncoding', oneOf('utf8', 'latin1')];

/** Rows that refuse options which belong elsewhere, with a better message than "unknown". */
const misplaced = (fields: Fields, why: string): Fields =>
  fields.map(([name]) => [
    name,
    (_value, field) => {
      throw invalidOption(field, why);
    },
    true,
  ]);

const RUN_FIELDS = [
  ...misplaced(SANDBOX_FIELDS, 'belongs to new Sandbox(), not to a run'),
  ...CODE_FIELDS,
  CUT_OUTPUT,
  ...COMMON_FIELDS,
];
// A kind's own fields come last, so that they win where both kinds have the name.
const SNIPPET_RUN_FIELDS = [
  ...RUN_FIELDS,
  ...misplaced([...PROGRAM_FIELDS, OUTPUT_ENCODING], 'is for programs, not snippets'),
  ...SNIPPET_FIELDS,
];
const PROGRAM_RUN_FIELDS: Fields = [
  ...RUN_FIELDS,
  ...misplaced(SNIPPET_FIELDS, 'is for snippets, not programs'),
  ...misplaced(
    [
      ['params', anything],
      ['globals', anything],
    ],
    'is for snippets and Python cells: see the option "notebook"',
  ),
  ...PROGRAM_FIELDS,
  OUTPUT_ENCODING,
  // `Sandbox.run` handles `notebook: true` before these checks, so a true value here came by `compile` or `judge`.
  ['notebook', must('false here: a cell is run by sandbox.run() or in a session', (value) => value === false)],
];

const checkSandbox = shape([...SANDBOX_FIELDS, ...COMMON_FIELDS, ...PROGRAM_FIELDS, ...SNIPPET_FIELDS]);
const checkSnippet = shape(SNIPPET_RUN_FIELDS, ['code']);
const checkProgram = shape(PROGRAM_RUN_FIELDS, ['code']);

/** For options whose code is given elsewhere. `others` are more names that they may not have. */
export function checkNoCode(options: object, ...others: string[]): void {
  record(options, 'options');
  for (const name of ['code', ...others]) {
    if ((options as Record<string, unknown>)[name] !== undefined) throw invalidOption(name, 'cannot be given here');
  }
}

const MERGED = new Set(['env', 'globals', 'modules', 'packages']);

/** `options` over `defaults`. `env`, `globals`, `modules` and `packages` merge, and `undefined` counts as not given. */
export function withDefaults<D extends object, O extends object>(defaults: D, options: O): D & O {
  const merged = { ...defaults } as Record<string, unknown>;
  for (const name in options) {
    const value = options[name];
    if (value === undefined) continue;
    const earlier = MERGED.has(name) ? merged[name] : undefined;
    if (!earlier) merged[name] = value;
    else if (Array.isArray(earlier) && Array.isArray(value)) merged[name] = [...new Set([...earlier, ...value])];
    else merged[name] = name === 'packages' ? value : { ...earlier, ...value };
  }
  return merged as D & O;
}

export function sandboxSettings(options: SandboxOptions): Settings {
  checkSandbox(options, '');
  if (options.tor && options.proxy) throw invalidOption('proxy', "cannot be used with tor: set Tor's own HTTPSProxy");
  const defaults = {
    workers: machine().cores,
    maxQueue: 10_000,
    timezone: 'UTC',
    engine: 'auto',
    backend: 'auto',
  };
  return withDefaults(defaults, options) as Settings;
}

/** `options`, with an alias in `lang` replaced by the language's own name. */
export function withLanguage<Options extends { lang?: string }>(settings: Settings, options: Options): Options {
  record(options, 'options');
  const { lang } = options;
  const name = typeof lang === 'string' ? languageNamed(lang, settings.languages) : lang;
  return name === lang ? options : withDefaults(withDefaults({}, options), { lang: name });
}

/** Expects `lang` as `withLanguage` leaves it. */
export function isSnippet(options: SnippetRun | ProgramRun): options is SnippetRun {
  record(options, 'options');
  return options.lang === undefined || options.lang === 'javascript' || options.lang === 'typescript';
}

/** A limit of the miniApps preset, which its platform sets in the environment. */
function fromEnvironment(name: string, otherwise: number, min: number): number {
  const given = process.env[name];
  if (!given) return otherwise;
  if (Number(given) >= min && Number(given) <= MAX_TIMEOUT_MS) return Number(given);
  throw invalidOption(
    'preset',
    `reads ${name} from the environment, and ${JSON.stringify(given)} is not a number from ${min} up`,
  );
}

export function snippetRequest(settings: Settings, options: SnippetRun): SnippetRequest {
  checkSnippet(options, '');
  const request = withDefaults(settings, options);
  const miniapps = request.preset === 'miniapps';
  if (!miniapps && options.ocpvars !== undefined) throw invalidOption('ocpvars', `needs preset: "miniapps"`);
  const { timeout, memoryLimit, outputLimit } = DEFAULT_LIMITS.snippet;
  request.lang ??= 'javascript';
  request.allowEval ??= miniapps;
  request.timeout ??= miniapps ? Math.max(100, fromEnvironment('TIMEOUT_MS', 3000, 0) - 100) : timeout;
  request.cpuTimeout ??= request.timeout;
  request.memoryLimit ??= miniapps ? fromEnvironment('ISOLATE_MEMORY_LIMIT', 128, 8) : memoryLimit;
  request.outputLimit ??= outputLimit;
  return request as SnippetRequest;
}

export function programRequest(settings: Settings, options: ProgramRun): ProgramRequest {
  checkProgram(options, '');
  const request = withDefaults({ ...DEFAULT_LIMITS.program, ...settings }, copyInputs(options));
  request.cpuTimeout ??= request.timeout;
  request.cwd ??= '/tmp';
  // A sandbox's own `filename` names its snippets, and could not suit every program language.
  request.filename = options.filename;
  return request as ProgramRequest;
}
