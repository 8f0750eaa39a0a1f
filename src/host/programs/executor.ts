/** Takes a task through the queue to a cell that no run has used. */
import { noJail, refused } from '../../jail/advice.js';
import { MIB } from '../../protocol/limits.js';
import type { RunNetwork } from '../gateway/run-network.js';
import type { Call } from './call.js';
import { Execution, type Outcome } from './execution.js';
import { BRIDGE_PORT, type Jail, type Lease } from './jail.js';
import type { Slots } from './slots.js';
import { environmentOf, type Task } from './task.js';
import { Warmth } from './warmth.js';

const ABORTED: Outcome = { status: 'aborted' };

type Env = Record<string, string>;

export class Executor {
  readonly jail: Jail;
  readonly #warmth: Warmth;
  /** Until a cell has been built, a failure to build one means that this host cannot. */
  #hasWorked = false;

  constructor(jail: Jail, defaultCwd: string) {
    this.jail = jail;
    this.#warmth = new Warmth(jail, defaultCwd);
  }

  async execute(call: Call, task: Task, slots: Slots, network?: RunNetwork): Promise<Outcome> {
    const slot = slots.request(task.request.tenant);
    let lease: Lease | undefined;
    try {
      if (!(await call.until(slot.granted))) return call.aborted ? ABORTED : { status: 'busy' };
      const networkEnv = network?.environment(BRIDGE_PORT);
      const env = environmentOf(task, networkEnv ?? {});
      const got = await call.until(
        this.#lease(task, env, networkEnv),
        (late) => typeof late === 'object' && late.end(),
      );
      lease = typeof got === 'object' ? got : undefined;
      if (call.aborted) return ABORTED;
      if (!lease || lease.cell.closed) {
        return { status: 'crashed', error: `The jail could not be built: ${lease ? 'its process ended' : got}` };
      }

      if (network) lease.cell.openBridge((socket) => network.accept(socket));
      const execution = new Execution(lease.cell, task, slot.setWorking);
      call.onAbort = () => execution.abort();
      void execution.start(env, lease.isWarm);
      // With others waiting, throughput matters, so the next cell is built now. Otherwise latency does.
      if (slots.waiting > 0) lease.refill(slots.waiting);
      const outcome = await execution.outcome;
      setImmediate(lease.refill, slots.waiting).unref();
      return outcome;
    } finally {
      slot.release();
      lease?.end();
    }
  }

  /** A cell that is ready, or why none could be built. */
  async #lease(task: Task, env: Env, networkEnv: Env | undefined, retries = 2): Promise<Lease | string> {
    const { request, workplace, language } = task;
    const warm = await this.#warmth.of(task, env, networkEnv ?? {});
    const diskBytes = request.diskLimit * MIB;
    const lease = await this.jail.take({
      workplace,
      tasks: request.processLimit,
      diskBytes,
      hasBridge: !!networkEnv,
      warm,
    });
    const failure = await lease.cell.ready;
    if (failure === undefined) {
      this.#hasWorked = true;
      return lease;
    }
    lease.end();
    if (warm && failure.startsWith('the interpreter did not start')) {
      // Started within the run, it will say why in the run's own stderr.
      this.#warmth.giveUp(language.name);
      return this.#lease(task, env, networkEnv);
    }
    // The launcher may just have died. Nothing of the run has happened yet, so another can take over.
    if (this.#hasWorked) return retries > 0 ? this.#lease(task, env, networkEnv, retries - 1) : failure;
    throw noJail([refused(this.jail.site.backend, failure)]);
  }
}
