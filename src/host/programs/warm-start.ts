/** Decides whether a task can use an interpreter that was started ahead of it. In any doubt it starts its own. */
import { workplaceIn } from '../../jail/view.js';
import { startsAlike, WARM_NODE_PATH, WARM_NODE_TASKS } from '../../jail/warm.js';
import { invalidOption } from '../../protocol/errors.js';
import type { JailFactory, JailSpec } from './jail-factory.js';
import { expand, type Task } from './task.js';

type Env = Record<string, string>;

export class WarmStartPolicy {
  readonly #jail: JailFactory;
  readonly #defaultCwd: string;
  /** Languages whose interpreter could not be started ahead, such as a Python without ctypes. */
  readonly #cold = new Set<string>();

  constructor(jail: JailFactory, defaultCwd: string) {
    this.#jail = jail;
    this.#defaultCwd = defaultCwd;
  }

  giveUp(language: string): void {
    this.#cold.add(language);
  }

  /** `env` is the run's whole environment, and `networkEnv` the part of it that leads to the gateway. */
  async of(task: Task, env: Env, networkEnv: Env): Promise<JailSpec['warm']> {
    const { row } = task.language;
    if (!task.isRun || this.#jail.backend.name !== 'bwrap' || row.compile || row.run.at(-1) !== '{file}')
      return undefined;
    if (this.#cold.has(task.language.name)) return undefined;
    if (row.warm === 'python') return this.#python(task, env, networkEnv);
    // No limit is watched until the run starts, so nothing that the run chose may be in effect before.
    const started = { ...task.language.env, ...networkEnv };
    if (row.warm !== 'node' || task.request.processLimit < WARM_NODE_TASKS || !startsAlike(started, env))
      return undefined;
    // Node has already looked for this file, and remembers that there was none.
    if (task.inputs.some(({ name }) => name === 'package.json')) return undefined;
    return { argv: task.command.toSpliced(1, 0, '--require', WARM_NODE_PATH), env: started };
  }

  async #python({ language, workplace, inputs }: Task, env: Env, networkEnv: Env): Promise<JailSpec['warm']> {
    const { name, row } = language;
    // The script's path is fixed when the interpreter starts, and other flags would keep `site` from finding us.
    const { sourceFolder } = workplaceIn(this.#jail.view, this.#defaultCwd);
    const fits =
      workplace.sourceFolder === sourceFolder &&
      row.run.slice(1, -1).every((flag) => /^-[bBOsu]+$/.test(flag)) &&
      !('PYTHONPATH' in language.env) &&
      // Python's libraries read the proxy variables when they connect.
      startsAlike({ ...language.env, ...networkEnv }, env);
    if (!fits) return undefined;

    const argv = expand(language, row.run, sourceFolder);
    const loaded = await this.#jail.warmPython(name, { argv, env: language.env, preload: row.preload ?? [] });
    if (loaded instanceof Error) {
      if (row.preload?.length && !/^bwrap: /.test(loaded.message)) {
        throw invalidOption(`languages.${name}.preload`, `could not be loaded: ${loaded.message}`);
      }
      this.giveUp(name);
      return undefined;
    }
    // A file of the run's must win over a module of the same name, as it would in a new interpreter.
    const hidesModule = inputs.some((input) => loaded.has(input.name.split(/[./]/)[0] as string));
    return hidesModule ? undefined : { python: name };
  }
}
