/** Opens a sandbox's sessions, and takes their runs through the same queue and memory budget as any program. */
import { GloveboxError, sandboxClosed } from '../../../protocol/errors.js';
import { MIB } from '../../../protocol/limits.js';
import type { CellResult, SessionFiles } from '../../../protocol/session-types.js';
import { mostLivePrograms } from '../../descriptors.js';
import type { RunNetwork } from '../../gateway/run-network.js';
import type { MemoryBudget } from '../../memory-budget.js';
import type { ProgramRequest } from '../../options.js';
import { RunScope } from '../../run-scope.js';
import type { Admission } from '../admission.js';
import type { Built } from '../build/builder.js';
import type { Files } from '../build/toolchains/toolchain.js';
import type { ExecutionReport } from '../execution.js';
import { type Executor, refuseBrokenCommand } from '../executor.js';
import type { Language } from '../language.js';
import { programResult, withPythonError } from '../result.js';
import { languageOf, type Task, withHeapLimit } from '../task.js';
import { compilerFiles } from './compiler-files.js';
import { SessionJail } from './jail.js';
import { SessionLaunchers } from './launch.js';
import type { SessionRun, SessionTerms } from './requests.js';
import { cellResult, stateLostLine, withOutcome, withStateLost } from './result.js';
import type { Plan } from './run-link.js';
import { cellTask, processTask } from './tasks.js';

/** What sessions share with the sandbox's other programs. */
export interface ProgramServices {
  admission: Admission;
  budget: MemoryBudget;
  /** Does the work of one call, and ends its scope. To close the sandbox stops that scope. */
  call<Value>(scope: RunScope, work: (executor: Executor) => Promise<Value>): Promise<Value>;
  /** Keeps the process from exiting until `work` has settled. */
  keepAlive<Value>(work: Promise<Value>): Promise<Value>;
  build(
    scope: RunScope,
    executor: Executor,
    language: Language,
    request: ProgramRequest,
    beside?: Files,
  ): Promise<Built>;
  openNetwork(request: ProgramRequest): Promise<RunNetwork | undefined>;
}

type Execute = (job: [Task, Plan], setWorking: (isWorking: boolean) => void) => Promise<ExecutionReport>;

/** The open sessions of all sandboxes in this process. Each holds a descriptor or two, as a live program does. */
let allOpen = 0;

export class Sessions {
  readonly #services: ProgramServices;
  readonly #launchers = new SessionLaunchers();
  readonly #jails = new Set<SessionJail>();

  constructor(services: ProgramServices) {
    this.#services = services;
  }

  open(terms: SessionTerms): Promise<SessionJail> {
    const scope = new RunScope(undefined);
    return this.#services.call(scope, async (executor) => {
      languageOf(executor.jail, terms.opening.lang);
      this.#checkRoom();
      allOpen++;
      const jail = await this.#openJail(executor, terms).catch((error) => {
        allOpen--;
        throw error;
      });
      void jail.link.ended.then(() => allOpen--);
      try {
        for (const [path, data] of Object.entries(terms.opening.files ?? {})) await jail.files.write(path, data);
        if (scope.cause) throw sandboxClosed();
        return jail;
      } catch (error) {
        await jail.close();
        throw error;
      }
    });
  }

  /** `turn` settles when the session's earlier runs have ended. */
  run(jail: SessionJail, run: SessionRun, turn: Promise<unknown>): Promise<CellResult> {
    return this.#services.call(run.scope, async (executor) => {
      await run.scope.until(turn);
      const hasTurn = !run.scope.cause;
      const bytes = run.request.memoryLimit * MIB - jail.link.usage.memoryBytes;
      const result = await this.#perform(executor, run, bytes, (...args) => jail.execute(run, ...args), jail.files);
      if (jail.link.state === 'lost') return { ...result, stateLost: true };
      if (!hasTurn || !jail.link.takeStateLoss()) return result;
      if (run.request.onStderr) run.scope.notify(run.request.onStderr, stateLostLine(result));
      return withStateLost(result);
    });
  }

  /** The jail is opened only when the run has its place, so that runs which wait hold nothing. */
  runOnce(terms: SessionTerms, run: SessionRun): Promise<CellResult> {
    return this.#services.call(run.scope, (executor) =>
      this.#perform(executor, run, run.request.memoryLimit * MIB, async (...args) => {
        const jail = await run.scope.until(this.#openJail(executor, terms), (late) => late.close());
        try {
          return jail ? await jail.execute(run, ...args) : (run.scope.cause as ExecutionReport);
        } finally {
          await jail?.close();
        }
      }),
    );
  }

  /** Ends every session. Their runs must have been stopped. */
  async close(): Promise<void> {
    await Promise.all([...this.#jails].map((jail) => jail.close()));
  }

  /** A run waits for memory, since other runs will give theirs back. Idle sessions never do, so a new one is refused. */
  #checkRoom(): void {
    const heldBytes = [...this.#jails].reduce((sum, jail) => sum + jail.heldBytes, 0);
    const lack =
      (heldBytes >= this.#services.budget.totalBytes && 'hold all of memoryBudget') ||
      (allOpen >= mostLivePrograms() && "use their share of the process's descriptors (ulimit -n)");
    if (lack) throw new GloveboxError('GLOVEBOX_BUSY', `The open sessions ${lack}. Close one first.`);
  }

  async #openJail(executor: Executor, terms: SessionTerms): Promise<SessionJail> {
    const { budget, admission, keepAlive } = this.#services;
    const [lease, settings] = await this.#launchers.lease(executor.jail, terms);
    const jail = new SessionJail(executor.jail, [lease, settings], terms, budget.open(terms.opening.tenant), keepAlive);
    this.#jails.add(jail);
    void jail.link.ended.then(() => this.#jails.delete(jail));
    setTimeout(lease.refill, 1, admission.waiting).unref();
    return jail;
  }

  /** `bytes` is how much more memory the run may come to hold. */
  async #perform(
    executor: Executor,
    run: SessionRun,
    bytes: number,
    execute: Execute,
    files?: SessionFiles,
  ): Promise<CellResult> {
    const { request, scope, cell } = run;
    const { admission, build, openNetwork } = this.#services;
    const factory = executor.jail;
    const language = languageOf(factory, request.lang);
    let built: Built | undefined;
    if (language.row.compile && !cell) {
      const beside = files && (await scope.until(compilerFiles(files, language, request, factory.view)));
      built = await build(scope, executor, language, request, beside);
    }
    if (built && !built.result.success) return cellResult(built.result);
    const job = cell ? cellTask(factory, language, request) : processTask(factory, language, request, built);
    const network = await scope.openNetwork(openNetwork(request));
    const reservation = { tenant: request.tenant, bytes: Math.max(0, bytes) };
    const report = await executor.admit(scope, admission, reservation, (slot) => execute(job, slot.setWorking));
    // The traffic is complete only once the connections are closed.
    network?.close();

    const outcome = await cell?.outcome();
    refuseBrokenCommand(report, job[0]);
    const explained = outcome
      ? withOutcome(report, outcome)
      : withPythonError(withHeapLimit(report, language), language, request);
    // With a full disk or no process to spare it is the session's own doing that a run could not start.
    const status = report.failure?.step === 'files' ? 'error' : explained.status;
    const result = programResult(
      { ...explained, status, hostCalls: cell?.hostCalls },
      request,
      factory.backend.name,
      network?.traffic,
    );
    return cellResult({ ...result, compile: built?.result.compile }, outcome);
  }
}
