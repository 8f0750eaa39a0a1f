/** Takes a task through the queue to a jail that no run has used. */
import { noJail, refused } from '../../jail/advice.js';
import { MIB } from '../../protocol/limits.js';
import type { RunNetwork } from '../gateway/run-network.js';
import type { Admission } from './admission.js';
import type { Call } from './call.js';
import { Execution, type ExecutionReport } from './execution.js';
import { BRIDGE_PORT, type JailFactory, type JailLease } from './jail-factory.js';
import { environmentOf, type Task } from './task.js';
import { WarmStartPolicy } from './warm-start.js';

const ABORTED: ExecutionReport = { status: 'aborted' };

type Env = Record<string, string>;

export class Executor {
  readonly jail: JailFactory;
  readonly #warmth: WarmStartPolicy;
  /** Until a jail has been built, a failure to build one means that this host cannot. */
  #hasWorked = false;

  constructor(jail: JailFactory, defaultCwd: string) {
    this.jail = jail;
    this.#warmth = new WarmStartPolicy(jail, defaultCwd);
  }

  async execute(call: Call, task: Task, slots: Admission, network?: RunNetwork): Promise<ExecutionReport> {
    const slot = slots.request(task.request.tenant);
    let lease: JailLease | undefined;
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
      if (!lease || lease.jail.closed) {
        return { status: 'crashed', error: `The jail could not be built: ${lease ? 'its process ended' : got}` };
      }

      if (network) lease.jail.openBridge((socket) => network.accept(socket));
      const execution = new Execution(lease.jail, task, slot.setWorking);
      call.onAbort = () => execution.abort();
      void execution.start(env, lease.isWarm);
      // With others waiting, throughput matters, so the next jail is built now. Otherwise latency does.
      if (slots.waiting > 0) lease.refill(slots.waiting);
      const outcome = await execution.outcome;
      setImmediate(lease.refill, slots.waiting).unref();
      return outcome;
    } finally {
      slot.release();
      lease?.end();
    }
  }

  /** A jail that is ready, or why none could be built. */
  async #lease(task: Task, env: Env, networkEnv: Env | undefined, retries = 2): Promise<JailLease | string> {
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
    const failure = await lease.jail.ready;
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
    throw noJail([refused(this.jail.backend.name, failure)]);
  }
}
