/** The flags of `glovebox run`, and the options that they stand for. */
import { basename } from 'node:path';
import { parseArgs } from 'node:util';
import { languageOfFile, type ProgramRun, type SandboxOptions, type SnippetRun } from '../index.js';
import { EXIT_CODES_HELP } from './exit-codes.js';
import { readBytes, readJson, readPipedInput, readText } from './read-input.js';

export const HELP = `Usage: glovebox run FILE|- [options] [-- ARGUMENTS]
       glovebox run -e CODE [options] [-- ARGUMENTS]

Runs a snippet (JavaScript, TypeScript) and prints its logs and its value, or runs a program
(node, python3, bash, sh, c, cpp) and passes on its output.

  -e, --eval CODE        run this text
  -l, --lang NAME        the language (default: by the file's extension, or javascript)
      --json             print only the whole result, as JSON
      --tenant NAME      whose code it is

Limits:
  -t, --timeout MS       wall time (default 3000; programs 30000)
      --cpu-timeout MS   CPU time (default: the timeout)
  -m, --memory-limit MIB memory (default 128; programs 512)
      --output-limit N   bytes of output (default 8388608)
      --process-limit N  a program's processes and threads (default 128)
      --disk-limit MIB   a program's files (default 256)

Network, which is off by default:
      --allow-net HOSTS  such as api.example.com,*.example.org:443, or * for the public internet
      --tor[=HOST:PORT]  send everything through Tor (default 127.0.0.1:9050)

Snippets:
  -p, --params JSON      the input, or @FILE to read it from a file
      --module NAME=FILE a module for require and import
      --allow-eval       allow eval, the function constructors and WebAssembly
      --preset miniapps  run it as a miniApps script; --ocpvars JSON|@FILE is its second input
      --timezone NAME    an IANA time zone (default UTC)
      --engine NAME      auto, v8 or quickjs

Programs:
      --stdin FILE       its input (default: what is piped to this command)
      --env NAME=VALUE   an environment variable
      --backend NAME     auto, bwrap or firejail

Examples:
  glovebox run -e '"Hi " + params.name' --params '{"name": "Ada"}'
  glovebox run rule.ts --params @order.json --timeout 50 --json
  echo 6 7 | glovebox run multiply.py --memory-limit 64
  glovebox run fetch.js --allow-net api.example.com

${EXIT_CODES_HELP}`;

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
  'allow-net': texts,
  tor: text,
  params: { ...text, short: 'p' },
  module: texts,
  'allow-eval': { type: 'boolean' },
  preset: text,
  ocpvars: text,
  timezone: text,
  engine: text,
  stdin: text,
  env: texts,
  backend: text,
  help: { type: 'boolean', short: 'h' },
} as const;

export interface Invocation {
  json: boolean;
  sandbox: SandboxOptions;
  run: SnippetRun | ProgramRun;
}

function number(flag: string, given: string | undefined): number | undefined {
  if (given === undefined) return undefined;
  if (!/^-?\d+(\.\d+)?$/.test(given)) throw new Error(`--${flag} must be a number, not ${JSON.stringify(given)}`);
  return Number(given);
}

function pairs(flag: string, given: string[]): [string, string][] {
  return given.map((pair) => {
    const at = pair.indexOf('=');
    if (at < 1) throw new Error(`--${flag} needs a name, "=" and a value, not ${JSON.stringify(pair)}`);
    return [pair.slice(0, at), pair.slice(at + 1)];
  });
}

const ADDRESS = /^(?:\[?(.+?)\]?:)?(\d+)$/;

function torOption(address: string | undefined): SandboxOptions['tor'] {
  if (address === undefined) return undefined;
  if (address === '') return {};
  const [, host, port] = ADDRESS.exec(address) ?? [];
  if (!port) throw new Error(`--tor takes HOST:PORT, not ${JSON.stringify(address)}`);
  return { host, port: Number(port) };
}

function languageOf(file: string | undefined): string {
  if (file === undefined || file === '-' || !basename(file).includes('.')) return 'javascript';
  const lang = languageOfFile(file);
  if (!lang) throw new Error(`Cannot tell the language of ${JSON.stringify(file)} by its extension. Give --lang.`);
  return lang;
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
  if ([file, flags.stdin, flags.params?.slice(1), flags.ocpvars?.slice(1)].filter((path) => path === '-').length > 1) {
    throw new Error('Standard input can be read only once');
  }

  const lang = flags.lang ?? languageOf(file);
  const isSnippet = lang === 'javascript' || lang === 'typescript';
  const modules = pairs('module', flags.module ?? []).map(async ([name, path]) => [name, await readText(path)]);
  const run = {
    lang,
    code: flags.eval ?? (await readText(file as string)),
    tenant: flags.tenant,
    timeout: number('timeout', flags.timeout),
    cpuTimeout: number('cpu-timeout', flags['cpu-timeout']),
    memoryLimit: number('memory-limit', flags['memory-limit']),
    outputLimit: number('output-limit', flags['output-limit']),
    processLimit: number('process-limit', flags['process-limit']),
    diskLimit: number('disk-limit', flags['disk-limit']),
    network: flags['allow-net'] && {
      allow: flags['allow-net'].flatMap((list) => list.split(',')).map((host) => host.trim()),
    },
    filename: isSnippet && file !== undefined && file !== '-' ? file : undefined,
    params: flags.params === undefined ? undefined : await readJson('params', flags.params),
    ocpvars: flags.ocpvars === undefined ? undefined : await readJson('ocpvars', flags.ocpvars),
    modules: flags.module && Object.fromEntries(await Promise.all(modules)),
    allowEval: flags['allow-eval'],
    preset: flags.preset,
    args: end + 1 < given.length ? given.slice(end + 1) : undefined,
    env: flags.env && Object.fromEntries(pairs('env', flags.env)),
    stdin: flags.stdin === undefined ? undefined : await readBytes(flags.stdin),
  };
  if (!isSnippet && file !== '-') run.stdin ??= await readPipedInput();
  const { timezone, engine, backend } = flags;
  // The library checks these values, and names the option in its error.
  const sandbox = { workers: 1, timezone, engine, backend, tor: torOption(flags.tor) } as SandboxOptions;
  return { json: flags.json === true, sandbox, run: run as SnippetRun | ProgramRun };
}
