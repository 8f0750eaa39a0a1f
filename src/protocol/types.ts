/** The public types: what a caller gives, and what comes back. */

export type SnippetLanguage = 'javascript' | 'typescript' | 'js' | 'ts';
/** A built-in row of the language table, an alias of one, or a row added with the `languages` option. */
export type ProgramLanguage =
  | 'node'
  | 'python3'
  | 'bash'
  | 'sh'
  | 'c'
  | 'cpp'
  | 'java'
  | 'go'
  | 'rust'
  | 'ruby'
  | 'php'
  | 'perl'
  | 'lua'
  | (string & {});
export type Engine = 'v8' | 'quickjs';
export type Backend = 'bwrap' | 'firejail';

export interface Limits {
  /** Wall milliseconds, not counting time in the queue. Default 3000; 30000 for programs. */
  timeout?: number;
  /** CPU milliseconds. Default: `timeout`. */
  cpuTimeout?: number;
  /** MiB of memory of every kind. Default 128; 512 for programs. */
  memoryLimit?: number;
  /** Bytes of value, logs, stdout and stderr together. Default 8 MiB. */
  outputLimit?: number;
}

export interface NetworkOptions {
  /** Hosts, wildcards and ports, such as `api.example.com`, `*.example.org`, `127.0.0.1:8080` or `*`. */
  allow?: string[];
  /** Host → headers that the gateway adds to a snippet's `fetch`. The guest never sees them. */
  headers?: Record<string, Record<string, string>>;
  /** For each run, counting redirects and tunnels. Default 10000. */
  maxRequests?: number;
  /** For each run, counting refused ones. Default 1000. */
  maxConnections?: number;
  /** For each run, both ways together, and again after decompression. Default 1 GiB. */
  maxBytes?: number;
}

export interface CommonOptions extends Limits {
  /** Whose code it is. It decides fairness, attribution and what may share a context. */
  tenant?: string;
  /** What `currentRun().id` gives in its host functions. Default: a random UUID. */
  runId?: string;
  /** The most host functions that it may call. Default: no bound but time. */
  hostCallLimit?: number;
  signal?: AbortSignal;
  network?: NetworkOptions;
}

export interface SnippetOptions extends CommonOptions {
  /** The snippet's input, copied in. */
  params?: unknown;
  /** Data is copied in. A function at any depth is a host function, and behaves in the guest as it does here. */
  globals?: object;
  /** JavaScript that runs before the snippet, in a scope of its own, to build an API for it. */
  prelude?: string;
  /** Name → source, for `require` and `import`. */
  modules?: Record<string, string>;
  /** npm packages in the host's `node_modules`, which `require` and `import` then find with their subpaths. */
  packages?: string[];
  /** The export to call with `params`, in place of the default one. */
  entry?: string;
  filename?: string;
  lineOffset?: number;
  columnOffset?: number;
  /** Allows `eval`, the function constructors and WebAssembly. */
  allowEval?: boolean;
  preset?: 'miniapps';
  /** The second input of the `miniapps` preset. */
  ocpvars?: unknown;
  onLog?: (log: LogLine) => void;
}

export interface ProgramOptions extends CommonOptions {
  /** Text or bytes are a read-only file. An async iterable is fed through a pipe while the program runs. */
  stdin?: string | Uint8Array | AsyncIterable<string | Uint8Array>;
  args?: string[];
  env?: Record<string, string>;
  /** The working folder inside the jail. Default `/tmp`. */
  cwd?: string;
  /** Name → contents, put in `cwd`. */
  files?: Record<string, string | Uint8Array>;
  /** The source's name, where the language's default will not do. */
  filename?: string;
  /** More words for the compiler. A language that is not compiled ignores them. */
  compileArgs?: string[];
  /** Globs of files in `cwd` to bring back. */
  collect?: string[];
  /** Bytes that collected files may take, in place of a share of `outputLimit`. One that does not fit is left out. */
  collectLimit?: number;
  /** Processes and threads. Default 128. */
  processLimit?: number;
  /** MiB of files. Default 256. */
  diskLimit?: number;
  /** MiB of stack. Default: `memoryLimit`, within which it counts. */
  stackLimit?: number;
  onStdout?: (text: string) => void;
  onStderr?: (text: string) => void;
}

/** What only a run takes, and not a sandbox as a default. */
interface CommonRun {
  code: string;
  /** Keeps this many characters of each of stdout, stderr and the logs, from its two ends. Printing then fails no run. */
  cutOutput?: number;
}

export interface SnippetRun extends SnippetOptions, CommonRun {
  lang?: SnippetLanguage;
}

export interface ProgramRun extends ProgramOptions, CommonRun {
  lang: ProgramLanguage;
  /** Of `stdout` and `stderr`. With `latin1` each byte is one character, so none is lost. Default `utf8`. */
  outputEncoding?: 'utf8' | 'latin1';
  /** Python only: run the code as one cell, with `params`, `globals`, `value` and `displays`. */
  notebook?: boolean;
}

export interface Mount {
  host: string;
  guest: string;
}

export interface ProxyOptions {
  /** `http:` or `https:`, with a user and password if the proxy wants them. */
  url: string;
  /** Hosts that are dialled directly, written as in `network.allow`. Loopback always is. */
  bypass?: string[];
  /** The proxy refuses private addresses itself, so a name that only `*` allows is left to it to resolve. */
  checksAddresses?: boolean;
}

export interface TorOptions {
  host?: string;
  port?: number;
  /** Make a SOCKS5 handshake before the first run. Default true. */
  verify?: boolean;
}

/** Options of a sandbox. A run option given here is the default for its runs. */
export interface SandboxOptions extends SnippetOptions, ProgramOptions {
  /** How many runs use a core at once. Default: the cores of the machine or the container. */
  workers?: number;
  /** How many runs may wait before the next is `busy`. Default 10000. */
  maxQueue?: number;
  /** MiB for all workers and jails together. Default: half of the machine's or the container's memory. */
  memoryBudget?: number;
  /** An IANA name. Default `UTC`. */
  timezone?: string;
  engine?: 'auto' | Engine;
  backend?: 'auto' | Backend;
  fs?: { roBind?: Mount[]; rwBind?: Mount[] };
  tor?: TorOptions | boolean;
  /** An HTTP proxy for guests' connections. `HTTPS_PROXY` is not read: pass it here. */
  proxy?: ProxyOptions | string;
  /** More rows for the language table, or changes to built-in ones. */
  languages?: Record<string, import('./language-row.js').LanguageRow>;
}

export type Status = 'ok' | 'error' | 'timeout' | 'memory' | 'output' | 'aborted' | 'busy' | 'crashed';

/** The options that can stop a run. */
export type LimitName = 'timeout' | 'cpuTimeout' | 'memoryLimit' | 'outputLimit' | 'hostCallLimit';

export interface LogLine {
  level: 'log' | 'info' | 'warn' | 'error' | 'debug';
  text: string;
}

/** What a snippet threw, with its own fields, such as `code`. */
export interface Exception {
  name: string;
  message: string;
  stack: string;
  cause?: unknown;
  [field: string]: unknown;
}

/** One connection that a run made or was refused. */
export interface Connection {
  host: string;
  port: number;
  /** Why it was refused or failed, if it was. */
  error?: string;
  bytesSent: number;
  bytesReceived: number;
}

export interface BaseResult {
  success: boolean;
  status: Status;
  /** The option that stopped the run, if one did. */
  limit: LimitName | undefined;
  /** A snippet's value as text, or a program's stdout. */
  output: string;
  /** Empty, or one line that says what went wrong. */
  error: string;
  durationMs: number;
  cpuMs: number;
  memoryBytes: number;
  /** How many host functions it called. */
  hostCalls: number;
  torEnabled: boolean;
  connections: Connection[];
}

export interface SnippetResult<Value = unknown> extends BaseResult {
  value: Value | undefined;
  logs: LogLine[];
  exception: Exception | undefined;
  engine: Engine;
}

export interface ProcessResult extends BaseResult {
  /** 128 + n for signal n; null if the program never started. */
  exitCode: number | null;
  signal: string | null;
  stdout: string;
  stderr: string;
}

export interface ProgramResult extends ProcessResult {
  files: Record<string, Uint8Array>;
  /** With `collectLimit`, the names of the files that did not fit in it. */
  filesLeftOut?: string[];
  /** How the compiler did, for a compiled language. */
  compile: ProcessResult | undefined;
  backend: Backend;
}

/**
 * The result for a `lang` that is not known to be a snippet's. A plain `string` may be either kind. `ProgramLanguage`
 * also takes any string, and is told apart by the names that it lists.
 */
export type ResultFor<Lang extends string> = [Extract<Lowercase<Lang>, SnippetLanguage>] extends [never]
  ? [string, Extract<Lang, 'node'>] extends [Lang, never]
    ? SnippetResult | ProgramResult
    : ProgramResult
  : SnippetResult | ProgramResult;

/** Code that `compile` has checked or built. */
export interface Script<Options, Result> {
  /** How compiling went. */
  result: Result;
  /** The names that a snippet exports, found without running it. A program has none. */
  exports: string[];
  run(options?: Options): Promise<Result>;
}

/** A snippet context that keeps its globals between runs. Its runs take turns. */
export interface Session extends AsyncDisposable {
  run<Value = unknown>(options: SnippetRun): Promise<SnippetResult<Value>>;
  close(): Promise<void>;
}

/** The run that a host function is serving. */
export interface RunContext {
  /** The same in all of a run's calls, and in no other run's. */
  id: string;
  tenant: string | undefined;
  /** Aborts when the run ends, for whatever reason. */
  signal: AbortSignal;
}

/** Something that this machine lacks, and how to get it. */
export interface Lack {
  what: string;
  fix: string;
}

export interface LanguageInfo {
  name: string;
  /** Other names that `lang` takes for it. */
  aliases?: string[];
  kind: 'snippet' | 'program';
  /** The name that a program's source gets by default. */
  file?: string;
  /** File name extensions, with the dot. */
  extensions: string[];
  available: boolean;
  version?: string;
  /** For a Python: each package that it can import → its version. */
  packages?: Record<string, string>;
}

export interface Probe {
  /** The jail for programs and its program, or null where none works. */
  backend: Backend | null;
  binPath: string | null;
  engine: Engine;
  /** The layers of isolation that hold here, around snippets and around programs. */
  layers: { snippets: string[]; programs: string[] };
  languages: LanguageInfo[];
  lacks: Lack[];
}
