/** One of the programs of a judging: built once, and run for each case. */
import { setTimeout as sleep } from 'node:timers/promises';
import type { ProcessResult, ProgramResult } from '../../protocol/types.js';
import type { ProgramRequest } from '../options.js';
import type { Built } from '../programs/build/builder.js';
import type { DetailedResult, ProgramRunner } from '../programs/runner.js';

const FULL_QUEUE_PAUSE_MS = 50;

/**
 * Repeats a step that found the sandbox's queue full. Only the first step of a judging is turned away for that: to give
 * up later would waste the steps before it, and tie the verdict to the load.
 */
export async function retryWhileBusy<Value>(
  step: () => Promise<Value>,
  resultOf: (value: Value) => ProcessResult | undefined,
): Promise<Value> {
  for (;;) {
    const value = await step();
    if (resultOf(value)?.status !== 'busy') return value;
    await sleep(FULL_QUEUE_PAUSE_MS);
  }
}

export class Program {
  readonly request: ProgramRequest;
  /** Undefined for a language with no compiler. */
  readonly built: Built | undefined;
  readonly #runner: ProgramRunner;
  #checked: Promise<ProgramResult> | undefined;

  static async build(runner: ProgramRunner, request: ProgramRequest): Promise<Program> {
    return new Program(runner, request, await runner.build(request));
  }

  private constructor(runner: ProgramRunner, request: ProgramRequest, built: Built | undefined) {
    this.#runner = runner;
    this.request = request;
    this.built = built;
  }

  /** The compiler's result as a run's, if it failed. */
  get failure(): ProgramResult | undefined {
    return this.built?.result.success === false ? this.built.result : undefined;
  }

  run(more: Partial<ProgramRequest>): Promise<DetailedResult> {
    return this.#runner.runBuilt({ request: { ...this.request, ...more }, built: this.built });
  }

  /** Runs it with each one's stdout as the other's stdin. `onPeerFailure` does not wait for this program's end. */
  runJoined(
    more: Partial<ProgramRequest>,
    peer: Program,
    peersMore: Partial<ProgramRequest>,
    onPeerFailure: () => void,
  ): Promise<[DetailedResult, DetailedResult]> {
    return this.#runner.runJoined(
      { request: { ...this.request, ...more }, built: this.built },
      {
        request: { ...peer.request, ...peersMore },
        built: peer.built,
        onEnd: ({ status }) => status !== 'ok' && onPeerFailure(),
      },
    );
  }

  /**
   * For a language with no compiler, the result of a syntax check that failed. The check costs as much as several
   * cases, so it is made only once a run has failed.
   */
  async syntaxError(): Promise<ProgramResult | undefined> {
    if (this.built) return undefined;
    this.#checked ??= retryWhileBusy(
      async () => (await this.#runner.compile(this.request)).result,
      (result) => result,
    );
    const result = await this.#checked;
    return result.status === 'error' ? result : undefined;
  }
}
