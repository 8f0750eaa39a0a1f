/** Runs programs: builds each if its language needs that, runs it, and makes the result. */
import { setTimeout as sleep } from 'node:timers/promises';
import { GloveboxError, sandboxClosed } from '../../protocol/errors.js';
import type { ProgramResult } from '../../protocol/types.js';
import type { RunNetwork } from '../gateway/run-network.js';
import type { ProgramRequest, Settings } from '../options.js';
import { ABORTED, RunScope } from '../run-scope.js';
import { Admission } from './admission.js';
import { Builder, type Built } from './build/builder.js';
import type { Files } from './build/toolchains/toolchain.js';
import { discoverHost } from './discover-host.js';
import type { ExecutionReport } from './execution.js';
import { Executor, type SharedMemory, type TaskPart } from './executor.js';
import { JailFactory } from './jail-factory.js';
import type { Language } from './language.js';
import { type JailProbe, probeJail } from './probe.js';
import { programResult, withPythonError } from './result.js';
import type { Sessions } from './sessions/sessions.js';
import { languageOf, runTask, withHeapLimit } from './task.js';

const MANY_FILES = 1000;
/** How long a result waits to learn whether an async listener rejects. */
const LISTENER_PATIENCE_MS = 1000;

/** A result, with what a judge needs to know beyond it. */
export interface DetailedResult extends Required<Pick<ExecutionReport, 'stdoutBytes' | 'waitedMs' | 'endedAt'>> {
  result: ProgramResult;
}

/** One run of what `build` gave. */
export interface BuiltRun extends Pick<TaskPart, 'onEnd'> {
  request: ProgramRequest;
  built: Built | undefined;
}

const NO_BYTES = Buffer.alloc(0);

export class ProgramRunner {
  readonly #settings: Settings;
  readonly #openNetwork: (request: ProgramRequest) => Promise<RunNetwork | undefined>;
  readonly #memory: SharedMemory;
  readonly #admission: Admission;
  readonly #calls = new Map<RunScope, Promise<unknown>>();
  /** Everything else is unreferenced, so this alone keeps the process alive, and only while there is work. */
  readonly #keepAlive = setInterval(() => {}, 2 ** 30).unref();
  #found: Promise<Executor> | undefined;
  #builder: Builder | undefined;
  #sessions: Promise<Sessions> | undefined;
  /** How many pieces of work keep the process alive. */
  #pending = 0;
  #closing: Promise<void> | undefined;

  constructor(
    settings: Settings,
    openNetwork: (request: ProgramRequest) => Promise<RunNetwork | undefined>,
    memory: SharedMemory,
  ) {
    this.#settings = settings;
    this.#memory = memory;
    this.#openNetwork = openNetwork;
    this.#admission = new Admission(settings.workers, settings.maxQueue);
  }

  run(request: ProgramRequest): Promise<ProgramResult> {
    return this.#call(request, async (scope, executor) => {
      const language = languageOf(executor.jail, request.lang);
      const built = language.row.compile && (await this.#build(scope, executor, language, request));
      return this.#run(scope, executor, request, built);
    });
  }

  /** Builds once. For a language with no compiler it checks the syntax, and runs nothing. */
  compile(
    request: ProgramRequest,
  ): Promise<{ result: ProgramResult; run(request: ProgramRequest): Promise<ProgramResult> }> {
    return this.#call(request, async (scope, executor) => {
      const language = languageOf(executor.jail, request.lang);
      const built = await this.#build(scope, executor, language, request);
      const run = (each: ProgramRequest) => this.#call(each, (next) => this.#run(next, executor, each, built));
      return { result: built.result, run };
    });
  }

  /** Unlike `compile`, it does nothing for a language with no compiler. */
  build(request: ProgramRequest): Promise<Built | undefined> {
    return this.#call(request, async (scope, executor) => {
      const language = languageOf(executor.jail, request.lang);
      return language.row.compile && this.#build(scope, executor, language, request);
    });
  }

  runBuilt(run: BuiltRun): Promise<DetailedResult> {
    return this.#call(run.request, (scope, executor) => this.#runAlone(scope, executor, run));
  }

  /** Runs two programs that start together, with each one's stdout as the other's stdin. */
  runJoined(first: BuiltRun, second: BuiltRun): Promise<[DetailedResult, DetailedResult]> {
    return this.#call(first.request, (firstScope, executor) =>
      this.#call(second.request, async (secondScope) => {
        if (!(await executor.jail.canJoin())) {
          const message =
            'An interactor needs pipes between two jails, which this back end cannot make. Use bubblewrap.';
          throw new GloveboxError('GLOVEBOX_UNSUPPORTED', message, { field: 'interactor' });
        }
        const one = await this.#partOf(firstScope, executor, first);
        const other = await this.#partOf(secondScope, executor, second);
        const reports = (await executor.executeTogether([one, other], this.#admission)) as [
          ExecutionReport,
          ExecutionReport,
        ];
        return [resultOf(executor, first, one, reports[0]), resultOf(executor, second, other, reports[1])];
      }),
    );
  }

  /** The code for sessions is loaded when it is first needed. */
  sessions(): Promise<Sessions> {
    this.#sessions ??= import('./sessions/sessions.js').then(
      ({ Sessions }) =>
        new Sessions({
          admission: this.#admission,
          budget: this.#memory.budget,
          call: (scope, work) => this.#call({}, (_, executor) => work(executor), scope),
          keepAlive: (work) => this.#keepingAlive(work),
          build: (...args) => this.#build(...args),
          openNetwork: this.#openNetwork,
        }),
    );
    return this.#sessions;
  }

  probe(): Promise<JailProbe> {
    // It has a queue of its own, so that a full one does not read as a missing jail.
    const admission = new Admission(this.#settings.workers, Number.POSITIVE_INFINITY);
    return probeJail(this.#settings, (work) =>
      this.#call({}, (scope, executor) => work(executor.jail, (task) => executor.execute(scope, task, admission))),
    );
  }

  /** Runs in hand end as `aborted`. */
  close(): Promise<void> {
    this.#closing ??= (async () => {
      this.#keepAlive.ref();
      for (const scope of this.#calls.keys()) scope.stop(ABORTED);
      await (await this.#sessions)?.close();
      await Promise.allSettled(this.#calls.values());
      await (await this.#found?.catch(() => undefined))?.jail.close();
      clearInterval(this.#keepAlive);
    })();
    return this.#closing;
  }

  #find(): Promise<Executor> {
    const { workers, cwd = '/tmp' } = this.#settings;
    this.#found ??= discoverHost(this.#settings).then(
      (found) => new Executor(new JailFactory(found, workers, this.#memory.budget), this.#memory, cwd),
      (error) => {
        // What is missing may be installed before the next call.
        this.#found = undefined;
        throw error;
      },
    );
    return this.#found;
  }

  /** Does the work of one call in a scope of its own, which `close` can abort. */
  async #call<T>(
    { signal }: { signal?: AbortSignal },
    work: (scope: RunScope, executor: Executor) => Promise<T>,
    givenScope?: RunScope,
  ): Promise<T> {
    if (this.#closing) throw sandboxClosed();
    const scope = givenScope ?? new RunScope(signal);
    const done = this.#find().then((executor) => work(scope, executor));
    this.#calls.set(scope, done);
    try {
      return await this.#keepingAlive(done);
    } finally {
      this.#calls.delete(scope);
      await scope.end(LISTENER_PATIENCE_MS);
    }
  }

  async #keepingAlive<T>(work: Promise<T>): Promise<T> {
    this.#pending++;
    this.#keepAlive.ref();
    try {
      return await work;
    } finally {
      if (--this.#pending === 0 && !this.#closing) this.#keepAlive.unref();
    }
  }

  #build(
    scope: RunScope,
    executor: Executor,
    language: Language,
    request: ProgramRequest,
    beside?: Files,
  ): Promise<Built> {
    // A shared build serves many calls, so only `close` aborts it, and no run's place in the queue is used up.
    this.#builder ??= new Builder(executor.jail, (task) =>
      this.#call({}, (own) => executor.execute(own, task, new Admission(1, 1))),
    );
    return this.#builder.build(language, request, {
      execute: (task) => executor.execute(scope, task, this.#admission),
      until: (promise) => scope.until(promise),
      beside,
    });
  }

  async #run(
    scope: RunScope,
    executor: Executor,
    request: ProgramRequest,
    built: Built | undefined,
  ): Promise<ProgramResult> {
    if (built && !built.result.success) return { ...built.result };
    return (await this.#runAlone(scope, executor, { request, built })).result;
  }

  async #runAlone(scope: RunScope, executor: Executor, run: BuiltRun): Promise<DetailedResult> {
    const part = await this.#partOf(scope, executor, run);
    return resultOf(executor, run, part, await executor.execute(scope, part.task, this.#admission, part.network));
  }

  async #partOf(scope: RunScope, { jail }: Executor, { request, built, onEnd }: BuiltRun): Promise<TaskPart> {
    // Checking thousands of files has already taken one turn of the event loop, and listing them takes another.
    if (request.files && Object.keys(request.files).length > MANY_FILES) await sleep(1);
    const task = runTask(jail, languageOf(jail, request.lang), request, built);
    return { scope, task, network: await scope.openNetwork(this.#openNetwork(request)), onEnd };
  }
}

function resultOf(
  { jail }: Executor,
  { request, built }: BuiltRun,
  { task: { language }, network }: TaskPart,
  report: ExecutionReport,
): DetailedResult {
  // The traffic is complete only once the connections are closed.
  network?.close();
  const explained = withPythonError(withHeapLimit(report, language), language, request);
  const result = programResult(explained, request, jail.backend.name, network?.traffic);
  if (built && language.row.compile) result.compile = built.result.compile;
  const { stdoutBytes = NO_BYTES, waitedMs = 0, endedAt = 0 } = report;
  return { result, stdoutBytes, waitedMs, endedAt };
}
