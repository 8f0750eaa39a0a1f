/** Takes a task through the queue and the memory budget to a jail that no run has used, and runs it there. */
import { noJail, refused } from '../../jail/advice.js';
import { GloveboxError } from '../../protocol/errors.js';
import { MIB } from '../../protocol/limits.js';
import type { RunNetwork } from '../gateway/run-network.js';
import type { Holding, MemoryBudget } from '../memory-budget.js';
import { RunScope } from '../run-scope.js';
import type { Admission, Slot } from './admission.js';
import { refuseUnloadable } from './build/unloadable.js';
import { Execution, type ExecutionEvents, type ExecutionReport } from './execution.js';
import type { Failure } from './frames.js';
import { BRIDGE_PORT, IDLE_JAIL_BYTES, type JailFactory, type JailLease, type JailSpec } from './jail-factory.js';
import { jobOf } from './job.js';
import { isLive } from './options.js';
import { environmentOf, type Task } from './task.js';
import { WarmStartPolicy } from './warm-start.js';

/** How many more times jails are asked for after a launcher has died while it built them. */
const RETRIES = 2;

/** A task, and the envelope of the run that it is for. */
export interface TaskPart {
  scope: RunScope;
  task: Task;
  network?: RunNetwork;
  /** Called when this part's program has ended, whether or not the other's has. */
  onEnd?(report: ExecutionReport): void;
}

/** The memory that programs share with the sandbox's snippets. */
export interface SharedMemory {
  budget: MemoryBudget;
  /** Whether the caller is a host function. Its own run may hold the last of the budget, so it must not wait for that. */
  isNested(): boolean;
}

const IGNORE_EVENTS: ExecutionEvents = { setWorking: () => {}, setDiskBytes: () => {} };

const networkEnvOf = ({ network }: TaskPart): Record<string, string> => network?.environment(BRIDGE_PORT) ?? {};

function specOf(
  { task: { workplace, request, language }, network }: TaskPart,
  warm: JailSpec['warm'],
  isJoined = false,
): JailSpec {
  const stdin = isJoined ? 'peer' : isLive(request.stdin) ? 'pipe' : 'file';
  return {
    workplace,
    tasks: request.processLimit,
    diskBytes: request.diskLimit * MIB,
    hasBridge: !!network,
    stdin,
    hasBlockingInput: stdin === 'pipe' && (language.name === 'node' || language.row.warm === 'node'),
    warm,
  };
}

/** What a run may come to hold, but for its files, which are counted as they are measured. */
function reservationOf({ request: { memoryLimit, stdin = '' } }: Task): number {
  return IDLE_JAIL_BYTES + memoryLimit * MIB + (isLive(stdin) ? 0 : stdin.length);
}

const unbuilt = (failure: Failure): ExecutionReport => ({
  status: 'crashed',
  error: `The jail could not be built: ${failure.message}`,
  failure,
});

/** A command that cannot be executed is the operator's to mend, and says nothing about the author's code. */
export function refuseBrokenCommand(report: ExecutionReport, { language }: Task): ExecutionReport {
  if (report.failure?.step !== 'command') return report;
  const message = `The language "${language.name}" cannot be run: ${report.failure.message}`;
  throw new GloveboxError('GLOVEBOX_NO_LANGUAGE', message, { field: `languages.${language.name}` });
}

export class Executor {
  readonly jail: JailFactory;
  readonly #memory: SharedMemory;
  readonly #warmStart: WarmStartPolicy;
  /** Until a jail has been built, a failure to build one means that this host cannot. */
  #hasWorked = false;
  /** How many runs have their memory, and so will give it back. */
  #underWay = 0;

  constructor(factory: JailFactory, memory: SharedMemory, defaultCwd: string) {
    this.jail = factory;
    this.#memory = memory;
    this.#warmStart = new WarmStartPolicy(factory, defaultCwd, (task, warm) => this.#executeAtOnce(task, warm));
    memory.budget.addUser({ isWorking: () => this.#underWay > 0, trim: () => factory.trim() });
  }

  async execute(scope: RunScope, task: Task, admission: Admission, network?: RunNetwork): Promise<ExecutionReport> {
    const [report] = (await this.executeTogether([{ scope, task, network }], admission)) as [ExecutionReport];
    await refuseUnloadable(report, task.language, this.jail, (own) => this.#executeAtOnce(own, undefined));
    return report;
  }

  /**
   * Runs one part, or two in which each one's standard output is a pipe to the other's standard input. For two, ask
   * `jail.canJoin()` first. They take one place in the queue, and neither starts if the first is stopped while it waits.
   */
  async executeTogether(parts: [TaskPart] | [TaskPart, TaskPart], admission: Admission): Promise<ExecutionReport[]> {
    const [{ scope, task }] = parts;
    const bytes = parts.reduce((sum, part) => sum + reservationOf(part.task), 0);
    const reports = await this.admit(scope, admission, { tenant: task.request.tenant, bytes }, (slot, holding) =>
      this.#executeAdmitted(parts, admission, eventsOf(parts, slot.setWorking, holding)),
    );
    return Array.isArray(reports) ? reports : parts.map(() => reports);
  }

  /** Does `work` once the run has a place in the queue and `bytes` of the budget, or says why it never started. */
  async admit<Value>(
    scope: RunScope,
    admission: Admission,
    { tenant, bytes }: { tenant: string | undefined; bytes: number },
    work: (slot: Slot, holding: Holding) => Promise<Value>,
  ): Promise<Value | ExecutionReport> {
    const slot = admission.request(tenant);
    const holding = this.#memory.budget.open(tenant);
    try {
      if (!(await scope.until(slot.granted))) return scope.cause ?? { status: 'busy' };
      if (this.#memory.isNested()) holding.resize(bytes);
      else if (!holding.tryGrow(bytes)) {
        slot.setWorking(false);
        await scope.until(new Promise<void>((granted) => holding.request({ bytes }, granted)));
        slot.setWorking(true);
      }
      if (scope.cause) return scope.cause;
      this.#underWay++;
      return await work(slot, holding).finally(() => this.#underWay--);
    } finally {
      holding.release();
      slot.release();
    }
  }

  async #executeAdmitted(
    parts: [TaskPart] | [TaskPart, TaskPart],
    admission: Admission,
    events: ExecutionEvents[],
  ): Promise<ExecutionReport[]> {
    const [{ scope }] = parts;
    const endAll = (leases: JailLease[] | Failure): void => {
      if (Array.isArray(leases)) for (const lease of leases) lease.end();
    };
    const leases = await scope.until(this.#lease(parts), endAll);
    if (!Array.isArray(leases)) return parts.map(() => scope.cause ?? unbuilt(leases as Failure));
    try {
      const running = parts.map((part, index) =>
        this.#start(part, leases[index] as JailLease, events[index] as ExecutionEvents, parts.length > 1),
      );
      const { refill, expectBurst } = leases[0] as JailLease;
      // With others waiting, throughput matters, so the next jail is built now. Otherwise latency does.
      if (admission.waiting > 0) refill(admission.waiting);
      const reports = await Promise.all(running);
      setImmediate(refill, admission.waiting).unref();
      const { burst } = parts[0].task.request;
      if (burst) expectBurst?.(burst);
      return parts.map(({ task }, index) => refuseBrokenCommand(reports[index] as ExecutionReport, task));
    } finally {
      endAll(leases);
    }
  }

  #start(
    part: TaskPart,
    { jail, isWarm }: JailLease,
    events: ExecutionEvents,
    isJoined: boolean,
  ): Promise<ExecutionReport> {
    const { scope, task, network } = part;
    const launch = { env: environmentOf(task, networkEnvOf(part)), isWarm, hasNetwork: !!network, isJoined };
    const job = jobOf(task, this.jail.view, launch);
    if (network && !jail.closed) jail.openBridge((socket) => network.accept(socket));
    const execution = new Execution(jail, task, scope, events);
    void execution.start(job);
    if (part.onEnd) void execution.report.then(part.onEnd);
    return execution.report;
  }

  /** Jails that are ready, or why they could not be built. */
  async #lease(parts: TaskPart[], retries = RETRIES): Promise<JailLease[] | Failure> {
    const specs: JailSpec[] = [];
    for (const part of parts) {
      const networkEnv = networkEnvOf(part);
      const warm = await this.#warmStart.choose(part.task, environmentOf(part.task, networkEnv), networkEnv);
      specs.push(specOf(part, warm, parts.length > 1));
    }
    const [first, second] = specs as [JailSpec, JailSpec?];
    const leases = second ? await this.jail.takeJoined(first, second) : [await this.jail.take(first)];
    const failures = await Promise.all(leases.map(({ jail }) => jail.ready));
    const index = failures.findIndex(Boolean);
    const failure = failures[index];
    if (!failure) {
      this.#hasWorked = true;
      return leases;
    }
    for (const lease of leases) lease.end();
    if (failure.step === 'interpreter') {
      // Started within the run, it will say why in the run's own stderr.
      this.#warmStart.giveUp((parts[index] as TaskPart).task.language.name);
      return this.#lease(parts);
    }
    // The launcher may just have died. Nothing of the run has happened yet, so another can take over.
    if (this.#hasWorked) return retries > 0 ? this.#lease(parts, retries - 1) : failure;
    throw noJail([refused(this.jail.backend.name, failure.message)]);
  }

  /** For a check of our own, on behalf of a run that has already had its turn in the queue. */
  async #executeAtOnce(task: Task, warm: JailSpec['warm']): Promise<ExecutionReport> {
    const part = { scope: new RunScope(undefined), task };
    const lease = await this.jail.take(specOf(part, warm));
    try {
      const failure = await lease.jail.ready;
      return failure ? unbuilt(failure) : await this.#start(part, lease, IGNORE_EVENTS, false);
    } finally {
      lease.end();
    }
  }
}

/** The parts share a slot and a holding: they work if any does, and hold the files of all. */
function eventsOf(parts: TaskPart[], setWorking: (isWorking: boolean) => void, holding: Holding): ExecutionEvents[] {
  const reserved = holding.bytes;
  const states = parts.map(() => ({ isWorking: true, diskBytes: 0 }));
  return states.map((state) => ({
    setWorking: (isWorking) => {
      state.isWorking = isWorking;
      setWorking(states.some((each) => each.isWorking));
    },
    setDiskBytes: (bytes) => {
      state.diskBytes = bytes;
      holding.resize(states.reduce((sum, each) => sum + each.diskBytes, reserved));
    },
  }));
}
