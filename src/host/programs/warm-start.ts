/** Decides whether a task can use an interpreter that was started ahead of it. In any doubt it starts its own. */
import { workplaceIn } from '../../jail/view.js';
import { startsAlike, WARM_NODE_PATH, WARM_NODE_TASKS } from '../../jail/warm.js';
import { invalidOption } from '../../protocol/errors.js';
import type { ExecutionReport } from './execution.js';
import type { JailFactory, JailSpec } from './jail-factory.js';
import { isPlainPython, stackBytesOf } from './job.js';
import { LauncherError, type Readiness } from './launcher.js';
import type { Task } from './task.js';
import { passesWarmCheck } from './warm-check.js';

type Env = Record<string, string>;
type Warm = NonNullable<JailSpec['warm']>;

/** A run that wants a larger stack than this gets a Python of its own. */
export const WARM_PYTHON_STACK_MIB = 4096;

/** Node's clocks that count from its start. A search that runs until one shows 1.9 s would find its time already spent. */
const UPTIME_NAMES = ['uptime', 'performance'];

function mentionsUptime(data: string | Uint8Array): boolean {
  const text = typeof data === 'string' ? data : Buffer.from(data.buffer, data.byteOffset, data.length);
  return UPTIME_NAMES.some((name) => text.includes(name));
}

export class WarmStartPolicy {
  readonly #factory: JailFactory;
  readonly #defaultCwd: string;
  readonly #executeWarm: (task: Task, warm: Warm) => Promise<ExecutionReport>;
  /** Languages whose interpreter could not be started ahead, such as a Python without ctypes, or failed its check. */
  readonly #cold = new Set<string>();
  /** Languages that have had a run. */
  readonly #seen = new Set<string>();
  /** The check of each warm Python's launcher, and of each Node's language. */
  readonly #checks = new WeakMap<object, Promise<boolean>>();

  /** `executeWarm` runs a task at once, outside any queue. */
  constructor(
    factory: JailFactory,
    defaultCwd: string,
    executeWarm: (task: Task, warm: Warm) => Promise<ExecutionReport>,
  ) {
    this.#factory = factory;
    this.#defaultCwd = defaultCwd;
    this.#executeWarm = executeWarm;
  }

  giveUp(language: string): void {
    this.#cold.add(language);
    this.#factory.closeLauncher(language);
  }

  /** `env` is the run's whole environment, and `networkEnv` the part of it that leads to the gateway. */
  async choose(task: Task, env: Env, networkEnv: Env): Promise<Warm | undefined> {
    const { name, row } = task.language;
    const isScript = task.isRun && !row.compile && row.run.at(-1) === '{file}' && task.inputs[0]?.name === row.file;
    if (!isScript || this.#factory.backend.name !== 'bwrap' || this.#cold.has(name)) return undefined;
    // No limit is watched until the run starts, so nothing that the run chose may be in effect before.
    const started = { ...task.env, ...task.language.env, ...networkEnv };
    if (!startsAlike(started, env)) return undefined;
    if (row.warm === 'python') return this.#python(task);
    return row.warm === 'node' ? this.#node(task, started) : undefined;
  }

  async #node(task: Task, env: Env): Promise<Warm | undefined> {
    const { language, request, inputs, command } = task;
    // Node has already looked for this file, and remembers that there was none.
    if (request.processLimit < WARM_NODE_TASKS || inputs.some(({ name }) => name === 'package.json')) return undefined;
    if (inputs.some(({ name, data }) => /\.[cm]?[jt]s$/.test(name) && mentionsUptime(data))) return undefined;
    // No jail has been built for a first run, so it would gain nothing, and need not wait for the check.
    if (!this.#seen.has(language.name)) return void this.#seen.add(language.name);
    const warm = { argv: command.toSpliced(1, 0, '--require', WARM_NODE_PATH), env, stackBytes: stackBytesOf(request) };
    return (await this.#isChecked(language, 'node', task, warm)) ? warm : undefined;
  }

  async #python(task: Task): Promise<Warm | undefined> {
    const { language, workplace, inputs, request, command } = task;
    const { name, row, env } = language;
    // The script's path is fixed when the interpreter starts.
    const { sourceFolder } = workplaceIn(this.#factory.view, this.#defaultCwd);
    const stackBytes = stackBytesOf({ memoryLimit: WARM_PYTHON_STACK_MIB });
    const fits = workplace.sourceFolder === sourceFolder && stackBytesOf(request) <= stackBytes;
    if (!fits || !isPlainPython(task) || 'PYTHONPATH' in env) return undefined;

    let readiness: Readiness;
    try {
      readiness = await this.#factory.warmPython(name, { argv: command, env, preload: row.preload ?? [], stackBytes });
    } catch (error) {
      if (!(error instanceof LauncherError)) throw error;
      if (error.step === 'preload' && row.preload?.length) {
        throw invalidOption(`languages.${name}.preload`, `could not be loaded: ${error.message}`);
      }
      if (error.step !== 'spawn') this.giveUp(name);
      return undefined;
    }
    if (!readiness.canHandOver) return void this.giveUp(name);
    // A file of the run's must win over a module of the same name, as it would in a new interpreter.
    const tops = new Set(inputs.map((input) => input.name.split(/[./]/)[0]));
    if (readiness.modules.some((module) => tops.has(module))) return undefined;
    const warm = { python: name };
    return (await this.#isChecked(readiness, 'python', task, warm)) ? warm : undefined;
  }

  /** `subject` is what the check is of. It is checked once, unless the check could not be run. */
  #isChecked(subject: object, kind: 'python' | 'node', task: Task, warm: Warm): Promise<boolean> {
    const checking =
      this.#checks.get(subject) ??
      passesWarmCheck(kind, task, (each) => this.#executeWarm(each, warm))
        .catch(() => undefined)
        .then((passes) => {
          if (passes === undefined) this.#checks.delete(subject);
          else if (!passes) this.giveUp(task.language.name);
          return !!passes;
        });
    this.#checks.set(subject, checking);
    return checking;
  }
}
