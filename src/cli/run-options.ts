/** The flags of `glovebox run`, and the options that they stand for. */
import { existsSync } from 'node:fs';
import { basename } from 'node:path';
import { parseArgs } from 'node:util';
import { languageNamed, type ProgramRun, type SandboxOptions, type SnippetRun } from '../index.js';
import { numberFlag } from './flags.js';
import { isSnippet, languageOf } from './language.js';
import { ownInput } from './own-input.js';
import { readInput, readModule, readText, readValue } from './read-input.js';

const text = { type: 'string' } as const;
const texts = { type: 'string', multiple: true } as const;

const FLAGS = {
  eval: { ...text, short: 'e' },
  lang: { ...text, short: 'l' },
  json: { type: 'boolean' },
  tenant: text,
  timeout: { ...text, short: 't' },
  'cpu-timeout': text,
  'memory-limit': { ...text, short: 'm' },
  'output-limit': text,
  'process-limit': text,
  'disk-limit': text,
  'stack-limit': text,
  'allow-net': texts,
  tor: text,
  params: { ...text, short: 'p' },
  module: texts,
  package: texts,
  entry: text,
  'allow-eval': { type: 'boolean' },
  preset: text,
  ocpvars: text,
  timezone: text,
  engine: text,
  stdin: text,
  env: texts,
  file: texts,
  filename: text,
  'compile-arg': texts,
  backend: text,
  help: { type: 'boolean', short: 'h' },
} as const;

export interface Invocation {
  json: boolean;
  sandbox: SandboxOptions;
  run: SnippetRun | ProgramRun;
  /** The file of each module, by its name. */
  moduleFiles: Map<string, string>;
}

function pairs(flag: string, given: string[]): [string, string][] {
  return given.map((pair) => {
    const at = pair.indexOf('=');
    if (at < 1) throw new Error(`--${flag} needs a name, "=" and a value, not ${JSON.stringify(pair)}`);
    return [pair.slice(0, at), pair.slice(at + 1)];
  });
}

/** Each is a path, which goes in under its base name, or NAME=PATH. */
async function readFiles(given: string[]): Promise<Record<string, Buffer>> {
  const files = new Map<string, Buffer>();
  for (const each of given) {
    const isPair = each.includes('=') && !existsSync(each);
    const [name, path] = (isPair && pairs('file', [each])[0]) || [basename(each), each];
    if (files.has(name)) throw new Error(`--file gives ${JSON.stringify(name)} twice. Name one as NAME=FILE.`);
    files.set(name, await readInput(path));
  }
  return Object.fromEntries(files);
}

function stdinOf(path: string | undefined): Promise<ProgramRun['stdin']> | undefined {
  if (path === undefined) return undefined;
  return path === '-' ? ownInput() : readInput(path);
}

const ADDRESS = /^(?:\[?(.+?)\]?:)?(\d+)$/;

function torOption(address: string | undefined): SandboxOptions['tor'] {
  if (address === undefined) return undefined;
  if (address === '') return {};
  const [, host, port] = ADDRESS.exec(address) ?? [];
  if (!port) throw new Error(`--tor takes HOST:PORT, not ${JSON.stringify(address)}`);
  return { host, port: Number(port) };
}

/** Undefined if it only asks for help. */
export async function parseInvocation(given: string[]): Promise<Invocation | undefined> {
  const end = given.includes('--') ? given.indexOf('--') : given.length;
  // parseArgs has no flags whose value is optional.
  const args = given
    .slice(0, end)
    .map((arg, i) => (arg === '--tor' && !ADDRESS.test(given[i + 1] ?? '') ? '--tor=' : arg));
  const { values: flags, positionals } = parseArgs({ args, options: FLAGS, allowPositionals: true });
  if (flags.help) return undefined;
  const [file, extra] = positionals;
  if ((file === undefined) === (flags.eval === undefined)) {
    throw new Error('Give a file, "-" for standard input, or -e CODE. See "glovebox run --help".');
  }
  if (extra !== undefined)
    throw new Error(`Give one file. A program's arguments go after "--": ${JSON.stringify(extra)}`);
  const moduleFiles = new Map(pairs('module', flags.module ?? []));
  const valueFiles = [flags.params, flags.ocpvars].map((value) => (value === '@-' ? '-' : undefined));
  if ([file, flags.stdin, ...valueFiles, ...moduleFiles.values()].filter((path) => path === '-').length > 1) {
    throw new Error('Standard input can be read only once');
  }

  const code = flags.eval ?? (await readText(file as string));
  const lang = languageNamed(flags.lang ?? (file === undefined ? 'javascript' : languageOf(file, code)));
  const modules: [string, string][] = [];
  for (const [name, path] of moduleFiles) modules.push([name, await readModule(path)]);
  const run = {
    lang,
    code,
    tenant: flags.tenant,
    timeout: numberFlag('timeout', flags.timeout),
    cpuTimeout: numberFlag('cpu-timeout', flags['cpu-timeout']),
    memoryLimit: numberFlag('memory-limit', flags['memory-limit']),
    outputLimit: numberFlag('output-limit', flags['output-limit']),
    processLimit: numberFlag('process-limit', flags['process-limit']),
    diskLimit: numberFlag('disk-limit', flags['disk-limit']),
    stackLimit: numberFlag('stack-limit', flags['stack-limit']),
    network: flags['allow-net'] && {
      allow: flags['allow-net'].flatMap((list) => list.split(',')).map((host) => host.trim()),
    },
    filename: flags.filename ?? (isSnippet(lang) && file !== '-' ? file : undefined),
    files: flags.file && (await readFiles(flags.file)),
    compileArgs: flags['compile-arg'],
    params: flags.params === undefined ? undefined : await readValue('params', flags.params),
    ocpvars: flags.ocpvars === undefined ? undefined : await readValue('ocpvars', flags.ocpvars),
    modules: flags.module && Object.fromEntries(modules),
    packages: flags.package?.flatMap((list) => list.split(',')).map((name) => name.trim()),
    entry: flags.entry,
    allowEval: flags['allow-eval'],
    preset: flags.preset,
    args: end + 1 < given.length ? given.slice(end + 1) : undefined,
    env: flags.env && Object.fromEntries(pairs('env', flags.env)),
    stdin: await stdinOf(flags.stdin ?? (isSnippet(lang) || file === '-' ? undefined : '-')),
  };
  const { timezone, engine, backend } = flags;
  // The library checks these values, and names the option in its error.
  const sandbox = { workers: 1, timezone, engine, backend, tor: torOption(flags.tor) } as SandboxOptions;
  return { json: flags.json === true, sandbox, run: run as SnippetRun | ProgramRun, moduleFiles };
}
