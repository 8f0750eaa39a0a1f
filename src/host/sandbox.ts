/** The public face: it checks options, and passes snippets to the dispatcher and programs to the jail. */
import { GloveboxError, sandboxClosed } from '../protocol/errors.js';
import type { JudgeOptions, JudgeReport } from '../protocol/judge-types.js';
import type { CellResult, NotebookRun, ProgramSession, ProgramSessionOptions } from '../protocol/session-types.js';
import type {
  Probe,
  ProgramOptions,
  ProgramResult,
  ProgramRun,
  ResultFor,
  SandboxOptions,
  Script,
  Session,
  SnippetLanguage,
  SnippetOptions,
  SnippetResult,
  SnippetRun,
} from '../protocol/types.js';
import { checkBundling } from './bundler-check.js';
import { checkRoomToImport } from './descriptors.js';
import type { Gateway } from './gateway/gateway.js';
import type { RunNetwork } from './gateway/run-network.js';
import { judgeRequest } from './judge/options.js';
import { aliasesOf } from './languages.js';
import { MemoryBudget } from './memory-budget.js';
import {
  checkNoCode,
  isSnippet,
  type ProgramRequest,
  programRequest,
  type Settings,
  type SnippetRequest,
  sandboxSettings,
  snippetRequest,
  withDefaults,
  withLanguage,
} from './options.js';
import { Packages } from './packages.js';
import { probeSnippets } from './probe.js';
import type { JailProbe } from './programs/probe.js';
import type { ProgramRunner } from './programs/runner.js';
import { openSession, runNotebook } from './programs/sessions/session.js';
import type { Sessions } from './programs/sessions/sessions.js';
import { wasInterrupted } from './result.js';
import { RunScope } from './run-scope.js';
import { Dispatcher } from './snippets/dispatcher.js';
import { currentRun } from './snippets/host-functions.js';
import { SnippetSession } from './snippets/session.js';

type AnyRun = SnippetRun | ProgramRun;
type AnyResult = SnippetResult | ProgramResult;

export class Sandbox implements AsyncDisposable {
  readonly #settings: Settings;
  readonly #budget: MemoryBudget;
  readonly #snippets: Dispatcher;
  readonly #packages = new Packages((trial) => this.#snippets.run(trial));
  // These two load when first used, so that a host that runs only snippets starts sooner.
  #programs: Promise<ProgramRunner> | undefined;
  #gateway: Promise<Gateway> | undefined;
  #jailProbe: Promise<JailProbe> | undefined;
  #closing: Promise<void> | undefined;

  constructor(options: SandboxOptions = {}) {
    checkBundling();
    this.#settings = sandboxSettings(options);
    this.#budget = new MemoryBudget(this.#settings.memoryBudget);
    this.#snippets = new Dispatcher(this.#settings, this.#budget, (request) => this.#prepare(request));
  }

  /** The options that it was made with, and the defaults of those that are not a run's, such as `workers`. */
  get options(): Readonly<SandboxOptions> {
    return Object.freeze({ ...this.#settings });
  }

  /** Resolves with a result whatever the code does. Rejects only for a mistake in the call or a missing requirement. */
  run<Value = unknown>(options: SnippetRun): Promise<SnippetResult<Value>>;
  run<Value = unknown>(options: NotebookRun): Promise<CellResult<Value>>;
  run<Lang extends string>(options: ProgramRun & { lang: Lang }): Promise<ResultFor<Lang>>;
  run(options: AnyRun): Promise<AnyResult>;
  run(given: AnyRun): Promise<AnyResult> {
    try {
      this.#checkOpen();
      const options = withLanguage(this.#settings, given);
      if (isSnippet(options)) return this.#snippets.run(snippetRequest(this.#settings, options));
      if (options.notebook === true) return runNotebook(this.#settings, options as NotebookRun, this.#loadSessions);
      const request = programRequest(this.#settings, options);
      return this.#loadPrograms().then((programs) => programs.run(request));
    } catch (error) {
      return Promise.reject(error);
    }
  }

  /** Checks or builds code once, and runs nothing. Rejects with `GLOVEBOX_COMPILE_FAILED` if it does not compile. */
  compile<Value = unknown>(options: SnippetRun): Promise<Script<SnippetOptions, SnippetResult<Value>>>;
  compile<Lang extends string>(options: ProgramRun & { lang: Lang }): Promise<Script<ProgramOptions, ResultFor<Lang>>>;
  async compile(source: AnyRun): Promise<Script<never, AnyResult>> {
    this.#checkOpen();
    const options = withLanguage(this.#settings, source);
    const given = { ...options };
    const forRun = (more: object = {}): AnyRun => {
      this.#checkOpen();
      checkNoCode(more, 'lang');
      return withDefaults(given, more);
    };
    let script: Script<object, AnyResult>;
    if (isSnippet(options)) {
      const request = snippetRequest(this.#settings, options);
      // An abort ends the wait, and the check then reports it. The bundling goes on, since other runs may need it.
      const scope = new RunScope(request.signal);
      await scope.until(Promise.resolve(this.#packages.addTo(request))).finally(() => scope.end(0));
      // A check's value is the list of exports.
      const checked = await this.#snippets.check(request);
      script = {
        result: { ...checked, value: undefined, output: '' },
        exports: checked.value as string[],
        run: async (more) => this.run(forRun(more)),
      };
    } else {
      const request = programRequest(this.#settings, options);
      const built = await (await this.#loadPrograms()).compile(request);
      script = {
        result: built.result,
        exports: [],
        run: async (more) => built.run(programRequest(this.#settings, forRun(more) as ProgramRun)),
      };
    }
    const { result } = script;
    if (result.success) return script;
    if (wasInterrupted(result)) {
      throw new GloveboxError('GLOVEBOX_COMPILE_INTERRUPTED', `The code was not compiled: ${result.error}`, { result });
    }
    const where = 'exception' in result ? /\n {4}at (.*)$/.exec(result.exception?.stack ?? '')?.[1] : undefined;
    const message = `The code does not compile: ${result.error}${where ? ` (${where})` : ''}`;
    throw new GloveboxError('GLOVEBOX_COMPILE_FAILED', message, { field: 'code', result });
  }

  /** Compiles a solution once, and gives a verdict on each case. Rejects only as `run` does. */
  async judge(options: JudgeOptions): Promise<JudgeReport> {
    this.#checkOpen();
    const request = judgeRequest(this.#settings, options);
    const [programs, { judge }] = await Promise.all([this.#loadPrograms(), import('./judge/judge.js')]);
    return judge(programs, request);
  }

  /**
   * Opens a context that keeps its globals between runs or, for a program's `lang`, a jail that lasts. `options` are the
   * defaults of those runs.
   */
  session(options?: SnippetOptions & { lang?: SnippetLanguage }): Promise<Session>;
  session(options: ProgramSessionOptions): Promise<ProgramSession>;
  async session(given: SnippetOptions & { lang?: string } = {}): Promise<Session | ProgramSession> {
    this.#checkOpen();
    checkNoCode(given);
    const options = withLanguage(this.#settings, given);
    if (!isSnippet(options as AnyRun)) {
      return openSession(this.#settings, options as ProgramSessionOptions, this.#loadSessions);
    }
    return SnippetSession.open(this.#settings, options, this.#snippets);
  }

  /** Says what works on this machine, and how to get the rest. It runs no user code. */
  async probe(): Promise<Probe> {
    this.#checkOpen();
    const [snippets, programs] = await Promise.all([probeSnippets(this.#settings, this.#snippets), this.#probeJail()]);
    return {
      backend: programs.backend,
      binPath: programs.binPath,
      engine: snippets.engine,
      layers: { snippets: snippets.layers, programs: programs.layers },
      languages: [...snippets.languages, ...programs.languages].map((language) => ({
        ...language,
        aliases: aliasesOf(language.name, this.#settings.languages),
      })),
      lacks: [...snippets.lacks, ...programs.lacks],
    };
  }

  /** It starts every language, so calls at one time share it. A later call looks again, and sees what was installed. */
  async #probeJail(): Promise<JailProbe> {
    this.#jailProbe ??= this.#loadPrograms()
      .then((runner) => runner.probe())
      .finally(() => {
        this.#jailProbe = undefined;
      });
    return structuredClone(await this.#jailProbe);
  }

  /** Runs guests that try to break each control. Resolves with the names of the controls, or rejects if one fails. */
  async verify(): Promise<string[]> {
    const { verify } = await import('./verify.js');
    if (this.#settings.tor) await this.checkTor();
    return verify(this);
  }

  /** Rejects unless a SOCKS5 proxy answers where the `tor` option says. */
  async checkTor(): Promise<void> {
    this.#checkOpen();
    await (await this.#loadGateway()).checkTor();
  }

  /** Ends the runs in hand as `aborted`, and resolves when no process of this sandbox is left. */
  close(): Promise<void> {
    this.#closing ??= Promise.all([
      this.#packages.close(),
      this.#snippets.close(),
      this.#programs?.then((programs) => programs.close()),
      this.#gateway?.then((gateway) => gateway.close()),
    ]).then(() => {});
    return this.#closing;
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }

  #checkOpen(): void {
    if (this.#closing) throw sandboxClosed();
  }

  /** What a snippet's run needs before it is queued. Undefined if it need not wait; otherwise it gives any network. */
  #prepare(request: SnippetRequest): Promise<RunNetwork | undefined> | undefined {
    const openNetwork = () => this.#openNetwork(request, 'snippet');
    return this.#packages.addTo(request)?.then(openNetwork) ?? openNetwork();
  }

  #openNetwork(
    { network }: SnippetRequest | ProgramRequest,
    kind: 'snippet' | 'program',
  ): Promise<RunNetwork> | undefined {
    if (!network && !this.#settings.tor) return undefined;
    return this.#loadGateway().then((gateway) => gateway.open(network, kind));
  }

  #loadGateway(): Promise<Gateway> {
    if (!this.#gateway) checkRoomToImport();
    const { tor, proxy } = this.#settings;
    this.#gateway ??= import('./gateway/gateway.js').then(({ Gateway }) => new Gateway(tor, proxy));
    return this.#gateway;
  }

  readonly #loadSessions = async (): Promise<Sessions> => (await this.#loadPrograms()).sessions();

  #loadPrograms(): Promise<ProgramRunner> {
    if (!this.#programs) checkRoomToImport();
    this.#programs ??= import('./programs/runner.js').then(
      ({ ProgramRunner }) =>
        new ProgramRunner(this.#settings, async (request) => this.#openNetwork(request, 'program'), {
          budget: this.#budget,
          isNested: () => !!currentRun(),
        }),
    );
    return this.#programs;
  }
}
