/** `codeTool`: a set of the AI SDK's tools as one tool, which takes code that calls them. */
// biome-ignore syntax/correctness/noTypeOnlyImportAttributes: the built types are CommonJS, and `ai` is an ES module
import type { Tool as SdkTool, ToolExecutionOptions, ToolSet } from 'ai' with { 'resolution-mode': 'import' };
import * as z from 'zod';
import {
  languageNamed,
  type ProgramSession,
  Sandbox,
  type Session,
  type SnippetOptions,
  type SnippetRun,
} from '../../index.js';
import { anything, integer, isRecord, must, record, shape, text } from '../../protocol/checks.js';
import { invalidOption } from '../../protocol/errors.js';
import { ToolCatalog } from '../catalog.js';
import { MAX_PART_CHARS } from '../clip.js';
import { unfence } from '../fence.js';
import { limitsWithTools } from '../limits.js';
import { type CodeToolOutput, outputOf } from './output.js';
import { type AnySession, type Outcome, OwnSession, type Result } from './own-session.js';
import { executions, toolOf } from './sdk-tool.js';

const RUN_OPTIONS = ['tenant', 'timeout', 'cpuTimeout', 'memoryLimit', 'outputLimit', 'hostCallLimit'] as const;

export interface CodeToolOptions extends Pick<SnippetOptions, (typeof RUN_OPTIONS)[number]> {
  sandbox: Sandbox;
  tools: ToolSet;
  /** Default: TypeScript, which also takes JavaScript; or Python, where `session` is a session for programs. */
  lang?: 'typescript' | 'ts' | 'javascript' | 'js' | 'python' | 'python3' | 'py' | undefined;
  /** Keeps variables from one call to the next: `true` in a session of the tool's own, or else in this one. */
  session?: boolean | Session | ProgramSession | undefined;
  /** Characters of declarations. Past it the description holds only names. Default: 16,000. */
  declarationLimit?: number | undefined;
}

/** `Context` is the type of its entry in `toolsContext`, which each of its tools gets. */
export type CodeTool<Context = unknown> = SdkTool<{ code: string }, CodeToolOutput, Context> &
  AsyncDisposable & {
    /** Ends the session that `session: true` opened. Closing the sandbox does that too. */
    close(): Promise<void>;
  };

type Language = keyof typeof LANGUAGES;

const IN_ISOLATE = 'with no files or process object. The result is the last expression or a top-level return.';
const LANGUAGES = {
  typescript: `Runs TypeScript or JavaScript in a sandbox, ${IN_ISOLATE} Top-level await and console.log work.`,
  javascript: `Runs JavaScript, without type annotations, in a sandbox, ${IN_ISOLATE} Top-level await and console.log work.`,
  python3: 'Runs Python in a sandbox, as a notebook cell. The result is the last expression, and print works.',
};

const STATE_LOST = 'The variables of earlier calls are gone, since a run had to be killed.';

const inputSchema = z.object({ code: z.string().describe('The source text') });

const hasRun = (value: unknown): boolean => typeof (value as Sandbox | undefined)?.run === 'function';

const checkOptions = shape(
  [
    ['sandbox', must('a Sandbox', (value) => value instanceof Sandbox)],
    ['tools', record],
    ['lang', text],
    ['session', must('true, false or an open session', (value) => typeof value === 'boolean' || hasRun(value))],
    ['declarationLimit', integer(0, Number.MAX_SAFE_INTEGER)],
    // The sandbox checks these.
    ...RUN_OPTIONS.map((name) => [name, anything] as const),
  ],
  ['sandbox', 'tools'],
);

function languageOf({ lang, session }: CodeToolOptions): Language {
  const isForPrograms = isRecord(session) && 'files' in session;
  const name = languageNamed(lang ?? (isForPrograms ? 'python' : 'typescript'));
  if (!Object.hasOwn(LANGUAGES, name)) throw invalidOption('lang', 'must be "typescript", "javascript" or "python"');
  if (isRecord(session) && isForPrograms !== (name === 'python3')) {
    throw invalidOption('lang', 'is not a language of this "session"');
  }
  return name as Language;
}

interface Runner {
  run(options: { code: string; signal: AbortSignal | undefined; cutOutput: number }): Promise<Outcome>;
  close(): Promise<void>;
}

function runnerOf(options: CodeToolOptions, lang: Language, tools: object): Runner {
  const { sandbox, session } = options;
  const common = {
    ...Object.fromEntries(RUN_OPTIONS.map((name) => [name, options[name]])),
    // The caller's own session has the limits that it was opened with.
    ...(lang !== 'python3' && !isRecord(session) && limitsWithTools(options, sandbox.options)),
    lang,
    globals: { tools },
  };
  if (session === true) return new OwnSession(() => sandbox.session(common as SnippetOptions) as Promise<AnySession>);
  const run = (given: object): Promise<Result> =>
    session
      ? (session as AnySession).run({ ...common, ...given })
      : sandbox.run({ ...common, ...given, ...(lang === 'python3' && { notebook: true }) } as SnippetRun);
  return {
    async run(given) {
      const result = await run(given);
      return { result, isStateLost: !!session && 'stateLost' in result && result.stateLost };
    },
    close: async () => {},
  };
}

export function codeTool<Context = unknown>(options: CodeToolOptions): CodeTool<Context> {
  checkOptions(options, '');
  const lang = languageOf(options);
  const sdkTools = Object.entries(options.tools) as [string, SdkTool][];
  const tools = sdkTools.map(([name, tool]) => toolOf(name, tool));
  const catalog = new ToolCatalog(options.declarationLimit);
  catalog.setTools(tools);
  const runner = runnerOf(options, lang, catalog.functions);

  const describe = (listed: ToolCatalog): string => {
    const state = options.session ? 'Variables are kept from one call to the next.' : 'Every call starts afresh.';
    return `${LANGUAGES[lang]} ${state}\n\n${listed.describe([lang === 'python3' ? 'python' : 'javascript'])}`.trim();
  };

  /** A tool's description may be a function of the context, and then so must this tool's be. */
  const describeInContext = (given: { context: unknown }): string => {
    const listed = new ToolCatalog(options.declarationLimit);
    const descriptions = sdkTools.map(([, { description }]) =>
      typeof description === 'function' ? description(given) : description,
    );
    listed.setTools(tools.map((tool, at) => ({ ...tool, description: descriptions[at] })));
    return describe(listed);
  };

  async function execute(input: { code: string }, given: ToolExecutionOptions<unknown>): Promise<CodeToolOutput> {
    const signal = given?.abortSignal;
    const { code } = unfence(input.code);
    const { result, isStateLost } = await executions.run({ options: { ...given }, callsMade: 0 }, () =>
      runner.run({ code, signal, cutOutput: MAX_PART_CHARS }),
    );
    signal?.throwIfAborted();
    return { ...outputOf(result), ...(isStateLost && { note: STATE_LOST }) };
  }

  const isDynamic = sdkTools.some(([, { description }]) => typeof description === 'function');
  return {
    description: isDynamic ? describeInContext : describe(catalog),
    inputSchema,
    execute,
    close: () => runner.close(),
    [Symbol.asyncDispose]: () => runner.close(),
  };
}
