/** Judges one submission: builds its programs, runs the cases side by side, and reports them in order. */
import { setMaxListeners } from 'node:events';
import type { CaseResult, JudgeReport } from '../../protocol/judge-types.js';
import { MIB } from '../../protocol/limits.js';
import type { ProgramResult } from '../../protocol/types.js';
import type { ProgramRequest } from '../options.js';
import type { ProgramRunner } from '../programs/runner.js';
import { RunScope } from '../run-scope.js';
import { type CaseContext, judgeCase, notBuilt } from './case.js';
import type { JudgeRequest } from './options.js';
import { Program, retryWhileBusy } from './program.js';
import { ACCEPTED, ofFailedBuild, type Ruling } from './verdicts.js';

/** The cases share this many characters of output in the report, or `outputLimit` if that is more. */
const REPORT_CHARS = 16 * MIB;
/** How long the report waits for an `onCase` that is async. */
const LISTENER_PATIENCE_MS = 30_000;

const INTERRUPTED: Ruling = { verdict: 'judge-error', message: 'Aborted' };

const ofUnbuilt = (result: ProgramResult): JudgeReport => ({
  ...ofFailedBuild(result),
  compile: result.compile,
  cases: [],
});

class Judging {
  readonly #runner: ProgramRunner;
  readonly #request: JudgeRequest;
  readonly #scope: RunScope;
  /** Aborts the programs: when the caller does, and when the report needs no more of them. */
  readonly #stop = new AbortController();
  readonly #steps: Promise<unknown>[] = [];

  constructor(runner: ProgramRunner, request: JudgeRequest) {
    this.#runner = runner;
    this.#request = request;
    setMaxListeners(0, this.#stop.signal);
    this.#scope = new RunScope(request.signal);
    this.#scope.onStop(() => this.#stop.abort());
  }

  async report(): Promise<JudgeReport> {
    try {
      return await this.#judge();
    } catch (error) {
      // The sandbox was closed between two steps. One that was in hand would have ended as aborted.
      if ((error as { code?: string }).code !== 'GLOVEBOX_CLOSED') throw error;
      return { ...INTERRUPTED, compile: undefined, cases: [] };
    } finally {
      this.#stop.abort();
      await Promise.allSettled(this.#steps);
      await this.#scope.end(LISTENER_PATIENCE_MS);
    }
  }

  /** Notes a step that runs beside others, so that the report waits for its end even if nothing reads its result. */
  #start<Value>(step: Promise<Value>): Promise<Value> {
    this.#steps.push(step.catch(() => {}));
    return step;
  }

  async #judge(): Promise<JudgeReport> {
    const request = this.#request;
    const { signal } = this.#stop;
    const build = (program: ProgramRequest) => Program.build(this.#runner, { ...program, signal });
    const building = this.#start(build(request.solution));
    const juryBuilds = [request.checker, request.interactor].map(
      (program) =>
        program &&
        this.#start(
          retryWhileBusy(
            () => build(program),
            ({ failure }) => failure,
          ),
        ),
    );
    const solution = await building;
    if (solution.failure) return ofUnbuilt(solution.failure);
    const compile = solution.built?.result.compile;
    const [checker, interactor] = await Promise.all(juryBuilds);
    if (checker?.failure) return { ...notBuilt('checker', checker.failure), compile, cases: [] };
    if (interactor?.failure) return { ...notBuilt('interactor', interactor.failure), compile, cases: [] };

    const keptChars = Math.floor(Math.max(REPORT_CHARS, request.solution.outputLimit) / request.cases.length);
    const jury = { checker, interactor, compare: request.compare };
    const cases: CaseResult[] = [];
    for (const pending of this.#startCases({ solution, jury, keptChars, signal, waitsForRoom: true })) {
      const result = await pending;
      if (!result) break;
      // A syntax error fails the first case, whatever its input.
      const syntaxError =
        cases.length === 0 && result.verdict !== 'accepted' && !result.success && (await solution.syntaxError());
      if (syntaxError) return ofUnbuilt(syntaxError);
      if (request.onCase) this.#scope.notify((index) => request.onCase?.(result, index), cases.length);
      cases.push(result);
      if (result.status === 'busy' || (request.stopOnFailure && result.verdict !== 'accepted')) break;
    }
    const failed = cases.find(({ verdict }) => verdict !== 'accepted');
    const { verdict, message } = failed ?? (cases.length < request.cases.length ? INTERRUPTED : ACCEPTED);
    return { verdict, message, compile, cases };
  }

  /** The result of each case, or undefined for one that was not started. Cases start in order, in a few lanes. */
  #startCases(context: CaseContext): Promise<CaseResult | undefined>[] {
    const { cases, concurrency, stopOnFailure } = this.#request;
    const turns: (() => void)[] = [];
    let nextTurn = 0;
    let hasFailed = false;
    const results = cases.map(async (testCase, index) => {
      if (index >= concurrency) await new Promise<void>((resolve) => turns.push(resolve));
      try {
        if (context.signal.aborted || (stopOnFailure && hasFailed)) return undefined;
        // Only a judging's first step may be refused for a full queue (see `retryWhileBusy`). That step is the build
        // or, in a language with no compiler, the first case.
        const waitsForRoom = index > 0 || context.solution.built !== undefined;
        const result = await judgeCase({ ...context, waitsForRoom }, testCase);
        hasFailed ||= result.verdict !== 'accepted';
        return result;
      } finally {
        // The next case is released in a microtask, because this one may end at once, before later cases have joined
        // `turns`.
        queueMicrotask(() => turns[nextTurn++]?.());
      }
    });
    return results.map((result) => this.#start(result));
  }
}

export const judge = (runner: ProgramRunner, request: JudgeRequest): Promise<JudgeReport> =>
  new Judging(runner, request).report();
