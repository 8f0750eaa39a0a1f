/** Refuses to work when a bundler or minifier has changed Glovebox's own code in a way that could drop a control. */
import { existsSync } from 'node:fs';
import { GloveboxError } from '../protocol/errors.js';
import type { Comparison, JudgeCase, JudgeOptions } from '../protocol/judge-types.js';
import type { LanguageRow } from '../protocol/language-row.js';
import type {
  Mount,
  NetworkOptions,
  ProgramRun,
  ProxyOptions,
  SandboxOptions,
  SnippetRun,
  TorOptions,
} from '../protocol/types.js';
import { distFolder } from './files.js';

type OptionName = keyof (SandboxOptions &
  SnippetRun &
  JudgeOptions &
  JudgeCase &
  Exclude<Comparison, string> &
  Pick<ProgramRun, 'notebook'> &
  NetworkOptions &
  TorOptions &
  ProxyOptions &
  NonNullable<SandboxOptions['fs']> &
  Mount &
  LanguageRow);

/**
 * Options are checked by their names as strings, and read as properties. A minifier that renamed the property would
 * let a caller's `'timeout'` pass the check and never be read. It would rename the key here too, but not the value.
 */
const NAMES: { [Name in OptionName]: Name } = {
  code: 'code',
  lang: 'lang',
  timeout: 'timeout',
  cpuTimeout: 'cpuTimeout',
  memoryLimit: 'memoryLimit',
  outputLimit: 'outputLimit',
  cutOutput: 'cutOutput',
  outputEncoding: 'outputEncoding',
  hostCallLimit: 'hostCallLimit',
  tenant: 'tenant',
  runId: 'runId',
  signal: 'signal',
  network: 'network',
  params: 'params',
  globals: 'globals',
  prelude: 'prelude',
  modules: 'modules',
  packages: 'packages',
  entry: 'entry',
  filename: 'filename',
  lineOffset: 'lineOffset',
  columnOffset: 'columnOffset',
  allowEval: 'allowEval',
  preset: 'preset',
  ocpvars: 'ocpvars',
  onLog: 'onLog',
  notebook: 'notebook',
  stdin: 'stdin',
  args: 'args',
  env: 'env',
  cwd: 'cwd',
  files: 'files',
  compileArgs: 'compileArgs',
  collect: 'collect',
  processLimit: 'processLimit',
  diskLimit: 'diskLimit',
  stackLimit: 'stackLimit',
  collectLimit: 'collectLimit',
  onStdout: 'onStdout',
  onStderr: 'onStderr',
  cases: 'cases',
  name: 'name',
  expected: 'expected',
  compare: 'compare',
  tolerance: 'tolerance',
  checker: 'checker',
  interactor: 'interactor',
  stopOnFailure: 'stopOnFailure',
  concurrency: 'concurrency',
  onCase: 'onCase',
  workers: 'workers',
  maxQueue: 'maxQueue',
  memoryBudget: 'memoryBudget',
  timezone: 'timezone',
  engine: 'engine',
  backend: 'backend',
  fs: 'fs',
  tor: 'tor',
  proxy: 'proxy',
  languages: 'languages',
  allow: 'allow',
  headers: 'headers',
  maxRequests: 'maxRequests',
  maxConnections: 'maxConnections',
  maxBytes: 'maxBytes',
  host: 'host',
  port: 'port',
  verify: 'verify',
  url: 'url',
  bypass: 'bypass',
  checksAddresses: 'checksAddresses',
  roBind: 'roBind',
  rwBind: 'rwBind',
  guest: 'guest',
  binary: 'binary',
  file: 'file',
  run: 'run',
  compile: 'compile',
  compileLimits: 'compileLimits',
  check: 'check',
  extensions: 'extensions',
  mounts: 'mounts',
  unixLines: 'unixLines',
  warm: 'warm',
  preload: 'preload',
};

const FIX = 'Mark "glovebox" as external, and keep its files as they were installed.';
let isIntact = false;

export function checkBundling(): void {
  if (isIntact) return;
  for (const [key, name] of Object.entries(NAMES)) {
    if (key !== name)
      throw new GloveboxError('GLOVEBOX_BAD_BUILD', `A minifier has renamed "${name}" in Glovebox. ${FIX}`);
  }
  const dist = distFolder();
  if (!dist || !existsSync(new URL('worker/main.cjs', dist))) {
    throw new GloveboxError('GLOVEBOX_BAD_BUILD', `Glovebox cannot find its worker, so it seems to be bundled. ${FIX}`);
  }
  isIntact = true;
}
